tercel_layer(preprocess
  USES spec
  SOURCES antialiased.cpp bilinear.cpp kernels.cpp plan.cpp preprocess.cpp
  LIBRARIES PkgConfig::highway)
