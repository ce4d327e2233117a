tercel_layer(passes
  USES graph
  SOURCES augment.cpp convert_opset.cpp final_rows.cpp fix_input.cpp half_precision.cpp tap_layers.cpp)
