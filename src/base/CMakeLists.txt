tercel_layer(base
  SOURCES
    address_space.cpp cache.cpp cores.cpp digest.cpp environment.cpp error.cpp file.cpp image.cpp limits.cpp log.cpp
    module.cpp process.cpp protected_files.cpp runtimes.cpp tensor.cpp text.cpp version.cpp yuv.cpp zip_archive.cpp
  LIBRARIES ${CMAKE_DL_LIBS} PkgConfig::crypto PkgConfig::zip)
