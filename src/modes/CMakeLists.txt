tercel_layer(modes
  USES backends cpu evaluation export fetch formats graph keys load media predict preprocess sinks spec
  SOURCES
    benchmark.cpp checks.cpp driver.cpp inspect.cpp layer_table.cpp measuring.cpp modes.cpp predict.cpp shapes.cpp val.cpp
  LIBRARIES nlohmann_json::nlohmann_json)
