tercel_layer(spec
  USES geometry
  SOURCES batch.cpp class_names.cpp region.cpp result.cpp task.cpp)
