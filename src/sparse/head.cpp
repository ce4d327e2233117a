#include "sparse/head.h"

#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "tasks/kernels.h"

namespace tercel {
namespace {

using Part = SparseHead::Part;

Size size_of_map(const Tensor& map) { return {static_cast<int>(map.shape()[2]), static_cast<int>(map.shape()[1])}; }

Tensor map_of(const Tensor& batch, std::int64_t picture) {
  if (batch.rank() != 4 || batch.count() == 0)
    fail(ErrorKind::model, "a map has the shape {}", to_string(batch.shape()));
  return batch[picture].to_float32();
}

/// Comparing logits spares a sigmoid for every class of every anchor. The margin leaves the exact test to the scores.
float least_logit(float conf) {
  constexpr double kHighest = 0.9999;  // Above it, a float's rounding is wider than the margin.
  constexpr double kMargin = 0.01;
  const double score = std::min<double>(conf, kHighest);
  return static_cast<float>(std::log(score / (1 - score)) - kMargin);
}

Pixels pixels_in(std::span<const Rect> regions, Size size) {
  std::vector<std::uint8_t> covered(static_cast<std::size_t>(size.width) * size.height);
  for (const Rect& region : regions) {
    for (int y = region.y; y < region.bottom(); ++y)
      std::fill_n(covered.begin() + std::ptrdiff_t{y} * size.width + region.x, region.width, 1);
  }
  Pixels pixels;
  for (std::uint32_t pixel = 0; pixel < covered.size(); ++pixel) {
    if (covered[pixel] != 0) pixels.push_back(pixel);
  }
  return pixels;
}

bool goes_dense(const Branch::Plan& plan, const SparseHead::DenseRoute& dense) {
  return dense.run && plan.share > dense.from_share;
}

PixelValues values_at(const SparseHead& head, std::size_t part, const Tensor& input, const Pixels& pixels,
                      const SparseHead::DenseRoute& dense) {
  const Branch& branch = head.parts[part].branch;
  const Branch::Plan plan = branch.plan(size_of_map(input), pixels);
  if (!goes_dense(plan, dense)) return branch.run(input, plan);
  PixelValues values;
  dense.run(part, input, [&](const Tensor& map) { values = gather_pixels(map, pixels); });
  return values;
}

void fill_prototypes(const SparseHead& head, const Tensor& input, std::span<const Rect> regions,
                     const SparseHead::DenseRoute& dense, const Tensor& out) {
  constexpr std::size_t kTogether = 64;
  const Branch& branch = head.parts[*head.prototypes].branch;
  const Branch::Plan plan = branch.plan(size_of_map(input), pixels_in(regions, size_of_map(out)));
  const std::span<float> planes = out.elements<float>();
  if (goes_dense(plan, dense)) {
    dense.run(*head.prototypes, input, [&](const Tensor& map) {
      std::ranges::copy(map.reshaped(out.shape()).elements<const float>(), planes.begin());
    });
    return;
  }
  const Pixels& pixels = plan.pixels.back();
  const PixelValues values = branch.run(input, plan);
  const std::size_t plane = planes.size() / head.prototype_channels;
  for (std::size_t first = 0; first < pixels.size(); first += kTogether) {
    for (std::size_t channel = 0; channel < head.prototype_channels; ++channel) {
      for (std::size_t i = first; i < std::min(first + kTogether, pixels.size()); ++i)
        planes[channel * plane + pixels[i]] = values.at(i, channel);
    }
  }
}

struct Chosen {
  std::size_t level;
  std::size_t index;   ///< Among those of its level.
  std::size_t anchor;  ///< Among all.
};

}  // namespace

HeadValues SparseHead::finish(std::span<const Tensor> trunk, std::int64_t picture, float conf,
                              const DenseRoute& dense) const {
  HeadValues result;
  std::vector<Pixels> passing;
  std::vector<Size> sizes;
  std::vector<Chosen> chosen;
  for (const Level& level : levels) {
    const Tensor logits = map_of(trunk[level.scores], picture);
    const std::size_t pixels = logits.count() / logits.shape()[0];
    sizes.push_back(size_of_map(logits));
    passing.push_back(kernels::columns_above(logits.elements<const float>().data() + level.first_channel * pixels,
                                             classes, pixels, least_logit(conf)));
    for (std::size_t i = 0; i < passing.back().size(); ++i)
      chosen.push_back({passing.size() - 1, i, result.anchors + passing.back()[i]});
    result.anchors += pixels;
  }

  std::vector<PixelValues> values(parts.size());
  for (std::size_t i = 0; i < parts.size() && i != prototypes; ++i) {
    const Part& part = parts[i];
    const Tensor input = map_of(trunk[part.input], picture);
    if (part.branch.output_size(size_of_map(input)) != sizes[part.level])
      fail(ErrorKind::model, "the maps of one level differ in size");
    if (!passing[part.level].empty()) values[i] = values_at(*this, i, input, passing[part.level], dense);
  }

  result.main = decoder.run(chosen.size(), [&](std::size_t index, std::size_t first, std::span<float> out) {
    const Source& source = sources[index];
    const std::span<const Chosen> anchors = std::span(chosen).subspan(first, out.size());
    if (!source.levels.empty()) {
      std::ranges::transform(anchors, out.begin(), [&](const Chosen& each) {
        return values[source.levels[each.level].part].at(each.index, source.levels[each.level].index);
      });
      return;
    }
    const std::span<const float> table = trunk[source.table].elements<const float>();
    const std::size_t length = source.varies ? result.anchors : 1;
    if (table.size() < (source.outer + 1) * length * source.inner_count)
      fail(ErrorKind::model, "a table is shorter than its anchors");
    std::ranges::transform(anchors, out.begin(), [&](const Chosen& each) {
      return table[(source.outer * length + each.anchor % length) * source.inner_count + source.inner];
    });
  });

  if (!prototypes) return result;
  const Tensor input = map_of(trunk[parts[*prototypes].input], picture);
  const Branch& branch = parts[*prototypes].branch;
  const Size size = branch.output_size(size_of_map(input));
  result.prototypes = branch.empty() ? input
                                     : Tensor(ElementType::float32,
                                              {static_cast<std::int64_t>(prototype_channels), size.height, size.width});
  if (!branch.empty()) {
    result.fill_prototypes = [this, input, &dense, out = result.prototypes](std::span<const Rect> regions) {
      fill_prototypes(*this, input, regions, dense, out);
    };
  }
  return result;
}

}  // namespace tercel
