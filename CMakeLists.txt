cmake_minimum_required(VERSION 3.25)
project(Tercel VERSION 0.1.0 LANGUAGES CXX)

option(TERCEL_TESTS "Build the tests, the examples and the benchmarks" OFF)
set(TERCEL_WHEELS "${PROJECT_SOURCE_DIR}/build/wheels" CACHE PATH "The unpacked wheels of scripts/wheels.txt")

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_BUILD_RPATH_USE_ORIGIN ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/lib")

include(cmake/Dependencies.cmake)
include(cmake/Layers.cmake)

add_subdirectory(src)

if(TERCEL_TESTS)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(examples)
  add_subdirectory(bench)
endif()
