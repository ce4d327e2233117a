// What decides on TF32 for a GPU can be read on a CPU: the arguments of a model's convolutions, and torch's settings.

#include <ATen/ops/ones.h>
#include <gtest/gtest.h>

#include "backends/libtorch/whole_floats.h"

namespace tercel::test {
namespace {

/// Its convolution is in a method of its own, as each layer's is in a real file.
torch::jit::Module model_with(const std::string& convolution) {
  torch::jit::Module module("model");
  module.define("def layer(self, x):\n  return " + convolution + "\ndef forward(self, x):\n  return self.layer(x)\n");
  return module;
}

bool cudnn_may_use_tf32() { return at::globalContext().allowTF32CuDNN(at::Float32Op::CONV); }

TEST(WholeFloats, ATraceLosesItsLeaveToUseTf32AndTheProcessKeepsItsOwn) {
  torch::jit::Module module =
      model_with("torch._convolution(x, x, None, [1, 1], [0, 0], [1, 1], False, [0, 0], 1, False, False, True, True)");
  const WholeFloats whole(module);
  const WholeFloats::Pass pass(whole);
  std::vector<bool> allowed;
  for (const torch::jit::Node* node : module.get_method("forward").graph()->nodes()) {
    if (node->kind() == c10::aten::_convolution) allowed.push_back(torch::jit::toIValue(node->input(12))->toBool());
  }
  EXPECT_EQ(allowed, std::vector{false});
  EXPECT_TRUE(cudnn_may_use_tf32());
  EXPECT_TRUE(at::NoTF32Guard::should_disable_tf32());
  EXPECT_EQ(module.forward({at::ones({1, 1, 2, 2})}).toTensor().item<float>(), 4);
}

TEST(WholeFloats, AScriptSwitchesCudnnOnlyWhileItRuns) {
  const WholeFloats whole(model_with("torch.conv2d(x, x)"));
  EXPECT_TRUE(cudnn_may_use_tf32());
  std::optional<WholeFloats::Pass> first(whole);
  std::optional<WholeFloats::Pass> second(whole);
  first.reset();
  EXPECT_FALSE(cudnn_may_use_tf32());
  second.reset();
  EXPECT_TRUE(at::globalContext().allowTF32CuDNN());
}

}  // namespace
}  // namespace tercel::test
