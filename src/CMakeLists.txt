# Or CMake pads the search path of what it will install with empty entries, which stand for the working folder.
set(CMAKE_BUILD_WITH_INSTALL_RPATH ON)

# Lowest first: a folder can use only those before it.
set(layers base values geometry spec fetch http symbolic graph cpu passes formats gpu backends media preprocess tasks sparse cuda
    tracking zones evaluation calibration load predict sinks export keys modes serve)
foreach(layer IN LISTS layers)
  add_subdirectory(${layer})
endforeach()
list(TRANSFORM layers PREPEND tercel_)

function(tercel_library target)
  add_library(${target} SHARED ${ARGN})
  set_target_properties(${target} PROPERTIES
    OUTPUT_NAME tercel SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
  target_link_libraries(${target} PRIVATE ${layers})
  target_include_directories(${target} INTERFACE "$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>")
  target_compile_features(${target} INTERFACE cxx_std_20)
endfunction()

tercel_library(tercel)
add_library(Tercel::tercel ALIAS tercel)
set_target_properties(tercel PROPERTIES LINK_DEPENDS "${CMAKE_CURRENT_SOURCE_DIR}/exports.map")
target_link_options(tercel PRIVATE "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map")

# The same objects with every symbol exported, for the tests, fuzzers and benchmarks that reach inside. It has the same
# name, so that the modules take it too, and it is never installed.
tercel_library(tercel_open EXCLUDE_FROM_ALL)
set_target_properties(tercel_open PROPERTIES LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/open")
file(MAKE_DIRECTORY "${PROJECT_BINARY_DIR}/open")
file(CREATE_LINK ../lib/tercel "${PROJECT_BINARY_DIR}/open/tercel" SYMBOLIC)

add_subdirectory(cli)
if(NOT SKBUILD)
  add_subdirectory(c_api)
endif()
if(TERCEL_PYTHON)
  add_subdirectory(bindings)
endif()

# Where base/runtimes.h looks.
file(MAKE_DIRECTORY "${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/tercel")
file(RELATIVE_PATH wheels "${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/tercel" "${TERCEL_WHEELS}")
file(CREATE_LINK "${wheels}" "${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/tercel/runtimes" SYMBOLIC)
