#include <algorithm>
#include <array>

#include "graph/ops/rules.h"

namespace tercel {
namespace {

/// A negative index counts from the end.
Dim wrapped(const Dim& index, const Dim& size) { return index + when_less(index, 0) * size; }

void gather(Site& site) {
  const Dims& data = site.shape(0);
  const std::size_t axis = Site::axis(site.integer("axis", 0), data.size());
  const std::size_t index_rank = site.shape(1).size();
  site.set(0, gather_shape(data, site.shape(1), axis));
  for (const Number& index : site.fact(1).values.value_or(Numbers{})) {
    if (const std::optional<std::int64_t> at = index.integer().constant()) {
      site.at_least(data[axis], *at < 0 ? -Dim(*at) : Dim(*at) + 1,
                    fmt::format("an axis that is read at index {}", *at));
    }
  }
  if (!site.fact(0).values) return;
  site.set_values([&](Index index) {
    const auto first = index.begin() + static_cast<std::ptrdiff_t>(axis);
    const auto last = first + static_cast<std::ptrdiff_t>(index_rank);
    const Dim chosen = wrapped(site.at(1, {first, last}).integer(), data[axis]);
    index.insert(index.erase(first, last), chosen.constant().value_or(-1));
    return site.at(0, index);
  });
}

void gather_elements(Site& site) { site.set(0, site.shape(1)); }

void gather_nd(Site& site) {
  const std::span<const Dim> data = site.shape(0);
  const std::span<const Dim> indices = site.shape(1, 1, kAnyRank);
  if (!indices.back().constant()) throw Undetermined{"the length of its index tuples is unknown"};
  const std::int64_t batch = site.integer("batch_dims", 0);
  const Dim consumed = indices.back() + batch;
  if (batch < 0 || *indices.back().constant() < 0 || is_at_least(std::ssize(data), consumed) != Truth::yes) {
    refuse("indices of shape {} with batch_dims={} do not fit data of shape {}", to_string(indices), batch,
           to_string(data));
  }
  site.set(0, joined(indices.first(indices.size() - 1), data.subspan(*consumed.constant())));
}

struct Run {
  Dim first;
  Dim count;
};

Run slice_axis(const Dim& size, const Dim& start, const Dim& end, const Dim& step, std::int64_t int_max) {
  const auto resolved = [&](const Dim& index) -> Dim {
    const std::int64_t number = index.constant().value_or(0);
    if (number >= int_max) return size;
    return number <= -int_max ? -1 : wrapped(index, size);
  };
  if (is_at_least(step, 0) == Truth::yes) {
    const Dim first = max(resolved(start), 0);
    return {first, max(ceil_div(min(resolved(end), size) - first, step), 0)};
  }
  if (is_at_least(0, step) != Truth::yes) return {Dim::unknown(), Dim::unknown()};
  // ONNX Runtime reads the largest integer as "all the way" in either direction, and the standard does not.
  if (end == INT64_MAX || end == INT32_MAX) return {Dim::unknown(), Dim::unknown()};
  const Dim first = min(max(resolved(start), 0), size - 1);
  return {first, max(ceil_div(first - max(resolved(end), -1), -step), 0)};
}

void slice(Site& site) {
  Dims shape = site.shape(0);
  site.set(0, unknown_dims(shape.size()));
  const std::optional<Dims> starts = site.list_or_attribute(1, "starts");
  const std::optional<Dims> ends = site.list_or_attribute(2, "ends");
  if (!starts || !ends) refuse("its starts or ends are missing");
  const auto axes =
      Site::axes(site.list_or_attribute(3, "axes").value_or(first_axes<Dims>(starts->size())), shape.size());
  if (!axes) return;
  const Dims steps = site.has(4) ? site.list(4, starts->size()) : Dims(starts->size(), 1);
  if (ends->size() != starts->size() || axes->size() != starts->size() || std::ranges::count(steps, Dim(0)) > 0) {
    refuse("its starts {}, ends {}, steps {} and {} axes do not make a slice", to_string(*starts), to_string(*ends),
           to_string(steps), axes->size());
  }

  Dims firsts(shape.size(), 0);
  Dims strides(shape.size(), 1);
  for (std::size_t i = 0; i < axes->size(); ++i) {
    const std::size_t axis = (*axes)[i];
    const Run run = slice_axis(shape[axis], (*starts)[i], (*ends)[i], steps[i], site.options().int_max);
    shape[axis] = run.count.is_unknown() ? site.fresh(0, axis, 0, shape[axis]) : run.count;
    firsts[axis] = run.first;
    strides[axis] = steps[i];
  }
  site.set(0, shape);
  site.set_values([&](Index index) {
    for (std::size_t axis = 0; axis < index.size(); ++axis)
      index[axis] = (firsts[axis] + strides[axis] * index[axis]).constant().value_or(-1);
    return site.at(0, index);
  });
}

constexpr Table<Rule> kIndexingRules{
    {{"Gather"}, gather},
    {{"GatherElements"}, gather_elements},
    {{"GatherND"}, gather_nd},
    {{"Slice"}, slice},
    {{"Scatter", "ScatterElements", "ScatterND", "TensorScatter"}, like_input},
};

}  // namespace

Dims gather_shape(const Dims& data, const Dims& indices, std::size_t axis) {
  return joined(joined(std::span(data).first(axis), indices), std::span(data).subspan(axis + 1));
}

std::span<const Rule> indexing_rules() { return kIndexingRules; }

}  // namespace tercel
