cmake_minimum_required(VERSION 3.25)
project(Tercel VERSION 0.1.0 LANGUAGES CXX)

option(TERCEL_TESTS "Build the tests, the examples and the benchmarks" OFF)
option(TERCEL_PYTHON "Build the Python package" OFF)
option(TERCEL_FUZZER "Link the fuzz targets with libFuzzer" OFF)
# It halves the time of a build. So two files of one target may not define the same name, even in an unnamed namespace.
set(CMAKE_UNITY_BUILD ON CACHE BOOL "Compile a target's files in batches")
set(TERCEL_SYSROOT "" CACHE PATH "Where scripts/package has the libraries that an installation is to hold")
set(TERCEL_WITH "" CACHE STRING "Optional runtimes to fetch, as ./run --with takes them")
set(TERCEL_WHEELS "${PROJECT_SOURCE_DIR}/build/wheels" CACHE PATH "The unpacked wheels of scripts/wheels.txt")

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_UNITY_BUILD_BATCH_SIZE 16)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_BUILD_RPATH_USE_ORIGIN ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/lib")
set(CMAKE_INSTALL_RPATH "$ORIGIN/../lib")
set(TERCEL_PREFIX .)
if(SKBUILD)
  set(TERCEL_PREFIX tercel)  # In a wheel, bin and lib lie inside the package.
endif()
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()

include(cmake/Dependencies.cmake)
include(cmake/Layers.cmake)

add_subdirectory(src)
add_subdirectory(packaging)

if(TERCEL_TESTS)
  # CMake has one such setting for all languages, and C's compiler may be GCC where C++'s is Clang.
  set(pch_extension ${CMAKE_PCH_EXTENSION})
  enable_language(C)
  set(CMAKE_PCH_EXTENSION ${pch_extension})
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(examples)
  add_subdirectory(bench)
endif()
if(TERCEL_TESTS OR TERCEL_FUZZER)
  add_subdirectory(fuzz fuzz-targets)  # build/fuzz is the whole build of the preset `fuzz`.
endif()
