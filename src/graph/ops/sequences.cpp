// Sequences and optionals.

#include <algorithm>
#include <array>

#include "graph/ops/rules.h"

namespace tercel {
namespace {

using Kind = Type::Kind;

Fact sequence_of(std::vector<Type> items, ElementType element) {
  Type common = items.empty() ? Type::tensor(element, std::nullopt) : items.front();
  for (const Type& item : items) common = either(common, item);
  Fact fact{.type = Type::holding(Kind::sequence, common), .length = std::ssize(items)};
  if (std::ssize(items) <= kMostValues) fact.items = std::move(items);
  return fact;
}

const Type& item_type(Site& site, std::size_t input = 0) {
  const Type& type = site.fact(input).type;
  if (!type.inner) {
    site.out() = {};
    throw Undetermined{fmt::format("its input '{}' is not known to be a sequence", site.node().inputs[input])};
  }
  return *type.inner;
}

/// Where a position falls among the known items, if both are known. `slack` is 1 where the end is a position too.
std::optional<std::ptrdiff_t> position(const Site& site, std::size_t input, std::int64_t slack) {
  const auto& items = site.fact(0).items;
  if (!items) return std::nullopt;
  const std::int64_t count = std::ssize(*items);
  const std::optional<std::int64_t> at = site.has(input) ? site.scalar(input).integer().constant() : count - 1 + slack;
  if (!at) return std::nullopt;
  if (*at < -count || *at >= count + slack) refuse("position {} is outside a sequence of {}", *at, count);
  return *at < 0 ? *at + count : *at;
}

void construct(Site& site) {
  std::vector<Type> items(site.inputs());
  for (std::size_t i = 0; i < items.size(); ++i) items[i] = site.fact(i).type;
  site.out() = sequence_of(std::move(items), site.element(0));
}

void insert(Site& site) {
  const Type& added = site.fact(1).type;
  if (const auto at = position(site, 2, 1)) {
    std::vector<Type> items = *site.fact(0).items;
    items.insert(items.begin() + *at, added);
    site.out() = sequence_of(std::move(items), added.element);
    return;
  }
  const Dim& length = site.fact(0).length;
  site.out() = {.type = Type::holding(Kind::sequence, length == 0 ? added : either(item_type(site), added)),
                .length = length + 1};
}

void erase(Site& site) {
  site.out() = {.type = Type::holding(Kind::sequence, item_type(site)), .length = site.fact(0).length - 1};
  if (const auto at = position(site, 1, 0)) {
    std::vector<Type> items = *site.fact(0).items;
    items.erase(items.begin() + *at);
    site.out() = sequence_of(std::move(items), item_type(site).element);
  }
}

void item_at(Site& site) {
  const auto at = position(site, 1, 0);
  site.out().type = at ? (*site.fact(0).items)[*at] : item_type(site);
}

void split_to_sequence(Site& site) {
  site.out() = {Type::holding(Kind::sequence, Type::tensor(site.element(0), std::nullopt))};
  if (site.has(1) && site.shape(1).empty() && !site.flag("keepdims", true)) {
    throw Undetermined{"with one split size and keepdims=0 the standard keeps the axis, and ONNX Runtime drops it"};
  }
  Dims shape = site.shape(0);
  const std::size_t axis = Site::axis(site.integer("axis", 0), shape.size());
  const Dim whole = shape[axis];
  const auto item = [&](const Dim& size) {
    Dims dims = shape;
    dims[axis] = size;
    if (!site.has(1) && !site.flag("keepdims", true)) dims.erase(dims.begin() + static_cast<std::ptrdiff_t>(axis));
    return Type::tensor(site.element(0), dims);
  };

  Dims sizes;
  if (site.has(1) && !site.shape(1).empty()) {
    site.out() = {.type = Type::holding(Kind::sequence, item(Dim::unknown())), .length = site.shape(1, 1)[0]};
    if (!site.values(1)) return;
    sizes = site.list(1);
  } else {
    const Dim each = site.has(1) ? site.scalar(1).integer() : 1;
    site.at_least(each, 1, "the size of its parts");
    const Dim count = ceil_div(whole, each);
    site.out() = {
        .type = Type::holding(Kind::sequence, item(is_multiple(whole, each) == Truth::yes ? each : Dim::unknown())),
        .length = count};
    if (!small_shape(Dims{count})) return;
    for (std::int64_t i = 0; i < *count.constant(); ++i) sizes.push_back(min(each, whole - each * i));
  }
  std::vector<Type> items(sizes.size());
  std::ranges::transform(sizes, items.begin(), item);
  site.out() = sequence_of(std::move(items), site.element(0));
}

void concat_from_sequence(Site& site) {
  const Type& item = item_type(site);
  site.set_element(0, item.element);
  if (!item.shape) throw Undetermined{"the rank of its items is unknown"};
  const Fact& sequence = site.fact(0);
  Dims shape = *item.shape;
  const bool stacks = site.flag("new_axis");
  const std::size_t axis = Site::axis(site.integer("axis"), shape.size() + (stacks ? 1 : 0));
  if (stacks) shape.insert(shape.begin() + static_cast<std::ptrdiff_t>(axis), 1);
  shape[axis] = shape[axis] * sequence.length;
  if (sequence.items && !stacks) {
    shape[axis] = 0;
    for (const Type& each : *sequence.items) shape[axis] = shape[axis] + each.shape->at(axis);
  }
  site.set(0, shape);
}

void length(Site& site) { site.out() = {Type::tensor(ElementType::int64, Dims{}), Numbers{site.fact(0).length}}; }

void make_optional(Site& site) {
  site.out() = {Type::holding(Kind::optional,
                              site.has(0) ? site.fact(0).type : site.attribute("type", Attribute::Kind::type).type)};
}

void optional_element(Site& site) {
  const Type& type = site.fact(0).type;
  site.out() = type.kind == Kind::optional && type.inner ? Fact{*type.inner} : site.fact(0);
}

constexpr Table<Rule> kSequenceRules{
    {{"SequenceEmpty"},
     [](Site& site) { site.out() = sequence_of({}, site.element_attribute("dtype", ElementType::float32)); }},
    {{"SequenceConstruct"}, construct},
    {{"SequenceInsert"}, insert},
    {{"SequenceErase"}, erase},
    {{"SequenceAt"}, item_at},
    {{"SequenceLength"}, length},
    {{"SplitToSequence"}, split_to_sequence},
    {{"ConcatFromSequence"}, concat_from_sequence},
    {{"Optional"}, make_optional},
    {{"OptionalGetElement"}, optional_element},
    {{"OptionalHasElement"}, [](Site& site) { site.out().type = Type::tensor(ElementType::boolean, Dims{}); }},
};

}  // namespace

std::span<const Rule> sequence_rules() { return kSequenceRules; }

}  // namespace tercel
