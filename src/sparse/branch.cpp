#include "sparse/branch.h"

#include <algorithm>
#include <mutex>
#include <utility>

#include "cpu/layers/direct_convolution.h"
#include "cpu/layers/enlarging_convolution.h"
#include "cpu/layers/narrow_convolution.h"
#include "cpu/layers/winograd_convolution.h"
#include "cpu/plan/weights.h"

namespace tercel {
namespace {

using cpu::Extent;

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

bool suits_a_branch(const cpu::Operation& layer) {
  return layer.is("Convolution") && layer.input(1).empty() && layer.input(2).empty() && layer.filters.groups == 1 &&
         keeps_size_or_enlarges(layer.filters);
}

/// A convolution that is packed when it is first used. Most pictures need few of a head's.
template <class Method>
class OnDemand {
 public:
  const Method& of(const auto&... arguments) const {
    const std::scoped_lock lock(mutex_);
    if (!packed_) packed_.emplace(cpu::best_kernels(), arguments...);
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
  Layer(cpu::Filters filters, std::optional<cpu::Coding> coding) : filters_(std::move(filters)), coding_(coding) {}

  /// What it computes for one picture: these pixels, or if that costs less, the Winograd tiles that hold them.
  struct Work {
    Shape output;
    Pixels pixels;
    std::vector<cpu::Tile> tiles;
  };

  int scale() const { return static_cast<int>(filters_.window.slides()[0].stride); }
  Shape output_for(const Shape& input) const { return filters_.output_for(input); }
  bool takes_codes() const { return filters_.quantised.has_value(); }
  /// Of its output, if that is codes.
  const std::optional<cpu::Coding>& coding() const { return coding_; }

  void choose_tiles(Work& work) const {
    constexpr Extent kSide = cpu::TiledConvolution::kSide;
    if (takes_codes() || !cpu::WinogradConvolution::suits(filters_)) return;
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
    if (takes_codes()) {
      const cpu::DotKernels& dots = *cpu::best_dot_kernels(/*takes_codes=*/true, /*may_use_tiles=*/false);
      return narrow_.of(dots, filters_).run_at(work.pixels, in, out, workspace);
    }
    if (work.tiles.empty()) return direct_.of(filters_).run_at(work.pixels, in, out, workspace);
    winograd_.of(filters_).run_at(work.tiles, in, out, {}, workspace);
  }

 private:
  cpu::Filters filters_;
  std::optional<cpu::Coding> coding_;
  OnDemand<cpu::NarrowConvolution> narrow_;
  OnDemand<cpu::DirectConvolution> direct_;
  OnDemand<cpu::WinogradConvolution> winograd_;
};

Branch Branch::ending_in(const std::string& value, const Flow& flow, const cpu::Draft& draft) {
  Branch branch(value);
  while (flow.uses(branch.input_) == 1) {
    const cpu::Operation* layer = draft.source(branch.input_);
    if (layer == nullptr || !suits_a_branch(*layer)) break;
    if (layer->coding && (branch.empty() || !branch.layers_.back()->takes_codes())) break;
    branch.layers_.push_back(std::make_shared<const Layer>(filters_of(draft, *layer), layer->coding));
    branch.input_ = layer->input(0);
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
    const cpu::HeldMap next = workspace.new_map(works[i].output, layers_[i]->coding());
    // A tile also reads pixels that nothing wants.
    if (i + 1 < works.size() && !works[i + 1].tiles.empty()) std::ranges::fill(next.memory.elements<float>(), 0);
    layers_[i]->run(works[i], map, next, workspace);
    map = next;
  }
  return map;
}

}  // namespace tercel
