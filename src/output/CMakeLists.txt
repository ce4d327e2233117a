tercel_layer(output
  USES spec media
  SOURCES coco_json.cpp crop.cpp draw.cpp json.cpp label_file.cpp lettering.cpp pixel_maps.cpp plots.cpp summary.cpp
  LIBRARIES nlohmann_json::nlohmann_json opencv PkgConfig::pango)
