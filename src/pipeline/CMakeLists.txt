tercel_layer(pipeline
  USES backends cuda fetch formats media passes preprocess sparse tasks tracking
  SOURCES
    auto_backend.cpp batch.cpp compiler.cpp describe.cpp executable.cpp forward.cpp job.cpp locate.cpp
    model.cpp predictor.cpp recipe.cpp regions.cpp request_pool.cpp run.cpp runner.cpp settings.cpp speedups.cpp stages_pool.cpp
    tiles.cpp track.cpp validation.cpp variants.cpp)
