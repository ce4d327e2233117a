find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module ${SKBUILD_SABI_COMPONENT})
find_package(nanobind REQUIRED PATHS "${TERCEL_WHEELS}/nanobind/nanobind/cmake" NO_DEFAULT_PATH NO_CMAKE_FIND_ROOT_PATH)

# In the build folder, python/tercel is the package: links to its source, beside the extension.
set(package "${PROJECT_BINARY_DIR}/python/tercel")
# The stable ABI is used only in a wheel that asks for it.
nanobind_add_module(tercel_python STABLE_ABI NOMINSIZE PROTECT_STACK NB_SUPPRESS_WARNINGS
  backend.cpp call.cpp call_source.cpp canvas.cpp convert.cpp from_parts.cpp geometry.cpp interpreter.cpp metrics.cpp
  model.cpp module.cpp output.cpp results.cpp session.cpp snapshot.cpp to_parts.cpp tracker.cpp)
tercel_check_includes(tercel_python bindings USES fetch graph keys load media modes preprocess sinks spec tracking)
set_target_properties(tercel_python PROPERTIES
  OUTPUT_NAME _core LIBRARY_OUTPUT_DIRECTORY "${package}" INSTALL_RPATH "$ORIGIN/lib" BUILD_WITH_INSTALL_RPATH OFF)
get_target_property(nanobind_library tercel_python LINK_LIBRARIES)
set_target_properties(${nanobind_library} PROPERTIES EXPORT_COMPILE_COMMANDS OFF UNITY_BUILD OFF)
target_link_libraries(tercel_python PRIVATE tercel tercel_settings)
target_precompile_headers(tercel_python PRIVATE <nanobind/nanobind.h> <nanobind/ndarray.h> ${TERCEL_COMMON_HEADERS})

file(MAKE_DIRECTORY "${package}")
file(GLOB sources CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/python/tercel/*.py*")
list(APPEND sources "${PROJECT_SOURCE_DIR}/python/tercel/py.typed" "${PROJECT_SOURCE_DIR}/python/tercel/utils")
foreach(file IN LISTS sources ITEMS "${CMAKE_RUNTIME_OUTPUT_DIRECTORY}")
  cmake_path(GET file FILENAME name)
  file(CREATE_LINK "${file}" "${package}/${name}" SYMBOLIC)
endforeach()
