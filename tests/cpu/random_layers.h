#pragma once

#include <gmock/gmock.h>

#include <cmath>
#include <cstring>
#include <random>

#include "cpu/layers/workspace.h"
#include "cpu/ops/operators.h"
#include "graph/builder.h"

// What the tests of layers share: plain operators, guarded maps, and seeded random cases.

namespace tercel::cpu {

inline constexpr int kSeeds = 40;
inline constexpr float kGuard = -12345;

inline Tensor plain(const Node& node, const Tensors& inputs) {
  return find_operator(node)->evaluate({node, 20, inputs}).front();
}

inline Tensor plain(const char* op_type, const Tensors& inputs, std::vector<Attribute> attributes = {}) {
  return plain(Node{op_type, {}, {}, std::move(attributes)}, inputs);
}

inline Tensor plain(Activation activation, const Tensor& x) {
  using Kind = Activation::Kind;
  const auto gate = [&] {
    return plain("HardSigmoid", {x}, {real_attribute("alpha", activation.a), real_attribute("beta", activation.b)});
  };
  switch (activation.kind) {
    case Kind::none: return x;
    case Kind::clamp: return plain("Clip", {x, Tensor::of({}, {&activation.a, 1}), Tensor::of({}, {&activation.b, 1})});
    case Kind::leaky: return plain("LeakyRelu", {x}, {real_attribute("alpha", activation.a)});
    case Kind::sigmoid: return plain("Sigmoid", {x});
    case Kind::silu: return plain("Swish", {x});
    case Kind::hard_sigmoid: return gate();
    case Kind::hard_swish: return plain("Mul", {x, gate()});
    case Kind::tanh: return plain("Tanh", {x});
    case Kind::mish: return plain("Mish", {x});
    default: return plain("Gelu", {x});
  }
}

inline Tensor plain(Coding coding, const Tensor& x) {
  const Tensor step = Tensor::of({}, {&coding.step, 1});
  const Tensor zero(ElementType::uint8, {}, &coding.zero);
  return plain("DequantizeLinear", {plain("QuantizeLinear", {x, step, zero}), step, zero});
}

inline void expect_close(const Tensor& actual, const Tensor& expected, float tolerance) {
  ASSERT_EQ(actual.shape(), expected.shape());
  for (std::size_t i = 0; i < actual.count(); ++i) {
    const float wanted = expected.elements<float>()[i];
    ASSERT_NEAR(actual.elements<float>()[i], wanted, tolerance * std::max(1.0F, std::abs(wanted))) << "element " << i;
  }
}

/// A map among guards: other channels on both sides of each pixel's, and a pixel before and after.
class GuardedMap : public Map {
 public:
  explicit GuardedMap(const Shape& s) : memory_((s[0] * s[2] * s[3] + 2) * (s[1] + 5), kGuard) {
    static_cast<Map&>(*this) = {memory_.data() + s[1] + 5 + 2, s[0], s[2], s[3], s[1], s[1] + 5};
  }

  explicit GuardedMap(const Tensor& planes) : GuardedMap(planes.shape()) {
    for (Extent i = 0; const float value : planes.elements<float>()) element(i++) = value;
  }

  /// It fails the test if a guard has changed.
  Tensor planes() const {
    Tensor result(ElementType::float32, shape_of(*this));
    for (Extent i = 0; float& value : result.elements<float>()) value = element(i++);
    EXPECT_EQ(std::ranges::count(memory_, kGuard) - std::ranges::count(result.elements<float>(), kGuard),
              memory_.size() - result.count());
    return result;
  }

 private:
  float& element(Extent index) const {
    const Extent plane = index / (height * width);
    return at(plane / channels * height * width + index % (height * width))[plane % channels];
  }

  std::vector<float> memory_;
};

template <class Parameter>
class RandomLayers : public testing::TestWithParam<Parameter> {
 protected:
  /// Runs `test` for each seed. What it gives must be near what it expects, and the same bits on 1 and 3 threads.
  void for_each_seed(float tolerance, const std::function<std::pair<Tensor, Tensor>(Workspace&)>& test) {
    for (int seed = 0; seed < kSeeds && !this->HasFailure(); ++seed) {
      SCOPED_TRACE(testing::Message() << "seed " << seed);
      Tensors results;
      for (const int threads : {1, 3}) {
        random_.seed(seed);
        Workspace workspace(arena_, threads);
        const auto [actual, expected] = test(workspace);
        expect_close(actual, expected, tolerance);
        results.push_back(copy_of(actual));
      }
      EXPECT_EQ(std::memcmp(results[0].data(), results[1].data(), results[0].byte_size()), 0);
    }
  }

  std::mt19937& random() { return random_; }
  Extent between(Extent low, Extent high) { return std::uniform_int_distribution(low, high)(random_); }
  /// Mostly few, and sometimes more than a panel.
  Extent channels() { return between(0, 3) == 0 ? between(60, 85) : between(1, 34); }

  Tensor noise(const Shape& shape, float deviation = 1) {
    Tensor tensor(ElementType::float32, shape);
    std::normal_distribution<float> normal(0, deviation);
    for (float& value : tensor.elements<float>()) value = normal(random_);
    return tensor;
  }

  Activation activation() { return {static_cast<Activation::Kind>(between(0, 9)), 0.2F, 0.6F}; }

  std::vector<Attribute> window(Extent stride, Extent dilation, Extent most_padding) {
    const auto pad = [&] { return between(0, most_padding); };
    return {integers_attribute("strides", {stride, stride}), integers_attribute("dilations", {dilation, dilation}),
            integers_attribute("pads", {pad(), pad(), pad(), pad()})};
  }

 private:
  Arena arena_;
  std::mt19937 random_{0};  // NOLINT: seeded on purpose.
};

}  // namespace tercel::cpu
