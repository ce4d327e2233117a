tercel_layer(spec
  USES geometry
  SOURCES batch.cpp region.cpp result.cpp task.cpp)
