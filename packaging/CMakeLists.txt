# What `cmake --install`, an archive and a wheel hold, besides the modules. No path of the build or of the prefix is
# written down.

install(TARGETS tercel_command RUNTIME DESTINATION "${TERCEL_PREFIX}/bin")
set(licences "${TERCEL_PREFIX}/share/doc/tercel/licenses")

function(tercel_install_licence wheel)
  file(GLOB text "${TERCEL_WHEELS}/${wheel}/*.dist-info/licenses/LICENSE")
  install(FILES "${text}" DESTINATION "${licences}" RENAME ${wheel}.txt)
endfunction()
tercel_install_licence(timm)

if(SKBUILD)
  install(TARGETS tercel LIBRARY DESTINATION tercel/lib NAMELINK_SKIP)
  install(TARGETS tercel_python LIBRARY DESTINATION tercel)
  tercel_install_licence(nanobind)
else()
  install(TARGETS tercel tercel_c EXPORT Tercel LIBRARY DESTINATION lib INCLUDES DESTINATION include)
  install(DIRECTORY "${PROJECT_SOURCE_DIR}/include/tercel" DESTINATION include)
  install(FILES "${PROJECT_SOURCE_DIR}/LICENSE" DESTINATION share/doc/tercel)

  include(CMakePackageConfigHelpers)
  write_basic_package_version_file(TercelConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
  configure_file(tercel.pc.in tercel.pc @ONLY)
  install(EXPORT Tercel FILE TercelConfig.cmake NAMESPACE Tercel:: DESTINATION lib/cmake/Tercel)
  install(FILES "${CMAKE_CURRENT_BINARY_DIR}/TercelConfigVersion.cmake" DESTINATION lib/cmake/Tercel)
  install(FILES "${CMAKE_CURRENT_BINARY_DIR}/tercel.pc" DESTINATION lib/pkgconfig)
endif()

if(TERCEL_SYSROOT)
  install(CODE "execute_process(COMMAND_ERROR_IS_FATAL ANY COMMAND python3 \"${CMAKE_CURRENT_SOURCE_DIR}/bundle.py\"
    \"\${CMAKE_INSTALL_PREFIX}/${TERCEL_PREFIX}\" \"${TERCEL_SYSROOT}\" \"${CMAKE_STRIP}\")")
elseif(NOT SKBUILD)
  # An installation for this machine gets the two usual runtimes, with their licences and without their Python.
  foreach(wheel IN ITEMS openvino onnxruntime)
    file(GLOB_RECURSE files RELATIVE "${TERCEL_WHEELS}" "${TERCEL_WHEELS}/${wheel}/*")
    list(FILTER files INCLUDE REGEX "/libs/|/capi/libonnxruntime|LICENSE|METADATA|[Tt]hird-?[Pp]arty[^/]*txt$")
    foreach(file IN LISTS files)
      cmake_path(GET file PARENT_PATH folder)
      install(FILES "${TERCEL_WHEELS}/${file}" DESTINATION "lib/tercel/runtimes/${folder}")
    endforeach()
  endforeach()
endif()
