tercel_layer(base
  SOURCES
    cache.cpp digest.cpp environment.cpp error.cpp file.cpp image.cpp limits.cpp log.cpp module.cpp process.cpp
    protected_files.cpp runtimes.cpp tensor.cpp text.cpp version.cpp yuv.cpp zip_archive.cpp
    linux/address_space.cpp linux/cores.cpp linux/instructions.cpp linux/memory.cpp
  LIBRARIES ${CMAKE_DL_LIBS} PkgConfig::crypto PkgConfig::zip)
