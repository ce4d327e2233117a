tercel_layer(fetch
  SOURCES download.cpp hub.cpp hub_version.cpp official.cpp transfer.cpp url.cpp
  LIBRARIES PkgConfig::curl nlohmann_json::nlohmann_json)
