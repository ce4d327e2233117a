tercel_layer(keys
  USES evaluation export fetch gpu sinks spec values
  SOURCES arguments.cpp settings.cpp table.cpp ultralytics.cpp)
