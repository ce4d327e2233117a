#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>

#include "graph/graph.h"
#include "tercel/size.h"

// Graph in, graph out, in the order in which they can be applied. Each has a file. Those that add nodes need operator
// set `kBuiltOpset`. A graph that a pass cannot change as asked is an Error that gives the cause.

namespace tercel {

/// Runs the graph of a raw detection head at three scales, the second mirrored, and joins the anchors. The largest
/// scale gives up its coarsest of `levels` levels, and the smallest its finest.
void augment(GraphModel& model, int levels, int stride);

/// Adds an output for each of these maps, with up to `channels` of its channels.
void expose_layers(GraphModel& model, std::span<const std::string> maps, int channels);

/// Replaces all but the last `kept` outputs with one, [batch, channels]: the mean of each channel of these maps.
void embed_layers(GraphModel& model, std::span<const std::string> maps, std::size_t kept);

/// The first output, [batch, 4 + classes + extras, anchors], and which of its boxes to keep.
struct RowSelection {
  std::int64_t classes = 0;
  std::int64_t extras = 0;
  bool rotated = false;
  std::int64_t max_det = 300;
  bool agnostic = false;
  float conf = 0.25F;  ///< For NMS only, as is the next.
  float iou = 0.7F;
};

/// These turn it into final rows, [batch, max_det, 6 + extras]. After NMS the rows that are left over are zeros.
void append_nms(GraphModel& model, const RowSelection& selection);
void append_best_pairs(GraphModel& model, const RowSelection& selection);

/// Fixes what is given of the NCHW input's sizes, and replaces the arithmetic on sizes with its results.
void fix_input(GraphModel& model, std::optional<int> batch, std::optional<Size> size);

/// Stores and computes the convolutions and matrix products in float16, with the simple steps between them. Inputs,
/// outputs, normalisations and the decoding of boxes stay float32.
void to_half_precision(GraphModel& model);

inline constexpr std::int64_t kOldestExportOpset = 11;
inline constexpr std::int64_t kNewestExportOpset = 22;

/// The standard operator set that a model imports.
std::int64_t opset_of(const GraphModel& model);

/// Writes the same computation with the operators of another set, between those two.
void convert_opset(GraphModel& model, std::int64_t opset);

}  // namespace tercel
