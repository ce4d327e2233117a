tercel_layer(http SOURCES http.cpp LIBRARIES nlohmann_json::nlohmann_json)

tercel_module(http
  SOURCES microhttpd/deadlines.cpp microhttpd/form.cpp microhttpd/listener.cpp microhttpd/server.cpp
  LIBRARIES PkgConfig::microhttpd)
