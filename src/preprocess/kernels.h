#pragma once

#include <cstddef>
#include <cstdint>

// The inner loops of preprocessing, for the best instruction set that the CPU has. Each works on one row.
// A "plane" is one channel of a row. Planes follow each other `pitch` elements apart, in the pixel's own order, and
// alpha has none.

namespace tercel::kernels {

/// Planes and tap tables are padded to a multiple of this many elements, so that loops over them need no tail.
inline constexpr std::size_t kBlock = 64;

constexpr std::size_t padded(std::size_t count) { return (count + kBlock - 1) / kBlock * kBlock; }

/// Splits `count` pixels of 3 or 4 channels into three planes.
void split_planes(const std::uint8_t* pixels, int channels, std::size_t count, std::uint8_t* planes, std::size_t pitch);

/// The first half of a bilinear resize, for pixels of 3 or 4 channels. Element i of each plane blends the pixel at
/// byte `offsets[i]` with the next one, which must exist, giving the next `weights[i]` parts in 2048. The low four
/// bits are dropped. `upcoming` is a row that will be blended soon, and is fetched into the cache meanwhile.
void blend_columns(const std::uint8_t* pixels, const std::uint8_t* upcoming, int channels, const std::int32_t* offsets,
                   const std::int32_t* weights, std::int16_t* planes, std::size_t pitch);

/// The second half: blends two rows from `blend_columns`, with weights that add up to 2048. `count` is padded.
void blend_rows(const std::int16_t* upper, std::int16_t upper_weight, const std::int16_t* lower,
                std::int16_t lower_weight, std::size_t count, std::uint8_t* out);

/// out[i] = (bytes[i] - mean) / deviation, for exactly `count` elements. It divides as PyTorch does: a reciprocal would
/// change the last bit, which fp16 and quantised models magnify.
void to_floats(const std::uint8_t* bytes, std::size_t count, float mean, float deviation, float* out);

}  // namespace tercel::kernels
