# The page's files, as string literals for page.cpp.
foreach(file index.html page.css page.js)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS page/${file})
  file(READ page/${file} content)
  file(CONFIGURE OUTPUT ${file}.inc CONTENT "R\"page(@content@)page\"" @ONLY)
endforeach()

tercel_layer(serve FOR_SIZE
  USES http keys load media modes predict sinks spec
  SOURCES
    answers.cpp guard.cpp metrics.cpp openapi.cpp page.cpp question.cpp request_log.cpp routes.cpp serve.cpp
    served_model.cpp service.cpp work_queue.cpp
  LIBRARIES nlohmann_json::nlohmann_json)
target_include_directories(tercel_serve PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")
