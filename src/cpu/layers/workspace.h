#pragma once

#include <optional>
#include "cpu/arena.h"
#include "cpu/kernels/kernels.h"
#include "cpu/team.h"

namespace tercel::cpu {

/// A map, and what keeps its memory.
struct HeldMap : Map {
  Tensor memory;
};

/// Its sizes and strides in ONNX's order: pictures, channels, height and width.
inline Shape shape_of(const Map& map) { return {map.pictures, map.channels, map.height, map.width}; }
inline std::vector<Extent> strides_of(const Map& map) {
  return {map.height * map.width * map.pitch, 1, map.width * map.pitch, map.pitch};
}

/// A float32 tensor [pictures, height, width, channels] as a map. Throws if it is none, or is empty.
HeldMap as_map(const Tensor& channels_last);

/// What layers run with: threads and memory.
class Workspace {
 public:
  Workspace(Arena& arena, int threads) : arena_(arena), team_(threads) {}

  Arena& arena() { return arena_; }
  int threads() const { return team_.size(); }
  Tensor floats(Shape shape) { return arena_.make(ElementType::float32, std::move(shape)); }
  /// `shape` is in ONNX's order.
  HeldMap new_map(const Shape& shape, std::optional<Coding> coding = {});

  /// Calls `task(index, scratch)` for each index under `count`. Each thread has its own scratch, of that many floats.
  void for_each(Extent count, Extent scratch_size, const std::function<void(Extent, float*)>& task);

  /// Calls `task(first, count)` for ranges that together make up `total`. An item moves about `floats_each` floats, and
  /// a little work stays on the calling thread.
  void for_ranges(Extent total, Extent floats_each, const std::function<void(Extent, Extent)>& task);

  /// Operations on floats so far, as the direct method counts them. Layers add to it, for profiles.
  double operations = 0;
  /// Of all loops in the current run, so that loops inside loops cannot multiply their limit.
  std::size_t loop_iterations = 0;

 private:
  Arena& arena_;
  Team team_;
};

}  // namespace tercel::cpu
