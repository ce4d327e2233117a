add_executable(example_predict predict.cpp)
target_link_libraries(example_predict PRIVATE Tercel::tercel)

add_executable(example_predict_c predict.c)
set_target_properties(example_predict_c PROPERTIES C_STANDARD 99 C_EXTENSIONS OFF)
target_link_libraries(example_predict_c PRIVATE Tercel::c)
