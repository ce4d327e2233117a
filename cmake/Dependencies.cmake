# Third-party libraries, as imported targets. scripts/packages.txt and scripts/wheels.txt say where they come from.

find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(OpenVINO REQUIRED COMPONENTS Runtime PATHS "${TERCEL_WHEELS}/openvino/openvino/cmake" NO_DEFAULT_PATH)

pkg_check_modules(avif REQUIRED IMPORTED_TARGET libavif)
pkg_check_modules(crypto REQUIRED IMPORTED_TARGET libcrypto)
pkg_check_modules(curl REQUIRED IMPORTED_TARGET libcurl>=7.85)
pkg_check_modules(ffmpeg REQUIRED IMPORTED_TARGET libavformat>=59 libavcodec libavutil libswscale)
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

# Debian ships OpenCV's CMake files only with all of OpenCV. Two of its libraries are enough here.
find_path(OPENCV_INCLUDE_DIR opencv2/imgproc.hpp PATH_SUFFIXES opencv4 REQUIRED)
find_library(OPENCV_CORE opencv_core REQUIRED)
find_library(OPENCV_IMGPROC opencv_imgproc REQUIRED)
add_library(opencv INTERFACE IMPORTED)
target_include_directories(opencv INTERFACE "${OPENCV_INCLUDE_DIR}")
target_link_libraries(opencv INTERFACE "${OPENCV_IMGPROC}" "${OPENCV_CORE}")

file(GLOB ONNXRUNTIME_LIBRARY "${TERCEL_WHEELS}/onnxruntime/onnxruntime/capi/libonnxruntime.so.*")
if(NOT ONNXRUNTIME_LIBRARY)
  message(FATAL_ERROR "ONNX Runtime is not in ${TERCEL_WHEELS}. Run ./run, which puts it there.")
endif()
