#include "backends/tensorrt/profile.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <ranges>

#include "base/error.h"
#include "base/text.h"
#include "graph/inference/inference.h"

namespace tercel::tensorrt {
namespace {

constexpr std::size_t kLeast = 0;
constexpr std::size_t kUsual = 1;
constexpr std::size_t kMost = 2;
constexpr std::array kCorners{&ShapeRange::least, &ShapeRange::usual, &ShapeRange::most};
constexpr std::array kCornerKeys{"min_shapes", "opt_shapes", "max_shapes"};

/// What is wanted of one open size, at each corner.
struct Wish {
  std::array<std::int64_t, 3> sizes{};
  std::array<bool, 3> is_stated{};
};

using Wishes = std::map<std::string, Wish>;  // By symbol.

std::optional<Wish> usual_wish(const Dims& shape, std::size_t axis, const EngineOptions& options) {
  constexpr std::int64_t kShortestSide = 32;
  constexpr std::int64_t kColors = 3;
  if (axis == 0 && shape.size() > 1) return Wish{{1, options.batch, options.batch}};
  if (shape.size() != 4) return std::nullopt;
  const bool has_channels_last = !shape[1].constant() && shape[3].constant().value_or(kColors + 1) <= kColors;
  if (axis == 1 && !has_channels_last) return Wish{{kColors, kColors, kColors}};
  const std::int64_t side = axis == (has_channels_last ? 1U : 2U) ? options.size.height : options.size.width;
  return Wish{{std::min(kShortestSide, side), side, 2 * side}};
}

/// The corners that are not stated give way to those that are, or follow them if nothing else is wanted.
std::optional<Wish> with_stated(std::optional<Wish> wish, const ShapeRange& stated, std::size_t axis) {
  for (const std::size_t corner : {kUsual, kMost, kLeast}) {
    const Shape& shape = stated.*kCorners[corner];
    if (shape.empty()) continue;
    if (!wish) wish = Wish{{shape[axis], shape[axis], shape[axis]}};
    wish->is_stated[corner] = true;
    for (std::size_t other = kLeast; other <= kMost; ++other) {
      std::int64_t& size = wish->sizes[other];
      if (other == corner || (!wish->is_stated[other] && (other < corner) == (size > shape[axis]))) size = shape[axis];
    }
  }
  return wish;
}

void check_stated(const std::string& input, const Dims& shape, const ShapeRange& stated) {
  for (std::size_t corner = kLeast; corner <= kMost; ++corner) {
    const Shape& sizes = stated.*kCorners[corner];
    const auto fits = [](const Dim& dim, std::int64_t size) {
      return size >= 0 && dim.constant().value_or(size) == size;
    };
    if (!sizes.empty() && !std::ranges::equal(shape, sizes, fits)) {
      fail(ErrorKind::argument, "{} gives '{}' the shape {}, but it is {}", kCornerKeys[corner], input,
           to_string(sizes), to_string(shape));
    }
  }
}

class Planner {
 public:
  Planner(const GraphModel& model, const EngineOptions& options) : inference_(infer_shapes(model)), options_(options) {
    for (const ValueInfo* input : model.graph.required_inputs()) inputs_.push_back(input->name);
    for (const auto& [name, range] : options.stated) {
      if (std::ranges::count(inputs_, name) == 0)
        fail(ErrorKind::argument, "it has no input '{}', only {}", name, fmt::join(inputs_, ", "));
    }
  }

  Profile plan() {
    Profile profile;
    for (const std::string& input : inputs_) {
      if (holds_sizes(input)) {
        profile[input] = stated_values(input);
      } else {
        add_wishes(input);
      }
    }
    for (const std::size_t corner : {kUsual, kLeast, kMost}) {
      const SymbolValues sizes = settle(corner);
      for (const std::string& input : inputs_) {
        if (!is_open(input)) continue;
        for (const Dim& dim : shape_of(input)) {
          const std::optional<std::int64_t> size = dim.evaluate(sizes);
          if (!size) ask_for(input);
          (profile[input].*kCorners[corner]).push_back(*size);
        }
      }
    }
    for (const auto& [input, range] : profile) {
      if (!range.contains(range.usual)) {
        fail(ErrorKind::argument, "the usual shape of '{}', {}, is outside its range, {}", input,
             to_string(range.usual), to_string(range));
      }
    }
    return profile;
  }

 private:
  const Dims& shape_of(const std::string& input) const {
    const std::optional<Dims>& shape = inference_.inputs.at(input).shape;
    if (!shape) fail(ErrorKind::model, "its input '{}' does not declare its rank, which TensorRT needs", input);
    return *shape;
  }

