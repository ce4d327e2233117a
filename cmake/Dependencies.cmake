# Third-party libraries, as imported targets. scripts/packages.txt and scripts/wheels.txt say where they come from.

if(NOT EXISTS "${TERCEL_WHEELS}/nanobind" OR TERCEL_WITH)  # pip and a bare cmake come here without ./run.
  execute_process(COMMAND "${PROJECT_SOURCE_DIR}/scripts/fetch-wheels" ${TERCEL_WITH} COMMAND_ERROR_IS_FATAL ANY)
endif()

find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
pkg_check_modules(clipper REQUIRED IMPORTED_TARGET polyclipping)
pkg_check_modules(crypto REQUIRED IMPORTED_TARGET libcrypto)
pkg_check_modules(curl REQUIRED IMPORTED_TARGET libcurl>=7.85)
pkg_check_modules(highway REQUIRED IMPORTED_TARGET libhwy)
pkg_check_modules(jpeg REQUIRED IMPORTED_TARGET libjpeg)
pkg_check_modules(png REQUIRED IMPORTED_TARGET libpng)
pkg_check_modules(yaml REQUIRED IMPORTED_TARGET yaml-cpp)
pkg_check_modules(zip REQUIRED IMPORTED_TARGET libzip)

# Each instruction set is a copy of the kernels, and Highway's list grows with each release. Every CPU of arm64 has NEON,
# and the kernels keep vectors in arrays, which those of SVE cannot be.
if(CMAKE_SYSTEM_PROCESSOR STREQUAL "aarch64")
  target_compile_definitions(PkgConfig::highway INTERFACE
    HWY_COMPILE_ONLY_STATIC "HWY_DISABLED_TARGETS=(HWY_SVE|HWY_SVE2|HWY_SVE_256|HWY_SVE2_128)")
else()
  target_compile_definitions(PkgConfig::highway INTERFACE
    "HWY_DISABLED_TARGETS=~(HWY_SCALAR|HWY_EMU128|HWY_SSE4|HWY_AVX2|HWY_AVX3)")
endif()

# Each of these serves only modules, which are left out if it is missing.
find_package(OpenVINO QUIET COMPONENTS Runtime PATHS "${TERCEL_WHEELS}/openvino/openvino/cmake"
             NO_DEFAULT_PATH NO_CMAKE_FIND_ROOT_PATH)
pkg_check_modules(avdevice IMPORTED_TARGET libavdevice libavutil)
pkg_check_modules(avif IMPORTED_TARGET libavif)
pkg_check_modules(ffmpeg IMPORTED_TARGET libavformat>=59 libavcodec libavutil libswresample libswscale)
pkg_check_modules(grpc IMPORTED_TARGET grpc++)
pkg_check_modules(heif IMPORTED_TARGET libheif)
pkg_check_modules(microhttpd IMPORTED_TARGET libmicrohttpd>=0.9.71)
pkg_check_modules(openh264 IMPORTED_TARGET openh264)
pkg_check_modules(openjpeg IMPORTED_TARGET libopenjp2)
pkg_check_modules(pango IMPORTED_TARGET pangoft2 fontconfig)
pkg_check_modules(sdl IMPORTED_TARGET sdl2)
pkg_check_modules(tiff IMPORTED_TARGET libtiff-4>=4.5)
pkg_check_modules(webp IMPORTED_TARGET libwebpdemux libwebp)
find_library(OPENCV_DNN opencv_dnn)
find_library(OPENCV_VIDEO opencv_video)

find_path(PROTOZERO_INCLUDE_DIR protozero/pbf_reader.hpp REQUIRED)
add_library(protozero INTERFACE IMPORTED)
target_include_directories(protozero INTERFACE "${PROTOZERO_INCLUDE_DIR}")

# Debian ships OpenCV's CMake files only with all of OpenCV. Four of its libraries are enough here.
find_path(OPENCV_INCLUDE_DIR opencv2/imgproc.hpp PATH_SUFFIXES opencv4 REQUIRED)
find_library(OPENCV_CORE opencv_core REQUIRED)
find_library(OPENCV_IMGPROC opencv_imgproc REQUIRED)
add_library(opencv INTERFACE IMPORTED)
target_include_directories(opencv INTERFACE "${OPENCV_INCLUDE_DIR}")
target_link_libraries(opencv INTERFACE "${OPENCV_IMGPROC}" "${OPENCV_CORE}" z ${CMAKE_DL_LIBS})

# libtercel takes what it needs from the static libraries, where there are some. geometry/opencv_stand_ins.cpp says why.
find_library(OPENCV_STATIC_CORE libopencv_core.a)
find_library(OPENCV_STATIC_IMGPROC libopencv_imgproc.a)
find_library(TBB tbb)
add_library(opencv_inside INTERFACE IMPORTED)
target_include_directories(opencv_inside INTERFACE "${OPENCV_INCLUDE_DIR}")
if(OPENCV_STATIC_CORE AND OPENCV_STATIC_IMGPROC AND TBB)
  target_link_libraries(opencv_inside INTERFACE "${OPENCV_STATIC_IMGPROC}" "${OPENCV_STATIC_CORE}" "${TBB}" z
                        -Wl,--gc-sections,--exclude-libs=ALL)
else()
  target_link_libraries(opencv_inside INTERFACE opencv)
endif()

# Only when asked for: headers that lie in the system's folders may not be those of the library that is loaded.
set(TENSORRT_ROOT "$ENV{TENSORRT_ROOT}" CACHE PATH "TensorRT's SDK, or /usr where its packages are installed")
if(TENSORRT_ROOT)
  find_path(TENSORRT_INCLUDE_DIR NvInfer.h PATHS "${TENSORRT_ROOT}"
            PATH_SUFFIXES include "include/${CMAKE_LIBRARY_ARCHITECTURE}" REQUIRED NO_DEFAULT_PATH NO_CACHE)
  find_package(CUDAToolkit REQUIRED)
  add_library(tensorrt_sdk INTERFACE IMPORTED)
  target_include_directories(tensorrt_sdk INTERFACE "${TENSORRT_INCLUDE_DIR}" ${CUDAToolkit_INCLUDE_DIRS})
  target_compile_definitions(tensorrt_sdk INTERFACE TERCEL_TENSORRT_SDK)
endif()

# Sets `found` to the version of a wheel that scripts/wheels.txt or scripts/optional.txt has.
function(tercel_pinned_version wheel found)
  file(READ "${PROJECT_SOURCE_DIR}/scripts/wheels.txt" usual)
  file(READ "${PROJECT_SOURCE_DIR}/scripts/optional.txt" optional)
  string(REPLACE "_" "-" wheel ${wheel})
  string(REGEX MATCH "[\n ]${wheel}==([0-9.]+)" _ "${usual}${optional}")
  set(${found} "${CMAKE_MATCH_1}" PARENT_SCOPE)
endfunction()
