#include "cpu/layers/workspace.h"

#include <algorithm>

#include "base/error.h"

namespace tercel::cpu {

HeldMap as_map(const Tensor& channels_last) {
  const Shape& s = channels_last.shape();
  if (channels_last.type() != ElementType::float32 || s.size() != 4 || channels_last.count() == 0)
    fail(ErrorKind::model, "{}{} is not a map", to_string(channels_last.type()), to_string(s));
  return {{channels_last.elements<float>().data(), s[0], s[1], s[2], s[3], s[3]}, channels_last};
}

HeldMap Workspace::new_map(const Shape& shape, std::optional<Coding> coding) {
  const Shape channels_last{shape[0], shape[2], shape[3], shape[1]};
  if (!coding) return as_map(floats(channels_last));
  const Tensor codes = arena_.make(ElementType::uint8, channels_last);
  if (codes.count() == 0) fail(ErrorKind::model, "{} is not a map", to_string(shape));
  return {{nullptr, shape[0], shape[2], shape[3], shape[1], shape[1], codes.elements<std::uint8_t>().data(), *coding},
          codes};
}

void Workspace::for_each(Extent count, Extent scratch_size, const std::function<void(Extent, float*)>& task) {
  constexpr Extent kFloatsInLine = 16;  // Of the cache.
  const Extent pitch = round_up(scratch_size, kFloatsInLine);
  const Tensor scratch = floats({threads(), pitch});
  team_.for_each(count,
                 [&](Extent index, int member) { task(index, scratch.elements<float>().data() + member * pitch); });
}

void Workspace::for_ranges(Extent total, Extent floats_each, const std::function<void(Extent, Extent)>& task) {
  constexpr Extent kLeastFloats = 8192;  // Of a range: a few microseconds.
  constexpr Extent kRangesPerThread = 4;
  if (total == 0) return;
  const Extent least = divide_up(kLeastFloats, std::max<Extent>(floats_each, 1));
  const Extent size = threads() == 1 ? total : std::max(least, divide_up(total, threads() * kRangesPerThread));
  team_.for_each(divide_up(total, size),
                 [&](Extent index, int /*member*/) { task(index * size, std::min(size, total - index * size)); });
}

}  // namespace tercel::cpu
