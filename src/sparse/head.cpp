#include "sparse/head.h"

#include <algorithm>
#include <cmath>

#include "base/error.h"

namespace tercel {
namespace {

using cpu::Extent;
using Part = SparseHead::Part;

Size size_of(const cpu::Map& map) { return {static_cast<int>(map.width), static_cast<int>(map.height)}; }

cpu::HeldMap map_of(const Tensor& batch, std::int64_t picture) {
  const Tensor item = batch[picture].to_float32();
  Shape shape = item.shape();
  shape.insert(shape.begin(), 1);
  return cpu::as_map(item.reshaped(shape));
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
  return marked(covered);
}

/// Those that have a channel above the threshold.
Pixels pixels_above(const cpu::Map& map, float threshold) {
  Pixels pixels;
  for (Extent pixel = 0; pixel < map.pixels(); ++pixel) {
    int count = 0;  // Counting has no early exit, and so is done in vectors.
    for (const float value : std::span(map.at(pixel), map.channels)) count += value > threshold ? 1 : 0;
    if (count > 0) pixels.push_back(pixel);
  }
  return pixels;
}

/// Copies these pixels into planes, a run of neighbours at a time.
void to_planes(const cpu::Map& map, const Pixels& pixels, const Tensor& planes) {
  if (map.channels != planes.shape().front()) fail(ErrorKind::model, "its prototypes have {} channels", map.channels);
  for (auto run = pixels.begin(); run != pixels.end();) {
    const auto last = std::adjacent_find(run, pixels.end(), [](Extent a, Extent b) { return b != a + 1; });
    const auto end = last == pixels.end() ? last : last + 1;
    cpu::best_kernels().transpose({map.at(*run), map.pitch}, {planes.elements<float>().data() + *run, map.pixels()},
                                  end - run, map.channels);
    run = end;
  }
}

struct Chosen {
  std::size_t level;
  Extent pixel;        ///< Of its level.
  std::size_t anchor;  ///< Among all.
};

}  // namespace

HeadValues SparseHead::finish(std::span<const Tensor> trunk, std::int64_t picture, float conf, cpu::Arena& arena,
                              int threads) const {
  HeadValues result;
  std::vector<Pixels> passing;
  std::vector<Size> sizes;
  std::vector<Chosen> chosen;
  for (const Level& level : levels) {
    const cpu::HeldMap logits = map_of(trunk[level.scores], picture);
    if (std::cmp_greater(level.first_channel + classes, logits.channels))
      fail(ErrorKind::model, "a map lacks some classes");
    sizes.push_back(size_of(logits));
    passing.push_back(pixels_above(logits.part(level.first_channel, classes), least_logit(conf)));
    for (const Extent pixel : passing.back()) chosen.push_back({passing.size() - 1, pixel, result.anchors + pixel});
    result.anchors += logits.pixels();
  }

  std::vector<cpu::HeldMap> values(parts.size());
  cpu::Workspace workspace(arena, chosen.empty() ? 1 : threads);
  for (std::size_t i = 0; i < parts.size() && i != prototypes; ++i) {
    const Part& part = parts[i];
    const cpu::HeldMap input = map_of(trunk[part.input], picture);
    if (part.branch.output_size(size_of(input)) != sizes[part.level])
      fail(ErrorKind::model, "the maps of one level differ in size");
    if (!passing[part.level].empty()) values[i] = part.branch.run(input, passing[part.level], workspace);
  }

  result.main = decoder.run(chosen.size(), [&](std::size_t index, std::size_t first, std::span<float> out) {
    const Source& source = sources[index];
    const std::span<const Chosen> anchors = std::span(chosen).subspan(first, out.size());
    if (!source.levels.empty()) {
      std::ranges::transform(anchors, out.begin(), [&](const Chosen& each) {
        const auto [part, channel] = source.levels[each.level];
        if (std::cmp_greater_equal(channel, values[part].channels)) fail(ErrorKind::model, "a map lacks a channel");
        return values[part].at(each.pixel)[channel];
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
  const cpu::HeldMap input = map_of(trunk[parts[*prototypes].input], picture);
  const Branch& branch = parts[*prototypes].branch;
  const Size size = branch.output_size(size_of(input));
  result.prototypes = Tensor(ElementType::float32, {static_cast<Extent>(prototype_channels), size.height, size.width});
  result.fill_prototypes = [&branch, &arena, threads, input, size,
                            out = result.prototypes](std::span<const Rect> regions) {
    const Pixels pixels = pixels_in(regions, size);
    cpu::Workspace own(arena, threads);
    to_planes(branch.run(input, pixels, own), pixels, out);
  };
  return result;
}

}  // namespace tercel
