tercel_layer(spec USES geometry SOURCES result.cpp task.cpp)