  bool is_open(const std::string& input) const {
    return !std::ranges::all_of(shape_of(input), [](const Dim& dim) { return dim.constant().has_value(); });
  }

  bool holds_sizes(const std::string& input) const {
    const ElementType type = inference_.inputs.at(input).element;
    return (type == ElementType::int32 || type == ElementType::int64) && shape_of(input).size() <= 1 &&
           !is_open(input) && options_.stated.contains(input);
  }

  ShapeRange stated_values(const std::string& input) const {
    const ShapeRange& stated = options_.stated.at(input);
    const std::int64_t count = product(shape_of(input)).constant().value_or(0);
    for (std::size_t corner = kLeast; corner <= kMost; ++corner) {
      if (const auto given = std::ssize(stated.*kCorners[corner]); given != 0 && given != count)
        fail(ErrorKind::argument, "{} gives '{}' {} values, but it holds {}", kCornerKeys[corner], input, given, count);
    }
    ShapeRange values;
    for (std::int64_t i = 0; i < count; ++i) {
      const Wish wish = with_stated(std::nullopt, stated, i).value_or(Wish());
      for (std::size_t corner = kLeast; corner <= kMost; ++corner)
        (values.*kCorners[corner]).push_back(wish.sizes[corner]);
    }
    return values;
  }

  [[noreturn]] void ask_for(const std::string& input) const {
    fail(ErrorKind::argument,
         "the range of its input '{}', {}, cannot be guessed. Export it with min_shapes, opt_shapes and max_shapes",
         input, to_string(shape_of(input)));
  }

  void add_wishes(const std::string& input) {
    const Dims& shape = shape_of(input);
    const ShapeRange stated = options_.stated.contains(input) ? options_.stated.at(input) : ShapeRange();
    check_stated(input, shape, stated);
    const std::optional<ShapeRange>& reach = options_.reach;
    const bool has_reach = reach && input == inputs_.front() && reach->most.size() == shape.size();
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
      const std::optional<std::string> symbol = shape[axis].name();
      if (!symbol) continue;
      std::optional<Wish> wish = usual_wish(shape, axis, options_);
      if (has_reach) wish = Wish{{reach->least[axis], reach->usual[axis], reach->most[axis]}};
      if (wishes_.contains(*symbol)) wish = wishes_.at(*symbol);
      wish = with_stated(wish, stated, axis);
      if (wish) wishes_[*symbol] = *wish;
    }
  }

  const Constraint* first_broken(const SymbolValues& sizes) const {
    const auto is_broken = [&](const Constraint& constraint) { return constraint.holds(sizes) == false; };
    const auto found = std::ranges::find_if(inference_.constraints, is_broken);
    return found == inference_.constraints.end() ? nullptr : &*found;
  }

  /// The sizes nearest to those wanted that the graph takes: upwards, but from the largest downwards. The usual ones
  /// come first, since they bound the others.
  SymbolValues settle(std::size_t corner) {
    constexpr std::int64_t kFarthest = 1024;  // From the usual size that was wanted.
    SymbolValues sizes;
    SymbolValues limits;
    for (const auto& [symbol, wish] : wishes_) {
      const bool is_bound = wish.is_stated[corner] || wish.sizes[kLeast] == wish.sizes[kMost];
      const std::int64_t farthest = wish.is_stated[kMost] ? wish.sizes[kMost] : wish.sizes[kUsual] + kFarthest;
      sizes[symbol] =
          corner == kMost && !is_bound ? std::max(wish.sizes[kMost], wish.sizes[kUsual]) : wish.sizes[corner];
      limits[symbol] = corner == kUsual ? farthest : wish.sizes[kUsual];
      if (is_bound) limits[symbol] = sizes[symbol];
    }
    while (const Constraint* broken = first_broken(sizes)) {
      bool has_moved = false;
      for (const std::string& symbol : broken->symbols()) {
        if (sizes[symbol] == limits[symbol]) continue;
        sizes[symbol] += sizes[symbol] < limits[symbol] ? 1 : -1;
        has_moved = true;
      }
      if (!has_moved) {
        fail(ErrorKind::argument, "the graph does not take the sizes of {}: {}", kCornerKeys[corner],
             fmt::join(summarise(inference_.constraints), "; "));
      }
    }
    for (auto& [symbol, wish] : wishes_) wish.sizes[corner] = sizes[symbol];
    return sizes;
  }

  Inference inference_;
  const EngineOptions& options_;
  std::vector<std::string> inputs_;
  Wishes wishes_;
};

}  // namespace

Profile plan_profile(const GraphModel& model, const EngineOptions& options) { return Planner(model, options).plan(); }

}  // namespace tercel::tensorrt
