#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <span>
#include <string>

#include "graph/graph.h"
#include "tercel/size.h"

// Graph in, graph out. Each has a file, and load/rewrites.cpp applies them in order. Those that add nodes need operator
// set `kBuiltOpset`. A graph that a pass cannot change as asked is an Error that gives the cause.

namespace tercel {

struct Inference;

/// Makes a detector of PaddleDetection take only pictures, and answer in their pixels as others do: with final rows,
/// [batch, rows, 6], if it holds its NMS, and otherwise with a raw head. It needs operator set 10. Gives whether it
/// holds its NMS, or nothing for any other model, which stays as it is.
std::optional<bool> take_only_pictures(GraphModel& model);

/// Replaces the nodes whose results are known with constants: arithmetic on sizes, and small tables.
void fold_constants(GraphModel& model);

struct FreeAxes {
  bool batch = false;
  bool size = false;

  friend auto operator<=>(const FreeAxes&, const FreeAxes&) = default;
};

/// Turns the reshape targets and anchor tables of a fixed-size export back into expressions of its NCHW input's sizes.
/// It then takes any multiple of the stride. If this throws, the model is unchanged.
void free_input(GraphModel& model, FreeAxes axes, int stride);

/// What the end of an NMS-free export selects.
struct BestPairs {
  std::int64_t count = 0;
  std::int64_t extras = 0;
  bool agnostic = false;
};

/// If the first output only selects the best rows of a head, replaces it with that head's: [batch, 4 + classes +
/// extras, anchors], whose upright boxes are corners. `inference` is that of the model, and stays true.
std::optional<BestPairs> strip_best_pairs(GraphModel& model, const Inference& inference);

/// Runs the graph of a raw detection head at three scales, the second mirrored, and joins the anchors. The largest
/// scale gives up its coarsest of `levels` levels, and the smallest its finest.
void augment(GraphModel& model, int levels, int stride);

/// Adds an output for each of these maps, with up to `channels` of its channels.
void expose_layers(GraphModel& model, std::span<const std::string> maps, int channels);

/// Replaces all but the last `kept` outputs with one, [batch, channels]: the mean of each channel of these maps.
void embed_layers(GraphModel& model, std::span<const std::string> maps, std::size_t kept);

/// Replaces a classifier's output with the vector that its last linear layer reads.
void embed_features(GraphModel& model);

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

/// Fixes what is given of the NCHW input's sizes, and folds the constants that follow.
void fix_input(GraphModel& model, std::optional<int> batch, std::optional<Size> size);

/// Stores and computes the convolutions and matrix products in float16, with the simple steps between them. Inputs,
/// outputs, normalisations and the decoding of boxes stay float32.
void to_half_precision(GraphModel& model);

/// Whether it has QLinearConv or its kin, which the next writes as float operators between DequantizeLinear and
/// QuantizeLinear.
bool has_integer_operators(const GraphModel& model);
void spell_out_integer_operators(GraphModel& model);

/// Whether it has a convolution or a pool along one axis, which the next turns into one on a map of height 1.
bool has_windows_on_lines(const GraphModel& model);
void lines_as_maps(GraphModel& model);

/// Replaces each call of one of the model's own functions with that function's nodes.
void inline_functions(GraphModel& model);

inline constexpr std::int64_t kOldestExportOpset = 11;
inline constexpr std::int64_t kNewestExportOpset = 24;

/// Writes the same computation with the operators of another set, between those two. Its functions are inlined.
void convert_opset(GraphModel& model, std::int64_t opset);

}  // namespace tercel
