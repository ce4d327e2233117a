add_executable(bench_tercel arithmetic.cpp tercel_side.cpp)
target_include_directories(bench_tercel PRIVATE .)
target_link_libraries(bench_tercel PRIVATE tercel_open tercel_settings)

add_executable(bench_gpu gpu.cpp)
target_link_libraries(bench_gpu PRIVATE tercel_open tercel_settings)

add_executable(bench_tracker tracker.cpp)
target_link_libraries(bench_tracker PRIVATE tercel_open tercel_settings)
