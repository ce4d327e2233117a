set(legalise element_types legalise names obstacles operands pooling quantization scope)
list(TRANSFORM legalise REPLACE ".+" "tensorrt/legalise/\\0.cpp")
tercel_layer(backends
  USES gpu passes spec
  SOURCES adapter.cpp backend.cpp engine_options.cpp registry.cpp tensorrt/profile.cpp ${legalise})

# For a module that opens its runtime itself: defines `macro` as the way there from the modules' folder.
function(tercel_runtime_path module macro library)
  cmake_path(RELATIVE_PATH library BASE_DIRECTORY "${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/tercel")
  target_compile_definitions(tercel_module_${module} PRIVATE ${macro}="${library}")
endfunction()

# Sets `found` to the version of a wheel, or to nothing if it has not been unpacked.
function(tercel_find_wheel name found)
  file(GLOB record RELATIVE "${TERCEL_WHEELS}/${name}" "${TERCEL_WHEELS}/${name}/*.dist-info")
  string(REGEX REPLACE "^.*-(.*)\\.dist-info$" "\\1" version "${record}")
  set(${found} "${version}" PARENT_SCOPE)
endfunction()

# For cuda_libraries.h: links the libraries of NVIDIA's wheels whose names match `pattern`, and any further arguments.
function(tercel_cuda_libraries option pattern)
  file(GLOB libraries "${TERCEL_WHEELS}/nvidia-*/nvidia/*/lib/lib*.so.*")
  list(FILTER libraries INCLUDE REGEX "/lib(${pattern})\\.so\\.[0-9]+$")
  file(CONFIGURE OUTPUT empty.cpp CONTENT "")
  tercel_module(with-${option} SOURCES "${CMAKE_CURRENT_BINARY_DIR}/empty.cpp"
    LIBRARIES -Wl,--no-as-needed ${libraries} ${ARGN})
  set_target_properties(tercel_module_with-${option} PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
endfunction()

tercel_module(openvino SOURCES openvino/openvino.cpp LIBRARIES openvino::runtime)
tercel_module(opencv SOURCES opencv/opencv.cpp opencv/rewrite.cpp LIBRARIES opencv "${OPENCV_DNN}")
tercel_module(rknn SOURCES rknn/rknn.cpp LIBRARIES ${CMAKE_DL_LIBS})
tercel_module(triton
  SOURCES triton/client.cpp triton/grpc.cpp triton/http.cpp triton/triton.cpp
  LIBRARIES nlohmann_json::nlohmann_json PkgConfig::curl PkgConfig::grpc protozero)

# It opens the machine's own TensorRT. Without an SDK it is compiled against tensorrt/declared.h.
tercel_module(tensorrt
  SOURCES tensorrt/build.cpp tensorrt/context.cpp tensorrt/engine.cpp tensorrt/library.cpp tensorrt/tensorrt.cpp
  LIBRARIES ${CMAKE_DL_LIBS} $<TARGET_NAME_IF_EXISTS:tensorrt_sdk>)
tercel_runtime_path(tensorrt TERCEL_TENSORRT_RTX
  "${TERCEL_WHEELS}/tensorrt-rtx-cu13-libs/tensorrt_rtx_libs/libtensorrt_rtx.so.1")

# It is opened once its telemetry has been switched off.
tercel_module(onnxruntime SOURCES onnxruntime/api.cpp onnxruntime/onnxruntime.cpp LIBRARIES ${CMAKE_DL_LIBS})
tercel_runtime_path(onnxruntime TERCEL_ONNXRUNTIME "${ONNXRUNTIME_LIBRARY}")

# The rest are there after ./run --with.

set(cuda_for_both "cublas|cublasLt|cudart|cudnn|cufft|curand|nvJitLink|nvrtc")
tercel_find_wheel(onnxruntime-gpu version)
if(version)
  tercel_cuda_libraries(cuda ${cuda_for_both})
endif()

tercel_find_wheel(ai-edge-litert version)
if(version)
  tercel_module(litert SOURCES litert/edge_tpu.cpp litert/litert.cpp LIBRARIES ${CMAKE_DL_LIBS})
  tercel_runtime_path(litert TERCEL_LITERT "${TERCEL_WHEELS}/ai-edge-litert/ai_edge_litert/libLiteRt.so")
  target_compile_definitions(tercel_module_litert PRIVATE TERCEL_LITERT_VERSION="${version}")
endif()

tercel_find_wheel(executorch version)
if(version)
  # Its own CMake files need CMake 3.28. Kernels and back ends register themselves as their libraries load.
  set(wheel "${TERCEL_WHEELS}/executorch/executorch")
  set(parts executorch executorch_backend_xnnpack executorch_kernels_optimized executorch_kernels_quantized
      executorch_threadpool)
  list(TRANSFORM parts REPLACE ".+" "${wheel}/lib/lib\\0.so")
  tercel_module(executorch SOURCES executorch/executorch.cpp LIBRARIES -Wl,--no-as-needed ${parts})
  target_include_directories(tercel_module_executorch SYSTEM PRIVATE
    "${wheel}/include" "${wheel}/include/executorch/runtime/core/portable_type/c10")
  target_compile_definitions(tercel_module_executorch PRIVATE
    C10_USING_CUSTOM_GENERATED_MACROS TERCEL_EXECUTORCH_VERSION="${version}")
endif()

tercel_find_wheel(torch version)
if(version)
  # The wheel expects NVIDIA's two beside it. Named here, they are loaded before it looks for them.
  set(wheel "${TERCEL_WHEELS}/torch/torch")
  file(GLOB cuda "${TERCEL_WHEELS}/nvidia-cuda-*/nvidia/cu13/lib/libcu[dp][at][ri]*.so.13")
  tercel_module(libtorch SOURCES libtorch/libtorch.cpp
    LIBRARIES -Wl,--no-as-needed ${cuda} "${wheel}/lib/libtorch_cpu.so" "${wheel}/lib/libc10.so")
  # Searched last, since the wheel holds another version of fmt.
  target_compile_options(tercel_module_libtorch PRIVATE
    "-idirafter${wheel}/include" "-idirafter${wheel}/include/torch/csrc/api/include")

  tercel_find_wheel(nvidia-nvshmem-cu13 version)
  if(version)
    tercel_cuda_libraries(libtorch-cuda "${cuda_for_both}|cufile|cupti|cusolver|cusparse|cusparseLt|nccl|nvshmem_host"
      "${wheel}/lib/libtorch_cuda.so")
  endif()
endif()

if(EXISTS "${TERCEL_WHEELS}/ncnn/.complete")
  find_package(ncnn REQUIRED PATHS "${TERCEL_WHEELS}/ncnn" NO_DEFAULT_PATH)
  tercel_module(ncnn SOURCES ncnn/ncnn.cpp LIBRARIES ncnn)
  target_include_directories(tercel_module_ncnn SYSTEM PRIVATE "${TERCEL_WHEELS}/ncnn/include")
endif()
