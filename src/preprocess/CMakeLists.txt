tercel_layer(preprocess
  USES geometry spec
  SOURCES antialiased.cpp bilinear.cpp floats.cpp kernels.cpp opencv.cpp plan.cpp planes.cpp preprocess.cpp
  LIBRARIES opencv_inside PkgConfig::highway)
tercel_vector_code(kernels.cpp)
