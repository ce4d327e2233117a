tercel_layer(pipeline
  USES backends fetch formats media preprocess tasks
  SOURCES describe.cpp job.cpp model.cpp predictor.cpp request_pool.cpp run.cpp)
