#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

// COCO's person: nose, then left and right eye, ear, shoulder, elbow, wrist, hip, knee and ankle.

namespace tercel {

inline constexpr std::size_t kPersonKeypoints = 17;

enum class BodyPart : std::uint8_t { head, arms, trunk, legs };

struct Limb {
  std::size_t from;
  std::size_t to;
  BodyPart part;
};

inline constexpr auto kLimbs = [] {
  using enum BodyPart;
  return std::to_array<Limb>({
      {0, 1, head},    {0, 2, head},   {1, 2, head},   {1, 3, head},   {2, 4, head},   {3, 5, head},   {4, 6, head},
      {5, 6, arms},    {5, 7, arms},   {6, 8, arms},   {7, 9, arms},   {8, 10, arms},  {5, 11, trunk}, {6, 12, trunk},
      {11, 12, trunk}, {11, 13, legs}, {12, 14, legs}, {13, 15, legs}, {14, 16, legs},
  });
}();

}  // namespace tercel
