#pragma once

#include <functional>
#include <string_view>
#include "formats/model_file.h"
#include "graph/expr.h"
#include "graph/flow.h"
#include "graph/graph.h"

namespace tercel {

// Other libraries' detectors as ONNX. Each is a Family, which knows its graph and makes that end in one of Tercel's
// layouts. This is what they share.

/// Null if there is none of that name and rank.
const ValueInfo* find_value(const std::vector<ValueInfo>& values, std::string_view name, std::size_t rank);

bool has_operator(const GraphModel& model, std::string_view type);

/// The node that gives a value, going back along the first inputs of these operators. Null if there is none.
const Node* source_past(const Flow& flow, const std::string& value, Words operators);

/// Whether it cuts the picture into a vision transformer's patches.
bool has_patches(const GraphModel& model);

/// The size of an axis of a value, by shape inference. Throws if it is not one number.
std::int64_t size_in(const GraphModel& model, const std::string& value, std::size_t axis);

/// Takes an input away, and puts ones in its place. `sizes` gives their shape from the batch of pictures.
void feed_ones(GraphModel& model, const std::string& input, const std::function<Operands(const Expr& pictures)>& sizes);

/// Gives the graph the outputs that `make` builds. Its argument finds a value by its name.
using ValueFinder = std::function<Expr(const std::string& name)>;
void replace_outputs(GraphModel& model, const std::function<Exprs(const ValueFinder& value)>& make);

/// What holds for every detector with queries.
void describe_query_detector(Metadata& metadata);

/// Throws if names are given, and not as many.
void settle_layout(Metadata& metadata, const HeadLayout& layout);

}  // namespace tercel
