tercel_layer(modes FOR_SIZE
  USES backends calibration cpu evaluation export fetch formats graph http keys load media passes predict preprocess sinks spec
  SOURCES
    benchmark.cpp checks.cpp compare.cpp driver.cpp inspect.cpp layer_table.cpp measuring.cpp modes.cpp parting.cpp
    predict.cpp shapes.cpp val.cpp
  LIBRARIES nlohmann_json::nlohmann_json)
