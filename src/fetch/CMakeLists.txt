tercel_layer(fetch FOR_SIZE
  SOURCES download.cpp hub.cpp hub_version.cpp official.cpp transfer.cpp url.cpp
  LIBRARIES nlohmann_json::nlohmann_json)
target_include_directories(tercel_fetch SYSTEM PRIVATE ${curl_INCLUDE_DIRS})

tercel_module(curl SOURCES curl_module.cpp LIBRARIES PkgConfig::curl)
