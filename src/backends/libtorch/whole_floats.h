#pragma once

#include <ATen/Context.h>
#include <torch/csrc/jit/api/module.h>

#include <optional>

namespace tercel {

/// Keeps a model's float32 on a GPU from becoming TF32, which has 10 bits of each factor. The process may use torch for
/// other work, so its settings stay as they are wherever that can be done.
class WholeFloats {
 public:
  /// For a model that is to be left alone.
  WholeFloats() = default;
  /// Changes the model, which has not run yet.
  explicit WholeFloats(const torch::jit::Module& module);

  /// Held by the thread that runs the model.
  class Pass {
   public:
    explicit Pass(const WholeFloats& model);
    Pass(const Pass&) = delete;
    Pass& operator=(const Pass&) = delete;
    ~Pass();

   private:
    std::optional<at::NoTF32Guard> whole_products_;  // It holds for this thread.
    bool has_switched_;
  };

 private:
  bool is_wanted_ = false;
  bool follows_the_process_ = false;  // It has layers that only cuDNN's setting for the whole process can reach.
};

}  // namespace tercel
