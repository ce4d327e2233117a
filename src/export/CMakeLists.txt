tercel_layer(export
  USES backends fetch formats graph load passes
  SOURCES export.cpp exported_graph.cpp target.cpp)
