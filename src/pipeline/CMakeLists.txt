tercel_layer(pipeline
  USES backends fetch formats media passes preprocess tasks
  SOURCES
    batch.cpp describe.cpp executable.cpp job.cpp locate.cpp model.cpp predictor.cpp request_pool.cpp run.cpp variants.cpp)
