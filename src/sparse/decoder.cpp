#include "sparse/decoder.h"

#include <algorithm>
#include <cmath>

namespace tercel {
namespace {

void compute(const Decoder::Step& step, std::span<const float> a, std::span<const float> b, std::span<float> out) {
  using enum Decoder::Step::Kind;
  const auto of_one = [&](auto function) { std::ranges::transform(a, out.begin(), function); };
  const auto of_two = [&](auto function) { std::ranges::transform(a, b, out.begin(), function); };
  switch (step.kind) {
    case add: return of_two(std::plus());
    case subtract: return of_two(std::minus());
    case multiply: return of_two(std::multiplies());
    case divide: return of_two(std::divides());
    case maximum: return of_two([](float x, float y) { return std::max(x, y); });
    case exp: return of_one([](float x) { return std::exp(x); });
    case sigmoid: return of_one([](float x) { return 1 / (1 + std::exp(-x)); });
    case sine: return of_one([](float x) { return std::sin(x); });
    case cosine: return of_one([](float x) { return std::cos(x); });
    default: std::ranges::fill(out, step.value);
  }
}

}  // namespace

Tensor Decoder::run(std::size_t anchors, const ReadSource& read) const {
  constexpr std::size_t kTogether = 32;  // Anchors that share the cost of choosing each step.
  Tensor output(ElementType::float32, {std::ssize(rows), static_cast<std::int64_t>(anchors)});
  std::vector<float> results(anchors == 0 ? 0 : steps.size() * kTogether);
  for (std::size_t first = 0; first < anchors; first += kTogether) {
    const auto result = [&](std::size_t slot) {
      return std::span(results).subspan(slot * kTogether, std::min(kTogether, anchors - first));
    };
    for (std::size_t i = 0; i < steps.size(); ++i) {
      if (steps[i].kind == Step::Kind::source) {
        read(steps[i].a, first, result(i));
      } else {
        compute(steps[i], result(steps[i].a), result(steps[i].b), result(i));
      }
    }
    for (std::size_t row = 0; row < rows.size(); ++row)
      std::ranges::copy(result(rows[row]), output.elements<float>().data() + row * anchors + first);
  }
  return output;
}

}  // namespace tercel
