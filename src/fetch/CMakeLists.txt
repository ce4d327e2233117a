tercel_layer(fetch SOURCES download.cpp url.cpp LIBRARIES PkgConfig::curl)
