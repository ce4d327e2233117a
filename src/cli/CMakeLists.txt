tercel_layer(cli USES keys modes serve SOURCES interrupts.cpp main.cpp)

add_executable(tercel_command)
set_target_properties(tercel_command PROPERTIES OUTPUT_NAME tercel)
target_link_libraries(tercel_command PRIVATE tercel_cli tercel)
