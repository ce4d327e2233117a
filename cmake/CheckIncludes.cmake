# Fails if a file under FOLDER includes a folder of src/ that is not in VISIBLE (names joined by "|").

file(GLOB_RECURSE files "${FOLDER}/*.h" "${FOLDER}/*.cpp")
foreach(file IN LISTS files)
  file(STRINGS "${file}" includes REGEX "^#include \"[^\"]*/")
  list(FILTER includes EXCLUDE REGEX "^#include \"(tercel|${VISIBLE})/[^.]")
  if(includes)
    message(FATAL_ERROR "${file}: ${includes}\nThis folder may use only ${VISIBLE}. See docs/architecture.md.")
  endif()
endforeach()

# Through a depfile, a header that is later removed reruns this check and does not break the build.
set(stamp "${CMAKE_CURRENT_BINARY_DIR}/includes.checked")
list(PREPEND files "${stamp}:")
list(TRANSFORM files REPLACE " " "\\\\ ")
list(JOIN files " " rule)
file(WRITE includes.d "${rule}\n")
file(TOUCH "${stamp}")
