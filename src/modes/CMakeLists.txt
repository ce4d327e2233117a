tercel_layer(modes
  USES ocr output
  SOURCES
    arguments.cpp checks.cpp console.cpp export.cpp export_graph.cpp export_keys.cpp inspect.cpp key_table.cpp keys.cpp
    predict.cpp predictors.cpp run_folder.cpp saver.cpp shapes.cpp
  LIBRARIES nlohmann_json::nlohmann_json)
