# Third-party libraries, as imported targets. scripts/packages.txt and scripts/wheels.txt say where they come from.

find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(OpenVINO REQUIRED COMPONENTS Runtime PATHS "${TERCEL_WHEELS}/openvino/openvino/cmake" NO_DEFAULT_PATH)

pkg_check_modules(avif REQUIRED IMPORTED_TARGET libavif)
pkg_check_modules(clipper REQUIRED IMPORTED_TARGET polyclipping)
pkg_check_modules(crypto REQUIRED IMPORTED_TARGET libcrypto)
pkg_check_modules(curl REQUIRED IMPORTED_TARGET libcurl>=7.85)
pkg_check_modules(ffmpeg REQUIRED IMPORTED_TARGET libavformat>=59 libavcodec libavutil libswscale)
pkg_check_modules(grpc REQUIRED IMPORTED_TARGET grpc++)
pkg_check_modules(heif REQUIRED IMPORTED_TARGET libheif)
pkg_check_modules(highway REQUIRED IMPORTED_TARGET libhwy)
pkg_check_modules(jpeg REQUIRED IMPORTED_TARGET libjpeg)
pkg_check_modules(openjpeg REQUIRED IMPORTED_TARGET libopenjp2)
pkg_check_modules(pango REQUIRED IMPORTED_TARGET pangoft2)
pkg_check_modules(png REQUIRED IMPORTED_TARGET libpng)
pkg_check_modules(tiff REQUIRED IMPORTED_TARGET libtiff-4>=4.5)
pkg_check_modules(webp REQUIRED IMPORTED_TARGET libwebpdemux libwebp)
pkg_check_modules(yaml REQUIRED IMPORTED_TARGET yaml-cpp)
pkg_check_modules(zip REQUIRED IMPORTED_TARGET libzip)

find_path(PROTOZERO_INCLUDE_DIR protozero/pbf_reader.hpp REQUIRED)
add_library(protozero INTERFACE IMPORTED)
target_include_directories(protozero INTERFACE "${PROTOZERO_INCLUDE_DIR}")

# Debian ships OpenCV's CMake files only with all of OpenCV. Three of its libraries are enough here.
find_path(OPENCV_INCLUDE_DIR opencv2/imgproc.hpp PATH_SUFFIXES opencv4 REQUIRED)
find_library(OPENCV_CORE opencv_core REQUIRED)
find_library(OPENCV_IMGPROC opencv_imgproc REQUIRED)
find_library(OPENCV_DNN opencv_dnn REQUIRED)
add_library(opencv INTERFACE IMPORTED)
target_include_directories(opencv INTERFACE "${OPENCV_INCLUDE_DIR}")
target_link_libraries(opencv INTERFACE "${OPENCV_IMGPROC}" "${OPENCV_CORE}")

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

# The wheel of ./run --with cuda also has all that the other has.
foreach(wheel IN ITEMS onnxruntime-gpu onnxruntime)
  file(GLOB ONNXRUNTIME_LIBRARY "${TERCEL_WHEELS}/${wheel}/onnxruntime/capi/libonnxruntime.so.*")
  if(ONNXRUNTIME_LIBRARY)
    break()
  endif()
endforeach()
if(NOT ONNXRUNTIME_LIBRARY)
  message(FATAL_ERROR "ONNX Runtime is not in ${TERCEL_WHEELS}. Run ./run, which puts it there.")
endif()
