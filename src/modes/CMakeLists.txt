tercel_layer(modes
  USES pipeline output
  SOURCES arguments.cpp checks.cpp console.cpp inspect.cpp keys.cpp predict.cpp run_folder.cpp saver.cpp shapes.cpp
  LIBRARIES nlohmann_json::nlohmann_json)
