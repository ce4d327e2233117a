find_package(GTest REQUIRED)

add_executable(tercel_tests
  support/graph_text.cpp
  support/onnx_writer.cpp
  base/address_space_test.cpp
  base/base_test.cpp
  geometry/image_info_test.cpp
  geometry/properties_test.cpp
  geometry/shapes_test.cpp
  symbolic/dim_test.cpp
  graph/graph_test.cpp
  graph/inference_test.cpp
  cpu/kernel_sets.cpp
  cpu/layers_test.cpp
  cpu/narrow_test.cpp
  cpu/plan_test.cpp
  cpu/team_test.cpp
  formats/family_test.cpp
  formats/layers_test.cpp
  formats/metadata_test.cpp
  formats/pickle_test.cpp
  backends/onnx_graphs_test.cpp
  backends/tensorrt_profile_test.cpp
  media/files_test.cpp
  preprocess/preprocess_test.cpp
  tasks/merge_test.cpp
  tasks/nms_test.cpp
  tasks/postprocess_test.cpp
  tasks/recognise_test.cpp
  tracking/tracker_test.cpp
  backends/shared_program_test.cpp
  predict/model_test.cpp
  predict/regions_test.cpp
  sinks/output_test.cpp
  keys/table_test.cpp
  modes/driver_test.cpp)
target_include_directories(tercel_tests PRIVATE .)
target_link_libraries(tercel_tests PRIVATE
  tercel_open tercel_settings GTest::gmock_main opencv PkgConfig::highway)
target_precompile_headers(tercel_tests PRIVATE ${TERCEL_COMMON_HEADERS} <gmock/gmock.h>)
add_dependencies(tercel_tests tercel_module_curl tercel_module_motion tercel_module_onnxruntime tercel_module_openvino)
foreach(shard RANGE 3)
  add_test(NAME unit_${shard} COMMAND tercel_tests --gtest_brief=1)
  set_tests_properties(unit_${shard} PROPERTIES ENVIRONMENT "GTEST_TOTAL_SHARDS=4;GTEST_SHARD_INDEX=${shard}")
endforeach()

# Shows the Python tests what the command line does not print: pixels, tensors and masks.
add_executable(tercel_probe support/probe.cpp)
target_link_libraries(tercel_probe PRIVATE tercel_open tercel_settings)

add_executable(tercel_convert_opsets passes/convert_opsets.cpp)
target_link_libraries(tercel_convert_opsets PRIVATE tercel_open tercel_settings)

add_executable(tercel_evaluate cpu/evaluate.cpp)
target_link_libraries(tercel_evaluate PRIVATE tercel_open tercel_settings)

# The Python tests run it on each back end, since they make the models and start the servers.
add_executable(tercel_conformance backends/conformance.cpp)
target_link_libraries(tercel_conformance PRIVATE tercel_open tercel_settings GTest::gmock)

# In place of vendors' libraries that need their hardware.
foreach(name IN ITEMS cuda edgetpu nvinfer rknnrt)
  add_library(tercel_stand_in_${name} SHARED backends/stand_ins/${name}.cpp)
  set_target_properties(tercel_stand_in_${name} PROPERTIES
    OUTPUT_NAME ${name} LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/stand_ins")
  target_link_libraries(tercel_stand_in_${name} PRIVATE tercel tercel_settings)
endforeach()
set_target_properties(tercel_stand_in_cuda tercel_stand_in_edgetpu PROPERTIES SOVERSION 1)
set_target_properties(tercel_stand_in_nvinfer PROPERTIES SOVERSION 11)
target_link_libraries(tercel_stand_in_nvinfer PRIVATE tercel_stand_in_cuda)
file(MAKE_DIRECTORY "${PROJECT_BINARY_DIR}/stand_ins")
foreach(name IN ITEMS nvinfer_plugin nvonnxparser)
  file(CREATE_LINK libnvinfer.so.11 "${PROJECT_BINARY_DIR}/stand_ins/lib${name}.so.11" SYMBOLIC)
endforeach()

if(TARGET libtorch)
  add_executable(tercel_libtorch_tests backends/libtorch_test.cpp ../src/backends/libtorch/whole_floats.cpp)
  target_link_libraries(tercel_libtorch_tests PRIVATE tercel_open tercel_settings GTest::gtest_main libtorch)
  add_test(NAME libtorch COMMAND tercel_libtorch_tests --gtest_brief=1)
  # The wheel's libraries find CUDA's only when they are installed side by side.
  file(GLOB folders "${TERCEL_WHEELS}/nvidia-cuda-*/nvidia/*/lib")
  list(TRANSFORM folders PREPEND "LD_LIBRARY_PATH=path_list_append:")
  set_tests_properties(libtorch PROPERTIES ENVIRONMENT_MODIFICATION "${folders}")
  target_link_options(tercel_libtorch_tests PRIVATE -Wl,--allow-shlib-undefined)
endif()

# On the machine's GPU, and here also on the stand-in for its driver.
add_executable(tercel_gpu_tests cuda/processor_test.cpp)
target_include_directories(tercel_gpu_tests PRIVATE .)
target_link_libraries(tercel_gpu_tests PRIVATE tercel_open tercel_settings GTest::gmock_main)
add_test(NAME kernels_on_the_host COMMAND tercel_gpu_tests --gtest_brief=1)
set_tests_properties(kernels_on_the_host PROPERTIES
  ENVIRONMENT_MODIFICATION "LD_LIBRARY_PATH=path_list_prepend:${PROJECT_BINARY_DIR}/stand_ins"
  SKIP_REGULAR_EXPRESSION "\\[  SKIPPED \\]")
add_dependencies(tercel_gpu_tests tercel_stand_in_cuda)
if(TARGET tercel_kernels)
  add_dependencies(tercel_gpu_tests tercel_kernels)
  file(REMOVE "${PROJECT_BINARY_DIR}/CTestCustom.cmake")
else()  # CTest names a test that it skipped, but hides what that printed.
  file(WRITE "${PROJECT_BINARY_DIR}/CTestCustom.cmake" [[set(CTEST_CUSTOM_POST_TEST
    "echo kernels_on_the_host cannot run: the kernels were not built, for want of nvcc 12 or later")]])
endif()

# Compiling this is the test. ./check --all fetches the headers.
set(TERCEL_ONNXRUNTIME_HEADERS "" CACHE PATH "The folder of onnxruntime_c_api.h")
if(TERCEL_ONNXRUNTIME_HEADERS)
  add_library(tercel_onnxruntime_api_test OBJECT backends/onnxruntime_api_test.cpp)
  target_include_directories(tercel_onnxruntime_api_test SYSTEM PRIVATE "${TERCEL_ONNXRUNTIME_HEADERS}")
  target_link_libraries(tercel_onnxruntime_api_test PRIVATE tercel_settings)
endif()
