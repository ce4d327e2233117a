tercel_layer(spec USES geometry SOURCES region.cpp result.cpp task.cpp)
