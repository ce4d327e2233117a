set(legalise element_types legalise names obstacles operands operators quantization)
list(TRANSFORM legalise REPLACE ".+" "tensorrt/legalise/\\0.cpp")
tercel_layer(backends
  USES cpu fetch formats gpu graph passes spec
  SOURCES
    adapter.cpp backend.cpp choice.cpp compile.cpp device_name.cpp engine_options.cpp registry.cpp shared_program.cpp
    tensorrt/profile.cpp tercel/own_backend.cpp ${legalise})

foreach(wheel IN ITEMS ai_edge_litert executorch openvino torch)
  tercel_pinned_version(${wheel} ${wheel}_version)
  string(TOUPPER ${wheel} name)
  set_property(SOURCE registry.cpp APPEND PROPERTY
    COMPILE_DEFINITIONS TERCEL_${name}_RELEASE="${wheel}-${${wheel}_version}")
endforeach()

tercel_module(openvino SOURCES openvino/openvino.cpp LIBRARIES openvino::runtime)
tercel_module(opencv SOURCES opencv/opencv.cpp opencv/rewrite.cpp LIBRARIES opencv "${OPENCV_DNN}")
tercel_module(rknn SOURCES rknn/rknn.cpp LIBRARIES ${CMAKE_DL_LIBS})
tercel_module(triton
  SOURCES triton/client.cpp triton/http.cpp triton/triton.cpp
  LIBRARIES nlohmann_json::nlohmann_json PkgConfig::curl protozero)
if(TARGET PkgConfig::grpc)
  target_sources(tercel_module_triton PRIVATE triton/grpc.cpp)
  target_link_libraries(tercel_module_triton PRIVATE PkgConfig::grpc)
else()
  target_sources(tercel_module_triton PRIVATE triton/without_grpc.cpp)
endif()

# It opens the machine's own TensorRT. Without an SDK it is compiled against tensorrt/declared.h.
tercel_module(tensorrt
  SOURCES tensorrt/build.cpp tensorrt/context.cpp tensorrt/engine.cpp tensorrt/library.cpp tensorrt/tensorrt.cpp
  LIBRARIES ${CMAKE_DL_LIBS} $<TARGET_NAME_IF_EXISTS:tensorrt_sdk>)

# It is opened once its telemetry has been switched off.
tercel_module(onnxruntime SOURCES onnxruntime/api.cpp onnxruntime/onnxruntime.cpp LIBRARIES ${CMAKE_DL_LIBS})

tercel_module(litert SOURCES litert/edge_tpu.cpp litert/litert.cpp LIBRARIES ${CMAKE_DL_LIBS})
target_compile_definitions(tercel_module_litert PRIVATE TERCEL_LITERT_VERSION="${ai_edge_litert_version}")

# The rest need their runtime's headers, which are there after ./run --with.

if(EXISTS "${TERCEL_WHEELS}/executorch")
  # Its own CMake files need CMake 3.28. Kernels and back ends register themselves as their libraries load.
  set(wheel "${TERCEL_WHEELS}/executorch/executorch")
  set(parts executorch executorch_backend_xnnpack executorch_kernels_optimized executorch_kernels_quantized
      executorch_threadpool)
  list(TRANSFORM parts REPLACE ".+" "${wheel}/lib/lib\\0.so")
  tercel_module(executorch SOURCES executorch/executorch.cpp LIBRARIES -Wl,--no-as-needed ${parts})
  target_include_directories(tercel_module_executorch SYSTEM PRIVATE
    "${wheel}/include" "${wheel}/include/executorch/runtime/core/portable_type/c10")
  target_compile_definitions(tercel_module_executorch PRIVATE
    C10_USING_CUSTOM_GENERATED_MACROS TERCEL_EXECUTORCH_VERSION="${executorch_version}")
endif()

if(EXISTS "${TERCEL_WHEELS}/torch")
  set(wheel "${TERCEL_WHEELS}/torch/torch")
  add_library(libtorch INTERFACE)
  target_link_libraries(libtorch INTERFACE -Wl,--no-as-needed "${wheel}/lib/libtorch_cpu.so" "${wheel}/lib/libc10.so")
  # Searched last, since the wheel holds another version of fmt.
  target_compile_options(libtorch INTERFACE
    "-idirafter${wheel}/include" "-idirafter${wheel}/include/torch/csrc/api/include")
  tercel_module(libtorch SOURCES libtorch/libtorch.cpp libtorch/whole_floats.cpp LIBRARIES libtorch)
endif()

if(EXISTS "${TERCEL_WHEELS}/ncnn/.complete")
  find_package(ncnn REQUIRED PATHS "${TERCEL_WHEELS}/ncnn" NO_DEFAULT_PATH)
  if(NOT TARGET OpenMP::OpenMP_CXX)  # Clang finds no OpenMP of its own, and ncnn is built with GCC's.
    add_library(OpenMP::OpenMP_CXX INTERFACE IMPORTED)
    target_link_libraries(OpenMP::OpenMP_CXX INTERFACE gomp)
  endif()
  tercel_module(ncnn SOURCES ncnn/ncnn.cpp LIBRARIES ncnn)
  set_target_properties(tercel_module_ncnn PROPERTIES DISABLE_PRECOMPILE_HEADERS ON)  # They were built without OpenMP.
  target_include_directories(tercel_module_ncnn SYSTEM PRIVATE "${TERCEL_WHEELS}/ncnn/include")
endif()
