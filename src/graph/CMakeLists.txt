tercel_layer(graph
  USES symbolic
  SOURCES
    builder.cpp check.cpp constant.cpp cost.cpp edit.cpp expr.cpp flow.cpp graph.cpp probes.cpp rearrange.cpp
    onnx/external_data.cpp onnx/read.cpp onnx/write.cpp
    inference/annotate.cpp inference/engine.cpp inference/fact.cpp inference/number.cpp inference/site.cpp
    inference/public.cpp inference/symbols.cpp
    ops/control_flow.cpp ops/data_dependent.cpp ops/elementwise.cpp ops/indexing.cpp ops/layout.cpp ops/microsoft.cpp
    ops/ml.cpp ops/networks.cpp ops/products.cpp ops/reductions.cpp ops/resampling.cpp ops/rules.cpp ops/sequences.cpp
    ops/sources.cpp ops/windows.cpp
  LIBRARIES protozero)
