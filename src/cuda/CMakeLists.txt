tercel_layer(cuda USES geometry gpu preprocess spec tasks SOURCES head.cpp launcher.cpp letterbox.cpp masks.cpp processor.cpp)

# The kernels are a file that the driver loads. Without it a GPU runs only the model, and the CPU does the rest.
find_program(TERCEL_NVCC nvcc HINTS ENV CUDA_HOME ENV CUDA_PATH /usr/local/cuda PATH_SUFFIXES bin)
if(TERCEL_NVCC)
  execute_process(COMMAND "${TERCEL_NVCC}" --help OUTPUT_VARIABLE nvcc_help)
endif()
if(nvcc_help MATCHES "c\\+\\+20")
  set(kernels "${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/tercel/kernels.fatbin")
  # As on the CPU, no multiply is fused with an add unless the code says so.
  add_custom_command(
    OUTPUT "${kernels}"
    COMMAND "${CMAKE_COMMAND}" -E make_directory "${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/tercel"
    COMMAND "${TERCEL_NVCC}" --fatbin -std=c++20 -arch=all-major --fmad=false --expt-relaxed-constexpr
            -Werror=all-warnings -Wno-deprecated-gpu-targets "-I${PROJECT_SOURCE_DIR}/src" "-I${PROJECT_SOURCE_DIR}/include"
            -MD -MF "${CMAKE_CURRENT_BINARY_DIR}/kernels.d" -o "${kernels}" "${CMAKE_CURRENT_SOURCE_DIR}/kernels/entries.cu"
    DEPENDS kernels/entries.cu
    DEPFILE kernels.d
    COMMENT "Compiling the CUDA kernels"
    VERBATIM)
  add_custom_target(tercel_kernels ALL DEPENDS "${kernels}")
  install(FILES "${kernels}" DESTINATION "${TERCEL_PREFIX}/lib/tercel")
endif()
