add_executable(example_predict predict.cpp)
target_link_libraries(example_predict PRIVATE Tercel::tercel)
