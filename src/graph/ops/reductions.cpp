#include <algorithm>
#include <array>

#include "graph/ops/rules.h"

namespace tercel {
namespace {

void reduce(Site& site) {
  const bool keep_dims = site.flag("keepdims", true);
  if (keep_dims) site.set(0, unknown_dims(site.shape(0).size()));
  std::optional<Dims> axes = site.list_or_attribute(1, "axes");
  if (axes && axes->empty()) axes.reset();
  if (!axes && site.flag("noop_with_empty_axes")) axes.emplace();
  site.set(0, !axes && !keep_dims ? Dims{} : reduced_shape(site.shape(0), axes, keep_dims));
}

/// Follows the values when all of them go into one.
template <Number (*kCombine)(const Number&, const Number&, ElementType)>
void reduce_values(Site& site) {
  reduce(site);
  const std::optional<Numbers>& values = site.fact(0).values;
  if (!values || values->empty() || product(*site.out().type.shape) != 1) return;
  // The order in which a runtime rounds floats is its own, so only whole numbers are followed.
  Number result = values->front().integer();
  for (const Number& value : std::span(*values).subspan(1)) result = kCombine(result, value.integer(), site.element(0));
  site.out().values = Numbers{result};
}

void arg_extremum(Site& site) {
  site.set_element(0, ElementType::int64);
  site.set(0, reduced_shape(site.shape(0), Dims{site.integer("axis", 0)}, site.flag("keepdims", true)));
}

void cumulative_sum(Site& site) {
  like_input(site);
  if (site.shape(0).size() != 1 || site.flag("exclusive") || site.flag("reverse")) return;
  Dim sum = 0;
  if (!is_float(site.element(0)))
    site.set_values([&](const Index& index) { return Number(sum = sum + site.at(0, index).integer()); });
}

void determinant(Site& site) {
  const Dims& matrices = site.shape(0, 2, kAnyRank);
  site.equal(matrices.back(), matrices[matrices.size() - 2], "the sides of its matrices");
  site.set(0, {matrices.begin(), matrices.end() - 2});
}

void loss(Site& site) {
  site.set(0, site.text("reduction", "mean") == "none" ? site.shape(1) : Dims{});
  if (site.outputs() > 1) site.set(1, site.shape(0));
}

constexpr Table<Rule> kReductionRules{
    {{"ReduceL1", "ReduceL2", "ReduceLogSum", "ReduceLogSumExp", "ReduceMean", "ReduceSumSquare"}, reduce},
    {{"ReduceSum"}, reduce_values<Number::add>},
    {{"ReduceProd"}, reduce_values<Number::multiply>},
    {{"ReduceMin"}, reduce_values<Number::minimum>},
    {{"ReduceMax"}, reduce_values<Number::maximum>},
    {{"ArgMax", "ArgMin"}, arg_extremum},
    {{"CumSum"}, cumulative_sum},
    {{"Det"}, determinant},
    {{"NegativeLogLikelihoodLoss", "SoftmaxCrossEntropyLoss"}, loss},
};

}  // namespace

Dims reduced_shape(const Dims& shape, const std::optional<Dims>& axes, bool keep_dims) {
  const auto known = Site::axes(axes.value_or(Dims{}), shape.size());
  if (!known) return unknown_dims(keep_dims ? shape.size() : shape.size() - std::min(axes->size(), shape.size()));
  Dims result;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    const bool reduced = !axes || std::ranges::count(*known, axis) > 0;
    if (!reduced || keep_dims) result.push_back(reduced ? 1 : shape[axis]);
  }
  return result;
}

std::span<const Rule> reduction_rules() { return kReductionRules; }

}  // namespace tercel
