tercel_layer(export FOR_SIZE
  USES backends calibration evaluation fetch formats graph load passes spec
  SOURCES eight_bits.cpp export.cpp exported_graph.cpp target.cpp)
