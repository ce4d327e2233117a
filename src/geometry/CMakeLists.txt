tercel_layer(geometry
  SOURCES image_info.cpp mapping.cpp mask.cpp overlap.cpp points.cpp quad.cpp shapes.cpp
  LIBRARIES opencv)
