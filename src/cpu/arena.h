#pragma once

#include <cstddef>
#include <map>
#include <memory>

#include "base/tensor.h"

namespace tercel::cpu {

/// The memory of one inference. Each tensor takes the lowest gap that fits, so those whose lifetimes do not overlap
/// share memory, and that stays in the cache. It belongs to one thread at a time, and must outlive its tensors.
class Arena {
 public:
  Arena() = default;
  Arena(const Arena&) = delete;
  Arena& operator=(const Arena&) = delete;
  ~Arena() = default;

  /// The elements start undefined. The last copy of the tensor gives them back.
  Tensor make(ElementType type, Shape shape);

 private:
  std::size_t take_gap(std::size_t bytes);

  std::map<std::size_t, std::size_t> taken_;  // The end of each block, by its start.
  std::size_t highest_end_ = 0;
  std::size_t capacity_ = 0;
  std::shared_ptr<std::uint8_t> memory_;
};

}  // namespace tercel::cpu
