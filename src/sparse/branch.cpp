#include "sparse/branch.h"

#include <algorithm>
#include <mutex>
#include <utility>

#include "cpu/layers/direct_convolution.h"
#include "cpu/layers/enlarging_convolution.h"
#include "cpu/layers/winograd_convolution.h"
#include "cpu/ops/operators.h"

namespace tercel {
namespace {

using cpu::Activation;
using cpu::Extent;

/// The value before the activation that gives this one, if nothing else reads what lies between.
std::pair<std::string, Activation> before_activation(const std::string& value, const Flow& flow) {
  const Node* node = flow.source(value);
  if (node != nullptr && node->is("Relu") && flow.uses(node->inputs[0]) == 1)
    return {node->inputs[0], {Activation::Kind::clamp, 0, HUGE_VALF}};
  for (std::size_t side = 0; node != nullptr && node->is("Mul") && side < 2; ++side) {
    const std::string& x = node->inputs[1 - side];
    const Node* gate = flow.source(node->inputs[side]);
    const bool is_silu = gate != nullptr && gate->is("Sigmoid") && gate->inputs[0] == x;
    if (is_silu && flow.uses(x) == 2 && flow.uses(node->inputs[side]) == 1) return {x, {Activation::Kind::silu}};
  }
  return {value, {}};
}

bool keeps_size_or_enlarges(const cpu::ConvolutionShape& shape) {
  const auto is_centred = [](const cpu::Slide& slide) {
    return slide.stride == 1 && slide.dilation == 1 && slide.taps == 2 * slide.before + 1 &&
           slide.after == slide.before;
  };
  const auto& [down, along] = shape.window.slides();
  if (!shape.window.is_transposed()) return shape.window.is_fixed() && is_centred(down) && is_centred(along);
  return cpu::EnlargingConvolution::suits(shape) && down.stride == along.stride &&
         shape.taps() <= cpu::DirectConvolution::kMostPhases;
}

std::optional<cpu::Filters> filters_of(const Node& node, const Flow& flow) {
  if (!node.is_one_of({"Conv", "ConvTranspose"}) || node.integer("group", 1) != 1) return std::nullopt;
  const auto is_float = [](const Constant* constant) {
    return constant != nullptr && constant->element == ElementType::float32;
  };
  const bool has_bias = node.inputs.size() > 2 && !node.inputs[2].empty();
  const Constant* weights = flow.constant(node.inputs[1]);
  const Constant* bias = has_bias ? flow.constant(node.inputs[2]) : nullptr;
  if (!is_float(weights) || weights->shape.size() != 4 || (has_bias && !is_float(bias))) return std::nullopt;
  cpu::Filters filters = cpu::Filters::of(node, weights->shape, has_bias ? cpu::tensor_of(*bias) : Tensor());
  if (!keeps_size_or_enlarges(filters)) return std::nullopt;
  filters.set_weights(cpu::tensor_of(*weights));
  return filters;
}

/// A convolution that is packed when it is first used. Most pictures need few of a head's.
template <class Method>
class OnDemand {
 public:
  const Method& of(const cpu::Filters& filters) const {
    const std::scoped_lock lock(mutex_);
    if (!packed_) packed_.emplace(cpu::best_kernels(), filters);
    return *packed_;
  }

 private:
  mutable std::mutex mutex_;
  mutable std::optional<Method> packed_;
};

}  // namespace

Pixels marked(const std::vector<std::uint8_t>& marks) {
  Pixels places;
  for (Extent place = 0; place < std::ssize(marks); ++place) {
    if (marks[place] != 0) places.push_back(place);
  }
  return places;
}

class Branch::Layer {
 public:
  explicit Layer(cpu::Filters filters) : filters_(std::move(filters)) {}

  /// What it computes for one picture: these pixels, or if that costs less, the Winograd tiles that hold them.
  struct Work {
    Shape output;
    Pixels pixels;
    std::vector<cpu::Tile> tiles;
  };

  int scale() const { return static_cast<int>(filters_.window.slides()[0].stride); }
  Shape output_for(const Shape& input) const { return filters_.output_for(input); }

