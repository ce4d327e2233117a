tercel_layer(sparse
  USES cpu graph spec
  SOURCES branch.cpp decoder.cpp head.cpp split.cpp trace.cpp)
