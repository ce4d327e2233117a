#include <cmath>
#include <numbers>
#include <numeric>

#include "passes/opsets/changes.h"

namespace tercel::opsets {
namespace {

constexpr float kUsualEpsilon = 1e-5F;

/// Statistics along some axes, in float32 or float64 whatever the type of the input.
class Statistics {
 public:
  Statistics(const Conversion& site, Index axes)
      : site_(site), axes_(std::move(axes)), given_(site.known_element(0)), type_(working_type(given_)) {}

  ElementType type() const { return type_; }
  Expr widened(const Expr& x) const { return converted(x, given_, type_); }

  Expr mean(const Expr& x) const {
    constexpr std::int64_t kAxesAsInput = 18;
    if (site_.opset >= kAxesAsInput) return op("ReduceMean", {x, axes_});
    return op("ReduceMean", {x}, {integers_attribute("axes", axes_)});
  }

  Expr root_mean_square(const Expr& x) const {
    return op("Sqrt", {mean(x * x) + site_.number(site_.real("epsilon", kUsualEpsilon), type_)});
  }

 private:
  const Conversion& site_;
  Index axes_;
  ElementType given_;
  ElementType type_;
};

/// From the node's axis to the last.
Index trailing_axes(const Conversion& site) {
  const std::int64_t first = site.node.integer("axis", -1);
  if (first == -1) return {-1};
  Index axes(site.rank(0) - site.from_front(first));
  std::iota(axes.begin(), axes.end(), -std::ssize(axes));
  return axes;
}

}  // namespace

std::optional<Expr> write_out_cast_like(const Conversion& site) { return cast(site.input(0), site.known_element(1)); }

std::optional<Expr> write_out_celu(const Conversion& site) {
  const Expr x = site.input(0);
  const float alpha = site.real("alpha", 1);
  return op("Where", {x > 0.0F, x, (op("Exp", {x / alpha}) - 1.0F) * alpha});
}

// Negating the opposite comparison would make it true of a NaN.
std::optional<Expr> write_out_comparison(const Conversion& site) {
  const Expr a = site.input(0);
  const Expr b = site.input(1);
  const Expr strictly = site.node.op_type == "GreaterOrEqual" ? a > b : a < b;
  return op("Or", {strictly, op("Equal", {a, b})});
}

std::optional<Expr> write_out_gelu(const Conversion& site) {
  constexpr double kCubicWeight = 0.044715;
  const Expr x = site.input(0);
  const auto number = [&](double value) { return site.number(value, site.known_element(0)); };
  const Expr gate = site.node.text("approximate", "none") == "tanh"
                        ? op("Tanh", {(x + x * x * x * number(kCubicWeight)) * number(std::sqrt(2 / std::numbers::pi))})
                        : op("Erf", {x / number(std::numbers::sqrt2)});
  const Expr half = x * number(0.5);
  return half * (gate + number(1));
}

// Both forms have a list of scales that covers the channels evenly: one for each group, or one for each channel.
std::optional<Expr> write_out_group_norm(const Conversion& site) {
  const Statistics statistics(site, {2});
  const Expr groups = reshape(statistics.widened(site.input(0)), {0, site.node.integer("num_groups", 1), -1});
  const Expr centered = groups - statistics.mean(groups);
  const Expr standard = converted(centered / statistics.root_mean_square(centered), statistics.type(), site.element(0));
  const Expr scaled = reshape(standard, {0, op("Shape", {site.input(1)}), -1}) * unsqueeze(site.input(1), 1);
  const Expr shifted = scaled + unsqueeze(site.input(2), 1);
  return op("Reshape", {shifted, op("Shape", {site.input(0)})});
}

std::optional<Expr> write_out_hard_swish(const Conversion& site) {
  return site.input(0) * op("HardSigmoid", {site.input(0)}, {real_attribute("alpha", 1.0F / 6)});
}

std::optional<Expr> write_out_layer_norm(const Conversion& site) {
  const Statistics statistics(site, trailing_axes(site));
  const Expr x = statistics.widened(site.input(0));
  const Expr mean = statistics.mean(x);
  const Expr centered = x - mean;
  const Expr deviation = statistics.root_mean_square(centered);
  const auto stash = static_cast<ElementType>(site.node.integer("stash_type", 1));
  if (site.has_output(1)) site.give(1, converted(mean, statistics.type(), stash));
  if (site.has_output(2)) site.give(2, converted(op("Reciprocal", {deviation}), statistics.type(), stash));
  const Expr scaled = converted(centered / deviation, statistics.type(), site.element(0)) * site.input(1);
  return site.has_input(2) ? scaled + site.input(2) : scaled;
}

std::optional<Expr> write_out_mish(const Conversion& site) {
  return site.input(0) * op("Tanh", {op("Softplus", {site.input(0)})});
}

std::optional<Expr> write_out_rms_norm(const Conversion& site) {
  const Statistics statistics(site, trailing_axes(site));
  const Expr x = statistics.widened(site.input(0));
  return converted(x / statistics.root_mean_square(x), statistics.type(), site.known_element(1)) * site.input(1);
}

std::optional<Expr> write_out_swish(const Conversion& site) {
  const Expr x = site.input(0);
  const float alpha = site.real("alpha", 1);
  return x * sigmoid(alpha == 1 ? x : x * site.number(alpha, site.known_element(0)));
}

std::optional<Expr> write_out_trilu(const Conversion& site) {
  const Expr x = site.input(0);
  const ElementType type = site.known_element(0);
  if (type == ElementType::string || type == ElementType::complex64 || type == ElementType::complex128)
    refuse("it needs opset 14");
  const Expr rows = unsqueeze(places_along(site, x, -2), 1);
  const Expr diagonals = places_along(site, x, -1) - rows;
  const Expr edge = site.has_input(1) ? site.input(1) : site.number(0, ElementType::int64);
  const Expr is_outside = site.node.integer("upper", 1) != 0 ? diagonals < edge : diagonals > edge;
  if (type == ElementType::boolean) return op("And", {op("Not", {is_outside}), x});
  return op("Where", {is_outside, site.number(0, type), x});
}

}  // namespace tercel::opsets
