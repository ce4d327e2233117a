tercel_layer(keys FOR_SIZE
  USES calibration evaluation export fetch gpu media sinks spec tracking values zones
  SOURCES arguments.cpp readers.cpp settings.cpp table.cpp ultralytics.cpp)
