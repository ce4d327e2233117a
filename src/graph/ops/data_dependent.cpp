// Operators whose output size depends on the elements of an input. Each gets a fresh symbol with what bounds there are.

#include <array>
#include <utility>

#include "graph/ops/rules.h"

namespace tercel {
namespace {

using enum ElementType;

void non_zero(Site& site) {
  site.out().type = Type::tensor(int64, unknown_dims(2));
  const Dims& input = site.shape(0);
  // For a scalar the standard says 0 rows, and ONNX Runtime gives 1.
  site.set(0, {input.empty() ? Dim::unknown() : Dim(std::ssize(input)), site.fresh(0, 1, 0, product(input))});
}

void non_max_suppression(Site& site) {
  site.out().type = Type::tensor(int64, Dims{Dim::unknown(), 3});
  const Dims& scores = site.shape(1, 3);
  const Dim asked = site.has(2) ? max(site.scalar(2).integer(), 0) : 0;
  const Dim each = asked.is_unknown() ? scores[2] : min(asked, scores[2]);
  site.set(0, {site.fresh(0, 0, 0, scores[0] * scores[1] * each), 3});
}

/// The shape with its attribute `axis` shortened, or flattened if it has none.
Dims shortened(Site& site, const Dim& at_most, Dim& length) {
  const bool has_axis = site.attribute("axis") != nullptr;
  Dims shape = has_axis ? site.shape(0) : Dims{site.fact(0).type.shape ? product(site.shape(0)) : Dim::unknown()};
  const std::size_t axis = Site::axis(site.integer("axis", 0), shape.size());
  length = std::exchange(shape[axis],
                         site.fresh(0, axis, 0, at_most.is_unknown() ? shape[axis] : min(shape[axis], at_most)));
  return shape;
}

void compress(Site& site) {
  Dim length;
  site.set(0, shortened(site, site.shape(1, 1)[0], length));
}

void unique(Site& site) {
  for (std::size_t output = 1; output < 4; ++output) site.out(output).type = Type::tensor(int64, unknown_dims(1));
  Dim length;
  const Dims shape = shortened(site, Dim::unknown(), length);
  const Dim& count = shape[Site::axis(site.integer("axis", 0), shape.size())];
  site.set(0, shape);
  site.set(1, {count});
  site.set(2, {length});
  site.set(3, {count});
}

void top_k(Site& site) {
  site.set_element(1, int64);
  Dims shape = site.shape(0);
  const std::size_t axis = Site::axis(site.integer("axis", -1), shape.size());
  const Dim k = site.has(1) ? site.scalar(1).integer() : site.integer("k");
  site.at_least(shape[axis], k, "the axis and k");
  shape[axis] = k.is_unknown() ? site.fresh(0, axis, 0, shape[axis]) : k;
  site.set(0, shape);
  site.set(1, shape);
}

void string_split(Site& site) {
  site.set_element(1, int64);
  site.set(0, joined(site.shape(0), unknown_dims(1)));
  site.set(1, site.shape(0));
}

void decode_image(Site& site) {
  site.set(0, {Dim::unknown(), Dim::unknown(), site.text("pixel_format", "RGB") == "Grayscale" ? 1 : 3});
}

constexpr Table<Rule> kDataDependentRules{
    {{"NonZero"}, non_zero},
    {{"NonMaxSuppression"}, non_max_suppression},
    {{"Compress"}, compress},
    {{"Unique"}, unique},
    {{"TopK"}, top_k},
    {{"StringNormalizer"}, [](Site& site) { site.set(0, with_last(site.shape(0, 1, 2), Dim::unknown())); }},
    {{"StringSplit"}, string_split},
    {{"ImageDecoder"}, decode_image},
};

}  // namespace

std::span<const Rule> data_dependent_rules() { return kDataDependentRules; }

}  // namespace tercel
