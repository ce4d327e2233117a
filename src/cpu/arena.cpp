#include "cpu/arena.h"

#include <algorithm>
#include <utility>

#include "base/memory.h"
#include "cpu/extent.h"

namespace tercel::cpu {
namespace {

constexpr std::size_t kBlockAlignment = 64;

#ifdef TERCEL_SANITIZED
constexpr std::size_t kLeastCapacity = 0;  // Each tensor stands alone, so that the sanitizer sees its ends.
#else
constexpr std::size_t kLeastCapacity = 32 << 20;  // Pages that are never touched cost nothing.
#endif

}  // namespace

std::size_t Arena::take_gap(std::size_t bytes) {
  std::size_t start = 0;
  for (const auto& [other, end] : taken_) {
    if (other - start >= bytes) break;
    start = end;
  }
  taken_.emplace(start, start + bytes);
  highest_end_ = std::max(highest_end_, start + bytes);
  return start;
}

Tensor Arena::make(ElementType type, Shape shape) {
  if (kLeastCapacity == 0) return {type, std::move(shape)};
  const std::size_t bytes = round_up(std::max<std::size_t>(Tensor::byte_size(type, shape), 1), kBlockAlignment);
  // It can move only while it is empty. Until then, what does not fit comes from the heap.
  if (const std::size_t wanted = std::max(highest_end_, kLeastCapacity); taken_.empty() && wanted > capacity_) {
    memory_ = allocate_pages(wanted + wanted / 4);
    capacity_ = wanted + wanted / 4;
  }

  const std::size_t start = take_gap(bytes);
  const auto give_back = [this, start] { taken_.erase(start); };
  if (start + bytes <= capacity_) {
    return {type, std::move(shape), memory_.get() + start, std::shared_ptr<void>(nullptr, [=](void*) { give_back(); })};
  }
  const auto outside = std::make_shared<std::shared_ptr<std::uint8_t>>();
  const std::shared_ptr<void> owner(nullptr, [give_back, outside](void*) { give_back(); });
  *outside = allocate_pages(bytes);
  return {type, std::move(shape), outside->get(), owner};
}

}  // namespace tercel::cpu
