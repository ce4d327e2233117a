// Operators that rearrange, repeat, join or split elements.

#include <algorithm>
#include <array>
#include <bit>
#include <numeric>

#include "graph/ops/rules.h"

namespace tercel {
namespace {

void reshaped(Site& site, Dims shape) {
  site.set(0, std::move(shape));
  site.out().values = site.fact(0).values;
}

/// Cancels before it multiplies, since a product of sums can be past the size limit where its quotient is not.
std::pair<Dim, Dim> cancelled_products(Dims top, Dims bottom) {
  std::erase_if(bottom, [&](const Dim& factor) {
    const auto found = factor == 0 ? top.end() : std::ranges::find(top, factor);
    if (found == top.end()) return false;
    top.erase(found);
    return true;
  });
  return {product(top), product(bottom)};
}

/// Whether the size is at least 1 wherever all of its symbols are.
bool is_positive_unless_empty(const Dim& size) {
  const auto filled = parse_dim(size.to_string(), [](const std::string& name) { return Dim::symbol(name, {1}); });
  return filled && is_at_least(*filled, 1) == Truth::yes;
}

/// One size of a Reshape's target, other than -1. A 0 there copies the input's size.
Dim reshape_size(Site& site, const Dim& wanted, const Dim& copied) {
  const bool never_negative = is_at_least(wanted, 0) == Truth::yes;
  if (never_negative && (wanted == copied || site.flag("allowzero"))) return wanted;

  // A size that is 0 only for an empty input is ruled out by a constraint, which keeps every later size simple.
  if (never_negative && site.can_require(wanted) && is_positive_unless_empty(wanted)) {
    site.at_least(wanted, 1, "its target shape");
    return wanted;
  }
  return never_negative ? select(when_equal(wanted, 0), copied, wanted) : Dim::unknown();  // It may be -1.
}

/// Holds the number of elements against the `known` sizes of the target, and gives the size that is left.
Dim remaining_size(Site& site, const Dims& input, const Dims& target, const Dims& known) {
  // An empty tensor fits any target that is empty too, so a factor that may be 0 hides a mismatch.
  const bool binding = std::ranges::all_of(known, [](const Dim& dim) { return dim.bounds().lowest > 0; });
  const auto [count, rest] = cancelled_products(input, known);
  if (count == rest && (binding || known.size() == target.size())) return 1;
  const std::string what = fmt::format("the elements of {} and of {}", to_string(input), to_string(target));
  if (known.size() == target.size()) {
    site.require({Constraint::Kind::equal, binding ? count : product(input), binding ? rest : product(known)}, what);
    return 1;
  }
  if (binding) return site.divide(count, rest, what);
  return std::ranges::count(target, Dim(-1)) > 0 ? floor_div(count, rest) : Dim::unknown();
}

void reshape(Site& site) {
  const Dims target = site.list(1);
  const std::optional<Dims>& input = site.fact(0).type.shape;
  Dims shape = unknown_dims(target.size());
  Dims known;
  std::vector<std::size_t> open;
  for (std::size_t axis = 0; axis < target.size(); ++axis) {
    const bool can_copy = !input || axis < input->size();
    if (target[axis].constant().value_or(0) < -1 || (target[axis] == 0 && !can_copy && !site.flag("allowzero"))) {
      refuse("its target shape, {}, is not valid for {}", to_string(target), site.fact(0).type.to_string());
    }
    const Dim copied = input && can_copy ? (*input)[axis] : Dim::unknown();
    if (target[axis] != -1) shape[axis] = reshape_size(site, target[axis], can_copy ? copied : target[axis]);
    shape[axis].is_unknown() ? open.push_back(axis) : known.push_back(shape[axis]);
  }
  if (std::ranges::count(target, Dim(-1)) > 1) refuse("its target shape, {}, has more than one -1", to_string(target));

  if (input && open.size() <= 1) {
    const Dim left = remaining_size(site, *input, target, known);
    if (!open.empty()) shape[open[0]] = left;
  }
  reshaped(site, shape);
}

void flatten(Site& site) {
  site.set(0, unknown_dims(2));
  const std::span<const Dim> dims = site.shape(0);
  const std::int64_t given = site.integer("axis", 1);
  const std::size_t axis = given == std::ssize(dims) ? dims.size() : Site::axis(given, dims.size());
  reshaped(site, {product(dims.first(axis)), product(dims.subspan(axis))});
}

void squeeze(Site& site) {
  const Dims& input = site.shape(0);
  const Dims given = site.list_or_attribute(1, "axes").value_or(Dims{});
  const auto axes = Site::axes(given, input.size());
  if (!axes) return site.set(0, unknown_dims(input.size() - std::min(given.size(), input.size())));
  Dims shape;
  for (std::size_t axis = 0; axis < input.size(); ++axis) {
    const Truth is_one = is_equal(input[axis], 1);
    if (given.empty() && is_one == Truth::unknown) {
      throw Undetermined{
          fmt::format("it has no axes, so its rank depends on whether {} is 1", input[axis].to_string())};
    }
    if (given.empty() ? is_one == Truth::no : std::ranges::count(*axes, axis) == 0) {
      shape.push_back(input[axis]);
    } else {
      site.equal(input[axis], 1, "an axis to squeeze");
    }
  }
  reshaped(site, shape);
}

void unsqueeze(Site& site) {
  const std::optional<Dims> given = site.list_or_attribute(1, "axes");
  if (!given) refuse("its axes are missing");
  Dims shape = site.shape(0);
  auto axes = Site::axes(*given, shape.size() + given->size());
  if (!axes) return site.set(0, unknown_dims(shape.size() + given->size()));
  std::ranges::sort(*axes);
  if (std::ranges::adjacent_find(*axes) != axes->end()) refuse("its axes, {}, name one twice", to_string(*given));
  for (const std::size_t axis : *axes) shape.insert(shape.begin() + static_cast<std::ptrdiff_t>(axis), 1);
  reshaped(site, shape);
}

void transpose(Site& site) {
  const Dims& input = site.shape(0);
  Index reversed(input.size());
  std::iota(reversed.rbegin(), reversed.rend(), 0);
  const Index order = site.integers("perm", reversed);
  if (!std::ranges::is_permutation(order, reversed))
    refuse("perm is {}, which does not permute {}", to_string(Dims(order.begin(), order.end())), to_string(input));
  Dims shape;
  for (const std::int64_t axis : order) shape.push_back(input[axis]);
  site.set(0, shape);
  site.set_values([&](const Index& index) {
    Index source(index.size());
    for (std::size_t axis = 0; axis < index.size(); ++axis) source[order[axis]] = index[axis];
    return site.at(0, source);
  });
}

void concat(Site& site) {
  std::vector<std::size_t> inputs(site.inputs());
  std::iota(inputs.begin(), inputs.end(), 0);
  site.set(0, concat_shape(site, inputs));
  const std::size_t axis = Site::axis(site.integer("axis"), site.shape(0).size());
  site.set_values([&](Index index) {
    for (const std::size_t input : inputs) {
      const std::optional<std::int64_t> length = site.shape(input)[axis].constant();
      if (!length) break;
      if (index[axis] < *length) return site.at(input, index);
      index[axis] -= *length;
    }
    return Number();
  });
}

Dims split_sizes(Site& site, const Dim& whole) {
  const auto parts = static_cast<std::int64_t>(site.outputs());
  if (parts == 0 || site.integer("num_outputs", parts) != parts)
    refuse("num_outputs is not its number of outputs, {}", parts);
  const std::optional<Dims> given = site.has(1) ? site.list(1, parts) : site.list_or_attribute(1, "split");
  if (given) {
    if (std::ssize(*given) != parts) refuse("it has {} outputs, and the sizes {}", parts, to_string(*given));
    for (const Dim& size : *given) site.at_least(size, 0, "its sizes");
    site.require({Constraint::Kind::equal, std::accumulate(given->begin(), given->end(), Dim(0)), whole},
                 "the sum of its sizes and the axis");
    return *given;
  }
  const Dim each = site.opset() >= 18 ? ceil_div(whole, parts) : site.divide(whole, parts, "the axis to split");
  Dims sizes(parts, each);
  if (site.opset() >= 18) sizes.back() = whole - each * (parts - 1);
  site.at_least(sizes.back(), 0, "its last part");
  return sizes;
}

void split_into_parts(Site& site) {
  Dims shape = site.shape(0);
  const std::size_t axis = Site::axis(site.integer("axis", 0), shape.size());
  Dim start = 0;
  for (std::size_t output = 0; const Dim& size : split_sizes(site, shape[axis])) {
    shape[axis] = size;
    site.set(output, shape);
    const auto element = [&](Index index) {
      index[axis] = (start + index[axis]).constant().value_or(-1);
      return site.at(0, index);
    };
    site.set_values(element, output++);
    start = start + size;
  }
}

/// Each output element is the input's at the same index, modulo its shape.
void repeat_values(Site& site) {
  if (!site.fact(0).values) return;
  site.set_values([&](const Index& index) {
    const Dims& input = site.shape(0);
    Index source(index.end() - std::ssize(input), index.end());
    for (std::size_t axis = 0; axis < source.size(); ++axis)
      source[axis] = mod(source[axis], input[axis]).constant().value_or(-1);
    return site.at(0, source);
  });
}

void expand(Site& site) {
  const Dims target = site.list(1);
  for (const Dim& size : target) site.at_least(size, 0, "its target shape");
  site.set(0, site.broadcast(site.shape(0), target));
  repeat_values(site);
}

void tile(Site& site) {
  Dims shape = site.shape(0);
  std::ranges::transform(shape, site.list(1, shape.size()), shape.begin(), std::multiplies());
  site.set(0, shape);
  repeat_values(site);
}

void pad(Site& site) {
  Dims shape = site.shape(0);
  const auto axes = Site::axes(site.has(3) ? site.list(3) : first_axes<Dims>(shape.size()), shape.size());
  if (!axes) return site.set(0, unknown_dims(shape.size()));
  const Dims pads = site.has(1) ? site.list(1, 2 * axes->size()) : site.list_or_attribute(1, "pads").value_or(Dims{});
  if (pads.size() != 2 * axes->size())
    refuse("its pads are {}, and {} axes need twice as many", to_string(pads), axes->size());
  for (std::size_t i = 0; i < axes->size(); ++i) {
    Dim& size = shape[(*axes)[i]];
    size = size + pads[i] + pads[i + axes->size()];
    site.at_least(size, 0, "its output");
  }
  site.set(0, shape);
}

void center_crop_pad(Site& site) {
  Dims shape = site.shape(0);
  const Index axes = site.integers("axes", first_axes<Index>(shape.size()));
  const Dims sizes = site.list(1, axes.size());
  for (std::size_t i = 0; i < axes.size(); ++i) shape[Site::axis(axes[i], shape.size())] = sizes[i];
  site.set(0, shape);
}

void depth_to_space(Site& site) {
  const Dims& x = site.shape(0, 4);
  const Dim block = site.positive("blocksize");
  site.set(0, {x[0], site.divide(x[1], block * block, "its channels"), x[2] * block, x[3] * block});
}

void space_to_depth(Site& site) {
  const Dims& x = site.shape(0, 4);
  const Dim block = site.positive("blocksize");
  site.set(0,
           {x[0], x[1] * block * block, site.divide(x[2], block, "its height"), site.divide(x[3], block, "its width")});
}

void pack(Site& site) {
  const ElementType word = site.element_attribute("output_type", ElementType::uint8);
  site.set_element(0, word);
  Dims shape = site.shape(0);
  Dim& length = shape[Site::axis(site.integer("axis", -1), shape.size())];
  const std::int64_t group = site.positive("group_size", 1);
  Dim bits = site.integer("bits", 0);
  if (bits == 0) {
    const Dim codes = product(Dims(std::min<std::int64_t>(group, 64), site.positive("radix")));
    bits = codes.constant() ? Dim(std::bit_width(static_cast<std::uint64_t>(*codes.constant() - 1))) : codes;
  }
  length = ceil_div(ceil_div(length, group) * bits, word == ElementType::uint8 ? 8 : 32);
  site.set(0, shape);
}

void unpack(Site& site) {
  site.set_element(0, ElementType::uint8);
  Dims shape = site.shape(0);
  shape[Site::axis(site.integer("axis", -1), shape.size())] = site.scalar(1).integer();
  site.set(0, shape);
}

constexpr Table<Rule> kLayoutRules{
    {{"Reshape"}, reshape},
    {{"Flatten"}, flatten},
    {{"Squeeze"}, squeeze},
    {{"Unsqueeze"}, unsqueeze},
    {{"Transpose"}, transpose},
    {{"Concat"}, concat},
    {{"Split"}, split_into_parts},
    {{"Expand"}, expand},
    {{"Tile"}, tile},
    {{"Pad"}, pad},
    {{"CenterCropPad"}, center_crop_pad},
    {{"DepthToSpace"}, depth_to_space},
    {{"SpaceToDepth"}, space_to_depth},
    {{"Pack"}, pack},
    {{"Unpack"}, unpack},
};

}  // namespace

Dims concat_shape(Site& site, const std::vector<std::size_t>& inputs) {
  Dims shape = site.shape(inputs.empty() ? 0 : inputs.front());
  const std::size_t axis = Site::axis(site.integer("axis"), shape.size());
  Dim length = 0;
  for (const std::size_t input : inputs) {
    const Dims& next = site.shape(input, shape.size());
    length = length + next[axis];
    for (std::size_t i = 0; i < shape.size(); ++i) {
      if (i == axis || shape[i] == next[i]) continue;
      if (!site.can_require(shape[i]) || !site.can_require(next[i])) {
        // ONNX Runtime passes over an empty input whatever its other sizes, and no constraint can rule that out here.
        const auto is_filled = [&](std::size_t each) { return product(site.shape(each)).bounds().lowest > 0; };
        if (!std::ranges::all_of(inputs, is_filled)) {
          const auto filled = std::ranges::find_if(inputs, is_filled);
          shape[i] = filled == inputs.end() ? Dim::unknown() : site.shape(*filled, shape.size())[i];
          continue;
        }
      }
      shape[i] =
          site.equal(shape[i], next[i],
                     fmt::format("axis {} of {} and {}", i, to_string(site.shape(inputs.front())), to_string(next)));
    }
  }
  shape[axis] = length;
  return shape;
}

std::span<const Rule> layout_rules() { return kLayoutRules; }

}  // namespace tercel
