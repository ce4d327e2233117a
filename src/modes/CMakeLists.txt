tercel_layer(modes
  USES backends evaluation export fetch formats graph keys load media predict sinks spec
  SOURCES benchmark.cpp checks.cpp driver.cpp inspect.cpp measuring.cpp modes.cpp predict.cpp shapes.cpp val.cpp
  LIBRARIES nlohmann_json::nlohmann_json)
