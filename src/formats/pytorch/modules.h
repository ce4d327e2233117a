#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "base/words.h"
#include "formats/pytorch/part.h"

// What each class of module computes from one input. Geometry and activations come from the pickled leaves.

namespace tercel {

using ModuleRule = Expr (*)(const Part& m, const Expr& x);

struct ModuleClass {
  Words names;
  ModuleRule rule;
};

/// Nothing for someone's own code, in which a class may have a known name and compute something else.
std::optional<Package> package_of(std::string_view python_module);

/// Null if there is none.
ModuleRule find_module_rule(Package package, std::string_view class_name);

// A file for each family.
std::span<const ModuleClass> torch_modules();
std::span<const ModuleClass> torch_activations();
std::span<const ModuleClass> torch_norms();
std::span<const ModuleClass> torch_resampling();
std::span<const ModuleClass> torchvision_blocks();
std::span<const ModuleClass> convolution_blocks();
std::span<const ModuleClass> attention_blocks();
std::span<const ModuleClass> transformer_blocks();
std::span<const ModuleClass> yolov5_blocks();

// The rules that several families share.

inline Expr unchanged(const Part&, const Expr& x) { return x; }
Expr sequence(const Part& m, const Expr& x);
Expr transposed_convolution(const Part& m, const Expr& x);
Expr proto(const Part& m, const Expr& x);
/// A LayerNorm over the channels of each pixel.
Expr channel_layer_norm(const Part& m, const Expr& map);

// What they are made of.

Convolution read_convolution(const Part& conv);
bool is_batch_norm(const Part& m);
BatchNorm read_batch_norm(const Part& norm);
/// One module after the other, folded into one convolution where they are a Conv2d and a BatchNorm.
Expr convolve_and_normalize(const Part& conv, const Part& norm, const Expr& x);
Linear read_linear(const Part& linear, GraphBuilder& builder);
/// From an attribute in the order of PyTorch's `pad`.
Margins read_margins(const Part& m, std::string_view name, Fill fill, float value = 0);

/// A MultiheadAttention on tokens [batch, count, width].
Expr multihead_attention(const Part& m, const Expr& queries, const Expr& keys, const Expr& values);
/// The same among one set of tokens, whose position counts for queries and keys alone.
Expr self_attention(const Part& attention, const Expr& tokens, const Expr& position);

/// Ultralytics' MLP. It can be applied many times, and its weights are stored once.
class Perceptron {
 public:
  Perceptron(Part m, GraphBuilder& builder);

  Expr operator()(const Expr& x) const;

 private:
  Part m_;
  std::vector<Linear> layers_;
};

inline Expr join(const Exprs& maps) { return concat(maps, 1); }
inline Exprs halve(const Expr& map) { return split_evenly(map, 1, 2); }
inline Expr plus_own(const Part& step, const Expr& x) { return x + step(x); }
/// Adds the input if the module says so.
inline Expr with_shortcut(const Part& m, const Expr& x, const Expr& y) { return m.flag("add") ? x + y : y; }
/// Appends what each module makes of the one before.
Exprs chained(Exprs maps, const std::vector<Part>& modules);

}  // namespace tercel
