// Operators that make a tensor from attributes, or from sizes.

#include <algorithm>
#include <array>
#include <cmath>

#include "graph/ops/rules.h"

namespace tercel {
namespace {

using enum ElementType;

void constant(Site& site) {
  if (site.node().attributes.size() != 1)
    refuse("it has {} attributes, and must have one", site.node().attributes.size());
  const std::string& name = site.node().attributes.front().name;
  if (name == "value") {
    site.out() = site.engine().fact_of(site.attribute(name, Attribute::Kind::tensor).tensors.back());
    return;
  }
  const Attribute* value = site.attribute(name);
  if (value == nullptr) refuse("its attribute '{}' is missing", name);
  if (name == "sparse_value") {
    site.out().type = value->type;
    return;
  }
  Numbers numbers(value->integers.begin(), value->integers.end());
  std::ranges::transform(value->reals, std::back_inserter(numbers), Number::real);
  const ElementType number_type = name.starts_with("value_int") ? int64 : float32;
  const Dim count = std::ssize(numbers) + std::ssize(value->strings);
  site.out() = {
      Type::tensor(name.starts_with("value_string") ? string : number_type, name.ends_with('s') ? Dims{count} : Dims{}),
      numbers};
}

void shape(Site& site) {
  site.out().type = Type::tensor(int64, unknown_dims(1));
  const Dims& dims = site.shape(0);
  const std::int64_t rank = std::ssize(dims);
  const auto clamped = [&](std::int64_t index) {
    return std::clamp<std::int64_t>(index < 0 ? index + rank : index, 0, rank);
  };
  const std::int64_t start = clamped(site.integer("start", 0));
  const std::int64_t end = std::max(clamped(site.integer("end", rank)), start);
  site.set(0, {end - start});
  site.out().values = Numbers(dims.begin() + start, dims.begin() + end);
}

void size(Site& site) {
  site.out().type = Type::tensor(int64, Dims{});
  site.out().values = Numbers{product(site.shape(0))};
}

void constant_of_shape(Site& site) {
  Fact value{Type::tensor(float32, Dims{1}), Numbers{Number::real(0)}};
  if (site.attribute("value") != nullptr)
    value = site.engine().fact_of(site.attribute("value", Attribute::Kind::tensor).tensors.back());
  site.set_element(0, value.type.element);
  const Dims dims = site.list(0);
  for (const Dim& dim : dims) site.at_least(dim, 0, "its shape");
  site.set(0, dims);
  if (value.values && value.values->size() == 1) site.set_values([&](const Index&) { return value.values->front(); });
}

void range(Site& site) {
  const ElementType type = site.element(0);
  const Number start = site.scalar(0);
  const Number limit = site.scalar(1);
  const Number delta = site.scalar(2);
  if (delta.constant() == 0.0) refuse("its delta is 0");
  Dim count = ceil_div(limit.integer() - start.integer(), delta.integer());
  if (count.is_unknown() && is_float(type)) {
    // Runtimes differ in the precision of the division, so the count is known only where both agree.
    const auto in = [&](ElementType precision) {
      return Number::divide(Number::subtract(limit, start, precision), delta, precision).ceil().integer();
    };
    if (in(float32) == in(float64)) count = in(float32);
  }
  site.set(0, {max(count, 0)});
  site.set_values([&](const Index& index) -> Number { return start.integer() + delta.integer() * index[0]; });
}

void from_shape_attribute(Site& site) {
  const Index sizes = site.integers("shape");
  site.out().type = Type::tensor(site.element_attribute(site.has(0) ? "output_dtype" : "dtype", float32),
                                 Dims(sizes.begin(), sizes.end()));
}

void multinomial(Site& site) {
  site.set_element(0, site.element_attribute("dtype", int32));
  site.set(0, {site.shape(0, 2)[0], site.integer("sample_size", 1)});
}

void window(Site& site) {
  site.out().type = Type::tensor(site.element_attribute("output_datatype", float32), Dims{site.scalar(0).integer()});
}

void mel_weights(Site& site) {
  site.set_element(0, site.element_attribute("output_datatype", float32));
  site.set(0, {floor_div(site.scalar(1).integer(), 2) + 1, site.scalar(0).integer()});
}

void one_hot(Site& site) {
  site.set_element(0, site.element(2));
  Dims dims = site.shape(0);
  const std::size_t axis = Site::axis(site.integer("axis", -1), dims.size() + 1);
  dims.insert(dims.begin() + static_cast<std::ptrdiff_t>(axis), site.scalar(1).cast(site.element(1), int64).integer());
  site.set(0, dims);
}

constexpr Table<Rule> kSourceRules{
    {{"Constant"}, constant},
    {{"Shape"}, shape},
    {{"Size"}, size},
    {{"ConstantOfShape"}, constant_of_shape},
    {{"Range"}, range},
    {{"DequantizePacked", "RandomNormal", "RandomUniform"}, from_shape_attribute},
    {{"Multinomial"}, multinomial},
    {{"BlackmanWindow", "HammingWindow", "HannWindow"}, window},
    {{"MelWeightMatrix"}, mel_weights},
    {{"OneHot"}, one_hot},
};

}  // namespace

std::span<const Rule> source_rules() { return kSourceRules; }

}  // namespace tercel
