#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/words.h"
#include "graph/inference/site.h"

namespace tercel {

struct Rule {
  Words operators;
  ShapeRule apply;
  std::string_view domain;  ///< Left out for the standard one.
};

/// Null if there is none.
ShapeRule find_rule(std::string_view domain, std::string_view op_type);

// A file for each family.
std::span<const Rule> control_flow_rules();
std::span<const Rule> data_dependent_rules();
std::span<const Rule> elementwise_rules();
std::span<const Rule> indexing_rules();
std::span<const Rule> layout_rules();
std::span<const Rule> microsoft_rules();
std::span<const Rule> ml_rules();
std::span<const Rule> network_rules();
std::span<const Rule> product_rules();
std::span<const Rule> reduction_rules();
std::span<const Rule> resampling_rules();
std::span<const Rule> sequence_rules();
std::span<const Rule> source_rules();
std::span<const Rule> window_rules();

// What several families share.

inline constexpr std::size_t kAnyRank = 1000;

void like_input(Site& site);
/// For `guess_output_rank`: the first input's type and rank.
void guess_rank(Site& site);
void quantize_linear(Site& site);
void dequantize_linear(Site& site);
void grid_sample(Site& site);
void gemm(Site& site, std::size_t b, std::size_t c);

Dims matmul_shape(Site& site, Dims a, Dims b);
/// Joins these inputs along the attribute `axis`.
Dims concat_shape(Site& site, const std::vector<std::size_t>& inputs);
/// Nothing for `axes` means all of them.
Dims reduced_shape(const Dims& shape, const std::optional<Dims>& axes, bool keep_dims);
Dims gather_shape(const Dims& data, const Dims& indices, std::size_t axis);
/// These take and give channels first.
Dims conv_shape(Site& site, const Dims& input, const Dims& weights);
Dims pool_shape(Site& site, const Dims& input);
Dims global_pool_shape(Dims input);
/// Sets the outputs of an RNN, GRU or LSTM.
void recurrent_outputs(Site& site, const Dim& hidden);

/// 0 to `count` - 1, the default of most lists of axes.
template <class List>
List first_axes(std::size_t count) {
  List axes;
  axes.reserve(count);
  for (std::size_t axis = 0; axis < count; ++axis) axes.emplace_back(static_cast<std::int64_t>(axis));
  return axes;
}

inline Dims unknown_dims(std::size_t rank) {
  Dims dims(rank, Dim::unknown());
  return dims;
}

inline Dims joined(std::span<const Dim> first, std::span<const Dim> second) {
  Dims dims(first.begin(), first.end());
  dims.insert(dims.end(), second.begin(), second.end());
  return dims;
}

inline Dims with_last(Dims dims, Dim last) {
  dims.back() = std::move(last);
  return dims;
}

}  // namespace tercel
