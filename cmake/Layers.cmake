# One target for each folder of src/, and the rule that a folder includes only what it lists.

add_library(tercel_settings INTERFACE)
target_include_directories(tercel_settings INTERFACE "${PROJECT_SOURCE_DIR}/src" "${PROJECT_SOURCE_DIR}/include")
target_compile_definitions(tercel_settings INTERFACE TERCEL_VERSION="${PROJECT_VERSION}")
# Results must not depend on whether the compiler fuses a multiply with an add, or on Arm's unsigned char.
target_compile_options(tercel_settings INTERFACE -Wall -Wextra -Wshadow -Wno-missing-field-initializers
                       -ffp-contract=off -fsigned-char -fno-semantic-interposition -pthread)
# GCC raises the first two inside its own library, the third for any file in a batch, and the last for GCC 9's sake.
target_compile_options(tercel_settings INTERFACE
  "$<$<CXX_COMPILER_ID:GNU>:-Wno-maybe-uninitialized;-Wno-stringop-overflow;-Wno-subobject-linkage;-Wno-psabi>")
target_link_libraries(tercel_settings INTERFACE fmt::fmt Threads::Threads)

# Parsing these is a quarter of a file's compilation.
set(TERCEL_COMMON_HEADERS <algorithm> <array> <chrono> <cmath> <filesystem> <functional> <map> <memory> <mutex> <numeric>
    <optional> <set> <span> <stop_token> <string> <thread> <unordered_map> <unordered_set> <variant> <vector>
    <fmt/format.h>)
file(CONFIGURE OUTPUT empty.cpp CONTENT "")

# What a target optimises for is part of its precompiled header, so there is one for speed and one for size.
add_library(tercel_for_speed INTERFACE)
add_library(tercel_for_size INTERFACE)
target_compile_options(tercel_for_size INTERFACE $<$<CONFIG:Release>:-Os>)
foreach(aim IN ITEMS speed size)
  add_library(tercel_precompiled_for_${aim} OBJECT "${PROJECT_BINARY_DIR}/empty.cpp")
  target_link_libraries(tercel_precompiled_for_${aim} PRIVATE tercel_settings tercel_for_${aim})
  target_precompile_headers(tercel_precompiled_for_${aim} PRIVATE ${TERCEL_COMMON_HEADERS})
endforeach()

# tercel_vector_code(<file>...)
#
# Marks files of vector code. They are optimised also under the sanitizers: otherwise their vectors would live in memory,
# and a picture would take minutes.
function(tercel_vector_code)
  set(options -O2)
  if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_FLAGS MATCHES "sanitize=address")
    # With these GCC takes nine minutes over the kernels. Every access is still checked, and the fuzzers keep them.
    list(APPEND options -fno-sanitize-address-use-after-scope -fno-sanitize=alignment,null,object-size,pointer-overflow,vptr)
  endif()
  if(CMAKE_SYSTEM_PROCESSOR STREQUAL "aarch64" AND highway_VERSION VERSION_LESS 1.0.5)
    list(APPEND options -march=armv8-a+crypto)  # Its NEON asks for these instructions, of which we use none.
  endif()
  set_source_files_properties(${ARGN} PROPERTIES
    COMPILE_OPTIONS "${options}" SKIP_PRECOMPILE_HEADERS ON SKIP_UNITY_BUILD_INCLUSION ON)
endfunction()

# tercel_check_includes(<target> <folder> [USES <folder>...])
#
# Fails the target's build if a file of this folder includes any other than `base` and those in USES.
function(tercel_check_includes target name)
  cmake_parse_arguments(PARSE_ARGV 2 arg "" "" "USES")
  foreach(used IN LISTS arg_USES)
    if(NOT TARGET tercel_${used})
      message(FATAL_ERROR "${name} uses ${used}, which does not come before it in src/CMakeLists.txt")
    endif()
  endforeach()
  string(JOIN "|" pattern base ${name} ${arg_USES})
  add_custom_command(
    OUTPUT includes.checked
    COMMAND "${CMAKE_COMMAND}" "-DFOLDER=${CMAKE_CURRENT_SOURCE_DIR}" "-DVISIBLE=${pattern}"
            -P "${PROJECT_SOURCE_DIR}/cmake/CheckIncludes.cmake"
    DEPFILE includes.d
    COMMENT "Checking the includes of ${name}"
    VERBATIM)
  target_sources(${target} PRIVATE includes.checked)
endfunction()

# tercel_layer(<folder> [FOR_SIZE] SOURCES <file>... [USES <folder>...] [LIBRARIES <target>...])
#
# Makes the object library tercel_<folder>. FOR_SIZE is for code that runs once for a model or a command. It halves the code,
# and compiles a quarter faster.
function(tercel_layer name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "FOR_SIZE" "" "SOURCES;USES;LIBRARIES")
  set(aim speed)
  if(arg_FOR_SIZE)
    set(aim size)
  endif()
  add_library(tercel_${name} OBJECT ${arg_SOURCES})
  tercel_check_includes(tercel_${name} ${name} USES ${arg_USES})
  target_link_libraries(tercel_${name} PRIVATE tercel_settings tercel_for_${aim} ${arg_LIBRARIES})
  target_precompile_headers(tercel_${name} REUSE_FROM tercel_precompiled_for_${aim})
endfunction()

# tercel_module(<name> SOURCES <file>... LIBRARIES <target>...)
#
# Makes lib/tercel/<name>.so, which base/module.h loads on first use, unless one of its libraries was not found.
function(tercel_module name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LIBRARIES")
  foreach(library IN LISTS arg_LIBRARIES)
    if(library MATCHES "-NOTFOUND$" OR (library MATCHES "::" AND NOT TARGET ${library}))
      message(NOTICE "The module ${name} is left out, since ${library} was not found")
      return()
    endif()
  endforeach()
  add_library(tercel_module_${name} MODULE ${arg_SOURCES})
  set_target_properties(tercel_module_${name} PROPERTIES
    PREFIX "" OUTPUT_NAME ${name} INSTALL_RPATH "$ORIGIN;$ORIGIN/.."
    LIBRARY_OUTPUT_DIRECTORY "${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/tercel")
  target_link_libraries(tercel_module_${name} PRIVATE tercel tercel_settings ${arg_LIBRARIES})
  target_precompile_headers(tercel_module_${name} REUSE_FROM tercel_precompiled_for_speed)
  install(TARGETS tercel_module_${name} LIBRARY DESTINATION "${TERCEL_PREFIX}/lib/tercel")
endfunction()
