#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace tercel::tensorrt {

enum class Release : std::uint8_t { v8_6, v10, v11, rtx };

/// As `tensorrt=` spells them.
inline constexpr auto kReleaseNames = std::to_array<std::string_view>({"8.6", "10", "11", "rtx"});

inline Release release_of(int major) {
  if (major < 10) return Release::v8_6;
  return major == 10 ? Release::v10 : Release::v11;
}

}  // namespace tercel::tensorrt