  void choose_tiles(Work& work) const {
    constexpr Extent kSide = cpu::TiledConvolution::kSide;
    if (!cpu::WinogradConvolution::suits(filters_)) return;
    const Extent width = work.output[3];
    const Extent across = cpu::divide_up(width, kSide);
    std::vector<std::uint8_t> needed(cpu::divide_up(work.output[2], kSide) * across);
    for (const Extent pixel : work.pixels) needed[pixel / width / kSide * across + pixel % width / kSide] = 1;
    const Pixels tiles = marked(needed);
    if (cpu::WinogradConvolution::cost(cpu::best_kernels(), filters_, std::ssize(tiles)) >=
        cpu::DirectConvolution::cost(cpu::best_kernels(), filters_, std::ssize(work.pixels))) {
      return;
    }
    for (const Extent tile : tiles) work.tiles.push_back({0, tile / across * kSide, tile % across * kSide});
  }

  /// The input's pixels under the windows of the work's.
  Pixels inputs_under(const Work& work) const {
    if (filters_.window.is_pointwise()) return work.pixels;
    const Extent height = work.output[2] / scale();
    const Extent width = work.output[3] / scale();
    const auto& [down, along] = filters_.window.slides();
    std::vector<std::uint8_t> needed(height * width);
    for (const Extent pixel : work.pixels) {
      const Extent y = pixel / work.output[3] / scale();
      const Extent x = pixel % work.output[3] / scale();
      for (Extent row = std::max<Extent>(y - down.before, 0); row <= std::min(y + down.before, height - 1); ++row) {
        std::fill(needed.begin() + row * width + std::max<Extent>(x - along.before, 0),
                  needed.begin() + row * width + std::min(x + along.before + 1, width), 1);
      }
    }
    return marked(needed);
  }

  void run(const Work& work, const cpu::Map& in, const cpu::Map& out, cpu::Workspace& workspace) const {
    if (work.tiles.empty()) return direct_.of(filters_).run_at(work.pixels, in, out, workspace);
    winograd_.of(filters_).run_at(work.tiles, in, out, {}, workspace);
  }

 private:
  cpu::Filters filters_;
  OnDemand<cpu::DirectConvolution> direct_;
  OnDemand<cpu::WinogradConvolution> winograd_;
};

Branch Branch::ending_in(const std::string& value, const Flow& flow) {
  Branch branch(value);
  while (flow.uses(branch.input_) == 1) {
    const auto [convolved, activation] = before_activation(branch.input_, flow);
    const Node* node = flow.source(convolved);
    std::optional<cpu::Filters> filters = node == nullptr ? std::nullopt : filters_of(*node, flow);
    if (!filters) break;
    filters->activation = activation;
    branch.layers_.push_back(std::make_shared<const Layer>(*std::move(filters)));
    branch.input_ = node->inputs[0];
  }
  std::ranges::reverse(branch.layers_);
  return branch;
}

Size Branch::output_size(Size input) const {
  for (const auto& layer : layers_) {
    cpu::require(std::max(input.width, input.height) <= INT_MAX / layer->scale(), "a branch's map is too large");
    input = {input.width * layer->scale(), input.height * layer->scale()};
  }
  return input;
}

cpu::HeldMap Branch::run(const cpu::HeldMap& input, Pixels wanted, cpu::Workspace& workspace) const {
  std::vector<Layer::Work> works;
  for (const auto& layer : layers_) {
    works.push_back({layer->output_for(works.empty() ? shape_of(input) : works.back().output)});
    Tensor::byte_size(ElementType::float32, works.back().output);
  }
  for (std::size_t i = layers_.size(); i-- > 0;) {
    works[i].pixels = std::move(wanted);
    layers_[i]->choose_tiles(works[i]);
    wanted = i > 0 ? layers_[i]->inputs_under(works[i]) : Pixels();
  }

  cpu::HeldMap map = input;
  for (std::size_t i = 0; i < layers_.size(); ++i) {
    const cpu::HeldMap next = workspace.new_map(works[i].output);
    // A tile also reads pixels that nothing wants.
    if (i + 1 < works.size() && !works[i + 1].tiles.empty()) std::ranges::fill(next.memory.elements<float>(), 0);
    layers_[i]->run(works[i], map, next, workspace);
    map = next;
  }
  return map;
}

}  // namespace tercel
