# Fails if a file under FOLDER includes a folder of src/ that is not in VISIBLE (names joined by "|").

file(GLOB_RECURSE files "${FOLDER}/*.h" "${FOLDER}/*.cpp")
foreach(file IN LISTS files)
  file(STRINGS "${file}" includes REGEX "^#include \"[^\"]*/")
  list(FILTER includes EXCLUDE REGEX "^#include \"(tercel|${VISIBLE})/[^.]")
  if(includes)
    message(FATAL_ERROR "${file}: ${includes}\nThis folder may use only ${VISIBLE}. See docs/architecture.md.")
  endif()
endforeach()
