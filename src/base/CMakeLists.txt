tercel_layer(base
  SOURCES
    address_space.cpp cache.cpp cores.cpp digest.cpp environment.cpp file.cpp image.cpp limits.cpp log.cpp module.cpp
    process.cpp runtimes.cpp tensor.cpp text.cpp version.cpp
  LIBRARIES ${CMAKE_DL_LIBS} PkgConfig::crypto)
