# Or CMake pads the search path of what it will install with empty entries, which stand for the working folder.
set(CMAKE_BUILD_WITH_INSTALL_RPATH ON)

# Lowest first: a folder can use only those before it.
set(library_layers base values geometry spec fetch symbolic graph formats passes gpu backends media preprocess
    tasks sparse cuda tracking pipeline ocr)
set(front_layers evaluation output keys publish modes)

foreach(layer IN LISTS library_layers front_layers)
  add_subdirectory(${layer})
endforeach()

list(TRANSFORM library_layers PREPEND tercel_)
add_library(tercel SHARED)
add_library(Tercel::tercel ALIAS tercel)
target_link_libraries(tercel PRIVATE ${library_layers})
target_include_directories(tercel INTERFACE "$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>")
set_target_properties(tercel PROPERTIES SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
target_compile_features(tercel INTERFACE cxx_std_20)

# Drawing needs fonts, which a program that only predicts should not have to load.
list(TRANSFORM front_layers PREPEND tercel_)
add_library(tercel_front STATIC)
target_link_libraries(tercel_front PRIVATE ${front_layers} PUBLIC tercel)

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
