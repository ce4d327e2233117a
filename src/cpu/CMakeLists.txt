if(CMAKE_SYSTEM_PROCESSOR STREQUAL "aarch64")
  set(dots kernels/dots_arm.cpp)
else()
  set(dots kernels/dots_x86.cpp)
endif()
tercel_layer(cpu
  USES graph
  SOURCES
    arena.cpp team.cpp kernels/kernels.cpp ${dots}
    layers/convolution.cpp layers/depthwise_convolution.cpp layers/direct_convolution.cpp layers/elementwise.cpp
    layers/enlarging_convolution.cpp layers/grouped_convolution.cpp layers/matrices.cpp layers/moving.cpp
    layers/narrow_convolution.cpp layers/panels.cpp layers/planar_convolution.cpp layers/sliding.cpp layers/staging.cpp
    layers/winograd_convolution.cpp layers/workspace.cpp
    ops/elementwise.cpp ops/indexing.cpp ops/layout.cpp ops/norms.cpp ops/operands.cpp ops/operators.cpp
    ops/products.cpp ops/quantization.cpp ops/recurrent.cpp ops/reductions.cpp ops/resize.cpp ops/sampling.cpp
    ops/selection.cpp ops/sources.cpp ops/strided.cpp ops/windows.cpp
    plan/control_flow.cpp plan/draft.cpp plan/fuse.cpp plan/lowering.cpp plan/make_plan.cpp plan/map_rules.cpp
    plan/pattern.cpp plan/plan.cpp plan/quantise.cpp plan/recognise.cpp plan/tensor_rules.cpp plan/weights.cpp
  LIBRARIES PkgConfig::highway)
if(CMAKE_CXX_FLAGS MATCHES "sanitize=[^ ]*address")
  set_property(SOURCE arena.cpp PROPERTY COMPILE_DEFINITIONS TERCEL_SANITIZED)
endif()
tercel_vector_code(kernels/kernels.cpp ${dots})
