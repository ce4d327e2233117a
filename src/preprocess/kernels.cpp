#include "preprocess/kernels.h"

#include <bit>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "preprocess/kernels.cpp"
#include <hwy/cache_control.h>
#include <hwy/foreach_target.h>  // Includes this file once for each instruction set.
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace tercel::kernels::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

void split_planes(const std::uint8_t* pixels, int channels, std::size_t count, std::uint8_t* planes,
                  std::size_t pitch) {
  const hn::ScalableTag<std::uint8_t> d;
  std::size_t i = 0;
  for (; i + hn::Lanes(d) <= count; i += hn::Lanes(d)) {
    auto first = hn::Zero(d);
    auto second = first;
    auto third = first;
    auto alpha = first;
    if (channels == 3) {
      hn::LoadInterleaved3(d, pixels + i * 3, first, second, third);
    } else {
      hn::LoadInterleaved4(d, pixels + i * 4, first, second, third, alpha);
    }
    hn::StoreU(first, d, planes + i);
    hn::StoreU(second, d, planes + pitch + i);
    hn::StoreU(third, d, planes + 2 * pitch + i);
  }
  for (; i < count; ++i) {
    for (std::size_t c = 0; c < 3; ++c) planes[c * pitch + i] = pixels[i * channels + c];
  }
}

void blend_columns(const std::uint8_t* pixels, const std::uint8_t* upcoming, int channels, const std::int32_t* offsets,
                   const std::int32_t* weights, std::int16_t* planes, std::size_t pitch) {
  static_assert(std::endian::native == std::endian::little);
  const hn::CappedTag<std::int32_t, kBlock> d;
  const hn::Rebind<std::int16_t, decltype(d)> narrow;
  constexpr std::int32_t kCacheLine = 64;
  const auto low_byte = hn::Set(d, 0xFF);
  // A pixel is fetched as four bytes. The next one's four start a byte early, so that they never pass the row's end.
  const auto* left_words = reinterpret_cast<const std::int32_t*>(pixels);
  const auto* right_words = reinterpret_cast<const std::int32_t*>(pixels + channels - 1);

  for (std::size_t i = 0; i < pitch; i += hn::Lanes(d)) {
    for (std::int32_t byte = offsets[i]; byte <= offsets[i + hn::Lanes(d) - 1]; byte += kCacheLine)
      hwy::Prefetch(upcoming + byte);
    const auto offset = hn::LoadU(d, offsets + i);
    const auto weight = hn::LoadU(d, weights + i);
    auto left = hn::GatherOffset(d, left_words, offset);
    auto right = hn::GatherOffset(d, right_words, offset);
    for (std::size_t c = 0; c < 3; ++c) {
      right = hn::ShiftRight<8>(right);
      const auto from = hn::And(left, low_byte);
      const auto blend = hn::Add(hn::ShiftLeft<11>(from), hn::Mul(hn::Sub(hn::And(right, low_byte), from), weight));
      hn::StoreU(hn::DemoteTo(narrow, hn::ShiftRight<4>(blend)), narrow, planes + c * pitch + i);
      left = hn::ShiftRight<8>(left);
    }
  }
}

void blend_rows(const std::int16_t* upper, std::int16_t upper_weight, const std::int16_t* lower,
                std::int16_t lower_weight, std::size_t count, std::uint8_t* out) {
  const hn::CappedTag<std::int16_t, kBlock> d;
  const hn::Rebind<std::uint8_t, decltype(d)> bytes;
  for (std::size_t i = 0; i < count; i += hn::Lanes(d)) {
    const auto quarters = hn::Add(hn::MulHigh(hn::LoadU(d, upper + i), hn::Set(d, upper_weight)),
                                  hn::MulHigh(hn::LoadU(d, lower + i), hn::Set(d, lower_weight)));
    hn::StoreU(hn::DemoteTo(bytes, hn::ShiftRight<2>(hn::Add(quarters, hn::Set(d, 2)))), bytes, out + i);
  }
}

void to_floats(const std::uint8_t* bytes, std::size_t count, float mean, float deviation, float* out) {
  const hn::ScalableTag<float> d;
  const hn::Rebind<std::int32_t, decltype(d)> integers;
  const hn::Rebind<std::uint8_t, decltype(d)> narrow;
  std::size_t i = 0;
  for (; i + hn::Lanes(d) <= count; i += hn::Lanes(d)) {
    const auto value = hn::ConvertTo(d, hn::PromoteTo(integers, hn::LoadU(narrow, bytes + i)));
    hn::StoreU(hn::Div(hn::Sub(value, hn::Set(d, mean)), hn::Set(d, deviation)), d, out + i);
  }
  for (; i < count; ++i) out[i] = (static_cast<float>(bytes[i]) - mean) / deviation;
}

}  // namespace
}  // namespace tercel::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tercel::kernels {

HWY_EXPORT(split_planes);
HWY_EXPORT(blend_columns);
HWY_EXPORT(blend_rows);
HWY_EXPORT(to_floats);

void split_planes(const std::uint8_t* pixels, int channels, std::size_t count, std::uint8_t* planes,
                  std::size_t pitch) {
  HWY_DYNAMIC_DISPATCH(split_planes)(pixels, channels, count, planes, pitch);
}

void blend_columns(const std::uint8_t* pixels, const std::uint8_t* upcoming, int channels, const std::int32_t* offsets,
                   const std::int32_t* weights, std::int16_t* planes, std::size_t pitch) {
  HWY_DYNAMIC_DISPATCH(blend_columns)(pixels, upcoming, channels, offsets, weights, planes, pitch);
}

void blend_rows(const std::int16_t* upper, std::int16_t upper_weight, const std::int16_t* lower,
                std::int16_t lower_weight, std::size_t count, std::uint8_t* out) {
  HWY_DYNAMIC_DISPATCH(blend_rows)(upper, upper_weight, lower, lower_weight, count, out);
}

void to_floats(const std::uint8_t* bytes, std::size_t count, float mean, float deviation, float* out) {
  HWY_DYNAMIC_DISPATCH(to_floats)(bytes, count, mean, deviation, out);
}

}  // namespace tercel::kernels
#endif
