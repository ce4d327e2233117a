tercel_layer(keys
  USES calibration evaluation export fetch gpu sinks spec values
  SOURCES arguments.cpp settings.cpp table.cpp ultralytics.cpp)
