tercel_layer(geometry
  SOURCES image_info.cpp mapping.cpp mask.cpp opencv_stand_ins.cpp overlap.cpp points.cpp quad.cpp shapes.cpp
  LIBRARIES opencv_inside)
