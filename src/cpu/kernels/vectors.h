// The vocabulary of the kernels, in Highway's operations. Like the kernels, it has no guard and includes nothing:
// kernels.cpp includes them inside the namespace of each instruction set.

namespace hn = hwy::HWY_NAMESPACE;

using Tag = hn::ScalableTag<float>;
using Vector = hn::Vec<Tag>;

constexpr Extent kLanes = hn::MaxLanes(Tag());
/// With `kTileRows` sums for each, they and their operands fill the 16 or 32 registers.
constexpr Extent kPanelVectors = HWY_ARCH_ARM_A64 != 0 || HWY_TARGET <= HWY_AVX3 ? 4 : 2;

HWY_INLINE Vector splat(float x) { return hn::Set(Tag(), x); }
HWY_INLINE Vector load(const float* from) { return hn::LoadU(Tag(), from); }
HWY_INLINE void store(Vector x, float* to) { hn::StoreU(x, Tag(), to); }
HWY_INLINE Vector mul_add(Vector a, Vector b, Vector c) { return hn::MulAdd(a, b, c); }
HWY_INLINE Vector absolute(Vector x) { return hn::Abs(x); }
/// For a NaN these give `b` on x86, and a NaN on Arm's default, so pass the data as `b`.
HWY_INLINE Vector larger(Vector a, Vector b) { return hn::Max(a, b); }
HWY_INLINE Vector smaller(Vector a, Vector b) { return hn::Min(a, b); }
HWY_INLINE float sum_of_lanes(Vector x) { return hn::GetLane(hn::SumOfLanes(Tag(), x)); }
HWY_INLINE float largest_lane(Vector x) { return hn::GetLane(hn::MaxOfLanes(Tag(), x)); }

/// The first `count` floats, and zeros after them. It reads no others.
HWY_INLINE Vector load_first(const float* from, Extent count) {
#if HWY_TARGET <= HWY_AVX2 && HWY_ARCH_X86  // On these, a lane that is masked out does not fault.
  return hn::MaskedLoad(hn::FirstN(Tag(), count), Tag(), from);
#else
  std::array<float, kLanes> lanes{};
  std::copy_n(from, count, lanes.begin());
  return load(lanes.data());
#endif
}

HWY_INLINE void store_first(Vector x, float* to, Extent count) {
#if HWY_TARGET <= HWY_AVX3 && HWY_ARCH_X86  // AVX2's masked store is slow on AMD's CPUs.
  hn::BlendedStore(x, hn::FirstN(Tag(), count), Tag(), to);
#else
  std::array<float, kLanes> lanes;
  store(x, lanes.data());
  copy_few<kLanes>(lanes.data(), count, to);
#endif
}

/// A vector's worth of bytes, as floats.
HWY_INLINE Vector load(const std::uint8_t* from) {
  const hn::RebindToSigned<Tag> integers;
  return hn::ConvertTo(Tag(), hn::PromoteTo(integers, hn::LoadU(hn::Rebind<std::uint8_t, Tag>(), from)));
}

/// Stores the lowest byte of each float's bits.
HWY_INLINE void store(Vector x, std::uint8_t* to) {
#if HWY_TARGET <= HWY_AVX3 && HWY_ARCH_X86  // Highway takes several steps for it.
  _mm_storeu_si128(reinterpret_cast<__m128i*>(to), _mm512_maskz_cvtepi32_epi8(0xFFFF, _mm512_castps_si512(x.raw)));
#else
  const hn::Rebind<std::uint8_t, Tag> bytes;
  hn::StoreU(hn::TruncateTo(bytes, hn::BitCast(hn::RebindToUnsigned<Tag>(), x)), bytes, to);
#endif
}

HWY_INLINE Vector load_first(const std::uint8_t* from, Extent count) {
#if HWY_TARGET <= HWY_AVX3 && HWY_ARCH_X86
  const hn::Rebind<std::uint8_t, Tag> bytes;
  const hn::RebindToSigned<Tag> integers;
  return hn::ConvertTo(Tag(), hn::PromoteTo(integers, hn::MaskedLoad(hn::FirstN(bytes, count), bytes, from)));
#else
  std::array<std::uint8_t, kLanes> bytes{};
  copy_few<kLanes>(from, count, bytes.data());
  return load(bytes.data());
#endif
}

HWY_INLINE void store_first(Vector x, std::uint8_t* to, Extent count) {
#if HWY_TARGET <= HWY_AVX3 && HWY_ARCH_X86
  _mm_mask_storeu_epi8(to, hn::FirstN(Tag(), count).raw,
                       _mm512_maskz_cvtepi32_epi8(0xFFFF, _mm512_castps_si512(x.raw)));
#else
  std::array<std::uint8_t, kLanes> bytes;
  store(x, bytes.data());
  copy_few<kLanes>(bytes.data(), count, to);
#endif
}

/// The float whose exponent field holds the lowest bits of `x`.
HWY_INLINE Vector exponent_from_bits(Vector x) {
  return hn::BitCast(Tag(), hn::ShiftLeft<23>(hn::BitCast(hn::RebindToUnsigned<Tag>(), x)));
}

/// Of a square of `kSquare` floats.
#if HWY_TARGET == HWY_SCALAR
constexpr Extent kSquare = 1;
HWY_INLINE void transpose_square(const float* from, Extent /*from_pitch*/, float* to, Extent /*to_pitch*/) {
  *to = *from;
}
#else
constexpr Extent kSquare = 4;
HWY_INLINE void transpose_square(const float* from, Extent from_pitch, float* to, Extent to_pitch) {
  const hn::Full128<float> d;
  const auto row = [&](Extent index) { return hn::LoadU(d, from + index * from_pitch); };
  const auto even_left = hn::InterleaveLower(d, row(0), row(2));
  const auto odd_left = hn::InterleaveLower(d, row(1), row(3));
  const auto even_right = hn::InterleaveUpper(d, row(0), row(2));
  const auto odd_right = hn::InterleaveUpper(d, row(1), row(3));
  hn::StoreU(hn::InterleaveLower(d, even_left, odd_left), d, to);
  hn::StoreU(hn::InterleaveUpper(d, even_left, odd_left), d, to + to_pitch);
  hn::StoreU(hn::InterleaveLower(d, even_right, odd_right), d, to + 2 * to_pitch);
  hn::StoreU(hn::InterleaveUpper(d, even_right, odd_right), d, to + 3 * to_pitch);
}
#endif
