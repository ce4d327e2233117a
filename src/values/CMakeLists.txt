tercel_layer(values
  SOURCES literal.cpp value.cpp yaml.cpp
  LIBRARIES nlohmann_json::nlohmann_json PkgConfig::yaml)
