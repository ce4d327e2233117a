# What `cmake --install` and a wheel hold, besides the modules. No path of the build or of the prefix is written down.

install(TARGETS tercel_command RUNTIME DESTINATION "${TERCEL_PREFIX}/bin")

if(SKBUILD)
  install(TARGETS tercel LIBRARY DESTINATION tercel/lib NAMELINK_SKIP)
  install(TARGETS tercel_python LIBRARY DESTINATION tercel)
  install(CODE "execute_process(COMMAND_ERROR_IS_FATAL ANY COMMAND
    \"${Python_EXECUTABLE}\" \"${CMAKE_CURRENT_SOURCE_DIR}/bundle.py\" \"\${CMAKE_INSTALL_PREFIX}/tercel\")")
  return()
endif()

install(TARGETS tercel tercel_c EXPORT Tercel LIBRARY DESTINATION lib INCLUDES DESTINATION include)
install(DIRECTORY "${PROJECT_SOURCE_DIR}/include/tercel" DESTINATION include)
install(FILES "${PROJECT_SOURCE_DIR}/LICENSE" DESTINATION share/doc/tercel)

include(CMakePackageConfigHelpers)
write_basic_package_version_file(TercelConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
configure_file(tercel.pc.in tercel.pc @ONLY)
install(EXPORT Tercel FILE TercelConfig.cmake NAMESPACE Tercel:: DESTINATION lib/cmake/Tercel)
install(FILES "${CMAKE_CURRENT_BINARY_DIR}/TercelConfigVersion.cmake" DESTINATION lib/cmake/Tercel)
install(FILES "${CMAKE_CURRENT_BINARY_DIR}/tercel.pc" DESTINATION lib/pkgconfig)

# The two usual runtimes, with their licences and without their Python.
foreach(wheel IN ITEMS openvino onnxruntime)
  file(GLOB_RECURSE files RELATIVE "${TERCEL_WHEELS}" "${TERCEL_WHEELS}/${wheel}/*")
  list(FILTER files INCLUDE REGEX "/libs/|/capi/libonnxruntime|LICENSE|[Tt]hird-?[Pp]arty[^/]*txt$")
  foreach(file IN LISTS files)
    cmake_path(GET file PARENT_PATH folder)
    install(FILES "${TERCEL_WHEELS}/${file}" DESTINATION "lib/tercel/runtimes/${folder}")
  endforeach()
endforeach()
