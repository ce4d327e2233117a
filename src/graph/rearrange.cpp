#include "graph/rearrange.h"

#include <algorithm>
#include <numeric>

namespace tercel {
namespace {

Index strides_of(const Shape& shape) {
  Index strides(shape.size(), 1);
  for (std::size_t axis = shape.size(); axis-- > 1;) strides[axis - 1] = strides[axis] * shape[axis];
  return strides;
}

/// The elements of a strided view.
std::vector<std::size_t> viewed(std::int64_t first, const Shape& sizes, const Index& strides) {
  std::vector<std::size_t> elements{static_cast<std::size_t>(first)};
  for (std::size_t axis = 0; axis < sizes.size(); ++axis) {
    std::vector<std::size_t> next;
    next.reserve(elements.size() * sizes[axis]);
    for (const std::size_t start : elements) {
      for (std::int64_t i = 0; i < sizes[axis]; ++i) next.push_back(start + i * strides[axis]);
    }
    elements = std::move(next);
  }
  return elements;
}

std::vector<Origin> from_first_input(const std::vector<std::size_t>& elements) {
  std::vector<Origin> found(elements.size());
  std::ranges::transform(elements, found.begin(), [](std::size_t element) { return Origin{0, element}; });
  return found;
}

std::size_t counted_from_front(std::int64_t axis, std::size_t rank) { return axis < 0 ? axis + rank : axis; }

/// Of an optional input: `fallback` if it is left out.
std::optional<Index> input_list(const Node& node, std::size_t input, const Inference& inference, Index fallback) {
  return input < node.inputs.size() && !node.inputs[input].empty() ? inference.integers(node.inputs[input])
                                                                   : std::move(fallback);
}

std::optional<std::vector<Origin>> sliced(const Node& node, const Inference& inference, const Shape& from,
                                          const Shape& to) {
  const std::optional<Index> starts = input_list(node, 1, inference, {});
  if (!starts || starts->empty()) return std::nullopt;
  Index leading(starts->size());
  std::iota(leading.begin(), leading.end(), 0);
  const std::optional<Index> axes = input_list(node, 3, inference, leading);
  const std::optional<Index> steps = input_list(node, 4, inference, Index(starts->size(), 1));
  if (!axes || !steps || std::ranges::min(*steps) < 1) return std::nullopt;

  Index strides = strides_of(from);
  std::int64_t first = 0;
  for (std::size_t i = 0; i < starts->size(); ++i) {
    const std::size_t axis = counted_from_front(axes->at(i), from.size());
    first += strides[axis] *
             std::clamp<std::int64_t>((*starts)[i] + ((*starts)[i] < 0 ? from[axis] : 0), 0, from[axis] - to[axis]);
    strides[axis] *= std::min(steps->at(i), from[axis]);
  }
  return from_first_input(viewed(first, to, strides));
}

std::vector<Origin> joined(const Node& node, const Shape& to,
                           const std::function<Shape(const std::string&)>& shape_of) {
  const std::size_t axis = counted_from_front(node.integer("axis", 0), to.size());
  const Index strides = strides_of(to);
  std::vector<Origin> found(element_count(to));
  for (std::size_t input = 0, offset = 0; input < node.inputs.size(); ++input) {
    const Shape part = shape_of(node.inputs[input]);
    for (std::size_t element = 0;
         const std::size_t place : viewed(static_cast<std::int64_t>(offset) * strides[axis], part, strides)) {
      found.at(place) = {input, element++};
    }
    offset += part[axis];
  }
  return found;
}

}  // namespace

std::size_t element_count(const Shape& shape) {
  return std::accumulate(shape.begin(), shape.end(), std::size_t{1}, std::multiplies());
}

Index transpose_order(const Node& node, std::size_t rank) {
  Index reversed(rank);
  std::iota(reversed.rbegin(), reversed.rend(), 0);
  return node.integers("perm", reversed);
}

std::vector<std::size_t> broadcast_elements(const Shape& from, const Shape& to) {
  Index strides(to.size(), 0);
  const Index own = strides_of(from);
  for (std::size_t back = 1; back <= from.size(); ++back) {
    if (from[from.size() - back] != 1) strides[to.size() - back] = own[from.size() - back];
  }
  return viewed(0, to, strides);
}

std::optional<std::vector<Origin>> origins(const Node& node, std::size_t output, const Inference& inference,
                                           const std::function<Shape(const std::string&)>& shape_of) {
  const std::string& type = node.op_type;
  if (!node.is_one_of({"Concat", "Expand", "Flatten", "Identity", "Reshape", "Slice", "Split", "Squeeze", "Transpose",
                       "Unsqueeze"}))
    return std::nullopt;
  const Shape from = shape_of(node.inputs.at(0));
  const Shape to = shape_of(node.outputs.at(output));
  if (type == "Concat") return joined(node, to, shape_of);
  if (type == "Expand") return from_first_input(broadcast_elements(from, to));
  if (type == "Slice") return sliced(node, inference, from, to);

  const Index strides = strides_of(from);
  if (type == "Split") {
    const std::size_t axis = counted_from_front(node.integer("axis", 0), from.size());
    std::int64_t offset = 0;
    for (std::size_t earlier = 0; earlier < output; ++earlier) offset += shape_of(node.outputs[earlier])[axis];
    return from_first_input(viewed(offset * strides[axis], to, strides));
  }
  if (type == "Transpose") {
    Index turned;
    for (const std::int64_t axis : transpose_order(node, from.size())) turned.push_back(strides[axis]);
    return from_first_input(viewed(0, to, turned));
  }
  return from_first_input(viewed(0, from, strides));
}

}  // namespace tercel
