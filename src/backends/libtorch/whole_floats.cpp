#include "backends/libtorch/whole_floats.h"

#include <torch/csrc/jit/passes/inliner.h>

#include <array>
#include <mutex>

#include "base/text.h"

namespace tercel {
namespace {

/// A trace records whether each convolution may use TF32, and that wins over any setting. This takes it back, and gives
/// whether layers are left that ask the process, as the convolutions of a script and recurrent layers do.
bool forbid_tf32(torch::jit::Block& block) {
  constexpr std::size_t kAllowTf32 = 12;  // Its place among the arguments of aten::_convolution.
  bool asks = false;
  for (torch::jit::Node* node : block.nodes()) {
    for (torch::jit::Block* inner : node->blocks()) asks = forbid_tf32(*inner) || asks;
    const std::string_view name = node->kind().toUnqualString();
    if (name == "_convolution" && node->inputs().size() > kAllowTf32) {
      const torch::jit::WithInsertPoint before(node);
      node->replaceInput(kAllowTf32, block.owningGraph()->insertConstant(false));
    } else if (name.find("conv") != std::string_view::npos ||
               is_one_of(name, {"gru", "lstm", "rnn_relu", "rnn_tanh", "CallMethod"})) {
      asks = true;
    }
  }
  return asks;
}

/// cuDNN's setting is off while any pass needs that, and then goes back to what the process had.
class CudnnSwitch {
 public:
  void hold() {
    const std::scoped_lock lock(mutex_);
    if (holders_++ > 0) return;
    for (auto& [layers, precision] : saved_) {
      precision = at::globalContext().rawFloat32Precision(at::Float32Backend::CUDA, layers);
      at::globalContext().setFloat32Precision(at::Float32Backend::CUDA, layers, at::Float32Precision::IEEE);
    }
  }

  void release() {
    const std::scoped_lock lock(mutex_);
    if (--holders_ > 0) return;
    for (const auto& [layers, precision] : saved_)
      at::globalContext().setFloat32Precision(at::Float32Backend::CUDA, layers, precision);
  }

 private:
  struct Setting {
    at::Float32Op layers;
    at::Float32Precision precision;
  };

  std::mutex mutex_;
  int holders_ = 0;
  std::array<Setting, 2> saved_{{{at::Float32Op::CONV}, {at::Float32Op::RNN}}};
};

CudnnSwitch cudnn_switch;

}  // namespace

WholeFloats::WholeFloats(const torch::jit::Module& module) : is_wanted_(true) {
  const std::shared_ptr<torch::jit::Graph> graph = module.get_method("forward").graph();
  torch::jit::Inline(*graph);
  follows_the_process_ = forbid_tf32(*graph->block());
}

WholeFloats::Pass::Pass(const WholeFloats& model) : has_switched_(model.follows_the_process_) {
  if (model.is_wanted_) whole_products_.emplace();
  if (has_switched_) cudnn_switch.hold();
}

WholeFloats::Pass::~Pass() {
  if (has_switched_) cudnn_switch.release();
}

}  // namespace tercel
