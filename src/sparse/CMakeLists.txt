tercel_layer(sparse
  USES graph spec tasks
  SOURCES branch.cpp decoder.cpp head.cpp kernels.cpp split.cpp trace.cpp
  LIBRARIES PkgConfig::highway)
