set(opsets attention axes changelog conversion element_types formulas operands quantization sampling)
list(TRANSFORM opsets REPLACE ".+" "opsets/\\0.cpp")
tercel_layer(passes FOR_SIZE
  USES cpu graph
  SOURCES
    augment.cpp cells.cpp convert_opset.cpp final_rows.cpp fix_input.cpp fold_constants.cpp free_input.cpp
    half_precision.cpp inline_functions.cpp integer_operators.cpp lines_as_maps.cpp
    picture_only.cpp scope.cpp spell_out.cpp strip_best_pairs.cpp tap_layers.cpp ${opsets})
