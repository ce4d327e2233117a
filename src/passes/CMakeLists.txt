tercel_layer(passes
  USES graph
  SOURCES
    augment.cpp cells.cpp convert_opset.cpp final_rows.cpp fix_input.cpp fold_constants.cpp free_input.cpp
    half_precision.cpp picture_only.cpp strip_best_pairs.cpp tap_layers.cpp)
