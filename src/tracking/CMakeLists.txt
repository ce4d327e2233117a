tercel_layer(tracking
  USES geometry values
  SOURCES assignment.cpp box_filter.cpp bytetrack.cpp options.cpp tracker.cpp tracks.cpp tracktrack.cpp
  LIBRARIES opencv_inside)

tercel_module(motion SOURCES optical_flow.cpp LIBRARIES "${OPENCV_VIDEO}" opencv)
