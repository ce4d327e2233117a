tercel_layer(c_api USES media modes sinks SOURCES model.cpp picture.cpp result.cpp)

add_library(tercel_c SHARED)
add_library(Tercel::c ALIAS tercel_c)
set_target_properties(tercel_c PROPERTIES SOVERSION 1 EXPORT_NAME c LINK_DEPENDS "${CMAKE_CURRENT_SOURCE_DIR}/exports.map")
target_link_libraries(tercel_c PRIVATE tercel_c_api tercel)
target_link_options(tercel_c PRIVATE "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map,--as-needed,--no-undefined")
target_include_directories(tercel_c INTERFACE "$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>")
