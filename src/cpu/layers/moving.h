#pragma once

#include "cpu/layers/workspace.h"
#include "cpu/ops/resize.h"

// The layers that only move or blend a map's pixels. The caller sees that the shapes fit.

namespace tercel::cpu {

/// Either may be codes.
void copy_map(const Kernels& kernels, const Map& in, const Map& out, Workspace& workspace);

/// Both are codes.
void look_up(const CodeTable& table, const Map& in, const Map& out, Workspace& workspace);

/// Between a map, and a float32 tensor in ONNX's order.
void planes_to_map(const Kernels& kernels, const Tensor& planes, const Map& out, Workspace& workspace);
Tensor map_to_planes(const Kernels& kernels, const Map& in, Workspace& workspace);

/// Transposes a float32 tensor. The result may share its elements.
Tensor permute(const Kernels& kernels, const Tensor& in, const Index& order, Workspace& workspace);

void resize(const Resampling& down, const Resampling& along, const Map& in, const Map& out, Workspace& workspace);

}  // namespace tercel::cpu
