tercel_layer(modes
  USES pipeline output
  SOURCES arguments.cpp checks.cpp console.cpp keys.cpp predict.cpp run_folder.cpp saver.cpp)
