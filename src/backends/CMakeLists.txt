tercel_layer(backends SOURCES registry.cpp)

tercel_module(openvino SOURCES openvino/openvino.cpp LIBRARIES openvino::runtime)
tercel_module(onnxruntime SOURCES onnxruntime/api.cpp onnxruntime/onnxruntime.cpp LIBRARIES ${CMAKE_DL_LIBS})

# The module opens ONNX Runtime itself, once it has switched the telemetry off.
cmake_path(GET ONNXRUNTIME_LIBRARY FILENAME library)
cmake_path(GET ONNXRUNTIME_LIBRARY PARENT_PATH folder)
cmake_path(RELATIVE_PATH folder BASE_DIRECTORY "${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/tercel")
target_compile_definitions(tercel_module_onnxruntime PRIVATE TERCEL_ONNXRUNTIME="${folder}/${library}")
