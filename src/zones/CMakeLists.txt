tercel_layer(zones
  USES geometry values
  SOURCES counter.cpp outline.cpp read.cpp)
