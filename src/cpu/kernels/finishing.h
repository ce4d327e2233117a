// What happens to a vector on its way to memory: activations, addends, and the end of a row.

constexpr Extent kPanel = kPanelVectors * kLanes;

/// Loads and stores whole vectors.
struct Whole {
  HWY_INLINE Vector read(const auto* from) const { return load(from); }  // NOLINT: called as `Part::read` is.
  HWY_INLINE void write(Vector x, auto* to) const { store(x, to); }      // NOLINT: likewise.
};

/// Loads and stores the last elements of a row.
struct Part {
  Extent count;

  HWY_INLINE Vector read(const auto* from) const { return load_first(from, count); }
  HWY_INLINE void write(Vector x, auto* to) const { store_first(x, to, count); }
};

/// A Coding, for vectors. A whole number that is added to `kRounder` stands in the lowest bits of the sum.
class Coder {
 public:
  HWY_INLINE explicit Coder(Coding coding)
      : step_(splat(coding.step)), steps_in_one_(splat(1 / coding.step)), zero_(splat(coding.zero)) {}

  HWY_INLINE Vector decode(Vector codes) const { return (codes - zero_) * step_; }
  /// For a store of bytes.
  HWY_INLINE Vector encode(Vector x) const {
    const Vector code = mul_add(x, steps_in_one_, splat(kRounder)) + zero_;
    return smaller(splat(kRounder + 255), larger(splat(kRounder), code));
  }

 private:
  static constexpr float kRounder = 0x1.8p23F;

  Vector step_;
  Vector steps_in_one_;
  Vector zero_;
};

/// Reads and writes rows that may be codes.
template <class Float>
class AnyRows {
 public:
  HWY_INLINE explicit AnyRows(const RowsOf<Float>& rows) : rows_(rows), coder_(rows.coding) {}

  HWY_INLINE bool exist() const { return rows_.exist(); }
  HWY_INLINE Extent offset_of(Extent row) const { return rows_.offset_of(row); }
  HWY_INLINE Vector read(Extent offset, auto lanes) const {
    return rows_.codes == nullptr ? lanes.read(rows_.data + offset) : coder_.decode(lanes.read(rows_.codes + offset));
  }
  HWY_INLINE void write(Vector x, Extent offset, auto lanes) const {
    rows_.codes == nullptr ? lanes.write(x, rows_.data + offset) : lanes.write(coder_.encode(x), rows_.codes + offset);
  }

 private:
  RowsOf<Float> rows_;  // A copy, which no store can change.
  Coder coder_;
};

/// Calls `visit(column, lanes)` for each vector of a row, with a Whole or a Part.
template <class Visit>
HWY_INLINE void for_each_vector(Extent columns, Visit visit) {
  Extent column = 0;
  for (; column + kLanes <= columns; column += kLanes) visit(column, Whole());
  if (column < columns) visit(column, Part{columns - column});
}

/// `addend` plus 2 to the power `x`. The power is within 2e-7 of it, 0 from -127 down, and stops growing at 126.
HWY_INLINE Vector power_of_two(Vector x, float addend = 0) {
  const Vector rounder = splat(0x1.8p23F + 127);  // Adding it leaves the biased exponent in the lowest bits.
  const Vector bounded = smaller(splat(126), larger(splat(-127), x));
  const Vector shifted = bounded + rounder;
  const Vector fraction = bounded - (shifted - rounder);
  Vector sum = splat(0.00132647271F);
  // NOLINTNEXTLINE(modernize-use-std-numbers): they are fitted, and only close to the series.
  TERCEL_UNROLLED for (const float factor : {0.00967151265F, 0.0555073374F, 0.240222421F, 0.693146978F, 1.0F}) {
    sum = mul_add(sum, fraction, splat(factor));
  }
  return mul_add(sum, exponent_from_bits(shifted), splat(addend));
}

HWY_INLINE Vector one_plus_exp_of_minus(Vector x) { return power_of_two(x * splat(-std::numbers::log2e_v<float>), 1); }

/// By Abramowitz and Stegun's formula 7.1.26, whose error function is within 1.5e-7.
HWY_INLINE Vector gelu_of(Vector x) {
  const Vector size = absolute(x);
  const Vector t = splat(1) / mul_add(size, splat(0.3275911F / std::numbers::sqrt2_v<float>), splat(1));
  Vector tail = splat(1.061405429F / 2);
  TERCEL_UNROLLED for (const float factor : {-1.453152027F, 1.421413741F, -0.284496736F, 0.254829592F}) {
    tail = mul_add(tail, t, splat(factor / 2));
  }
  return larger(splat(0), x) - size * tail * t * power_of_two(x * x * splat(-std::numbers::log2e_v<float> / 2));
}

/// With e as exp(x), tanh(log(1 + e)) is n / (n + 2) for n = e (e + 2).
HWY_INLINE Vector mish_of(Vector x) {
  const Vector power = power_of_two(smaller(splat(30), x * splat(std::numbers::log2e_v<float>)));
  const Vector n = power * (power + splat(2));
  return x * (n / (n + splat(2)));
}

template <Activation::Kind kKind>
struct Activate {
  Activation activation;

  HWY_INLINE Vector operator()(Vector x) const {
    using enum Activation::Kind;
    const Vector a = splat(activation.a);
    const Vector b = splat(activation.b);
    if constexpr (kKind == clamp) return smaller(b, larger(a, x));
    if constexpr (kKind == leaky) return mul_add(a, smaller(splat(0), x), larger(splat(0), x));
    if constexpr (kKind == sigmoid) return splat(1) / one_plus_exp_of_minus(x);
    if constexpr (kKind == silu) return x / one_plus_exp_of_minus(x);
    if constexpr (kKind == hard_sigmoid) return smaller(splat(1), larger(splat(0), mul_add(x, a, b)));
    if constexpr (kKind == hard_swish) return x * smaller(splat(1), larger(splat(0), mul_add(x, a, b)));
    if constexpr (kKind == gelu) return gelu_of(x);
    if constexpr (kKind == tanh) return splat(2) / one_plus_exp_of_minus(x + x) - splat(1);
    if constexpr (kKind == mish) return mish_of(x);
    return x;
  }
};

/// Calls `use` with the activation as a function of vectors, so that the choice is made outside its loops.
template <class Use>
HWY_INLINE void with_activation(Activation activation, Use use) {
  using Kind = Activation::Kind;
  switch (activation.kind) {
    case Kind::none: return use(Activate<Kind::none>{activation});
    case Kind::clamp: return use(Activate<Kind::clamp>{activation});
    case Kind::leaky: return use(Activate<Kind::leaky>{activation});
    case Kind::sigmoid: return use(Activate<Kind::sigmoid>{activation});
    case Kind::silu: return use(Activate<Kind::silu>{activation});
    case Kind::hard_sigmoid: return use(Activate<Kind::hard_sigmoid>{activation});
    case Kind::hard_swish: return use(Activate<Kind::hard_swish>{activation});
    case Kind::gelu: return use(Activate<Kind::gelu>{activation});
    case Kind::tanh: return use(Activate<Kind::tanh>{activation});
    case Kind::mish: return use(Activate<Kind::mish>{activation});
  }
}

/// Adds rows to the sums, where those lie.
HWY_NOINLINE void add_to_sums(const Sums& given, const ConstRows& addends) {
  const Sums sums = given;  // A copy, which no store can change.
  const AnyRows rows(addends.from_column(sums.first_column));
  for (Extent row = 0; row < sums.rows; ++row) {
    float* line = sums.data + row * sums.pitch;
    const Extent start = rows.offset_of(sums.first_row + row);
    for_each_vector(sums.columns, [&](Extent column, auto lanes) TERCEL_INLINED {
      lanes.write(load(line + column) + rows.read(start + column, lanes), line + column);
    });
  }
}

/// The activations of a block of vectors are worked out side by side, since each is one long chain of steps.
template <Extent kRows, Extent kVectors, class Lanes>
HWY_INLINE void finish_blocks(const Sums& sums, auto activate, const AnyRows<const float>& after,
                              const AnyRows<float>& out, Extent column, Lanes lanes) {
  for (Extent row = 0; row < sums.rows; row += kRows) {
    std::array<std::array<Vector, kVectors>, kRows> results;
    std::array<Extent, kRows> rows;
    TERCEL_UNROLLED for (Extent i = 0; i < kRows; ++i) {
      rows[i] = std::min(row + i, sums.rows - 1);  // The last block repeats a row.
      TERCEL_UNROLLED for (Extent v = 0; v < kVectors; ++v) results[i][v] =
          activate(load(sums.data + rows[i] * sums.pitch + column + v * kLanes));
    }
    if (after.exist()) {
      TERCEL_UNROLLED for (Extent i = 0; i < kRows; ++i) {
        const Extent start = after.offset_of(sums.first_row + rows[i]) + column;
        TERCEL_UNROLLED for (Extent v = 0; v < kVectors; ++v) results[i][v] =
            results[i][v] + after.read(start + v * kLanes, lanes);
      }
    }
    TERCEL_UNROLLED for (Extent i = 0; i < kRows; ++i) {
      const Extent start = out.offset_of(sums.first_row + rows[i]) + column;
      TERCEL_UNROLLED for (Extent v = 0; v < kVectors; ++v) out.write(results[i][v], start + v * kLanes, lanes);
    }
  }
}

/// Apart from the loops that sum, so that those are compiled once for all activations.
HWY_NOINLINE void finish_sums(const Sums& given, const Finish& finish, const Rows& given_out) {
  if (finish.before.exist()) add_to_sums(given, finish.before);
  const Sums sums = given;  // A copy, which no store can change.
  const AnyRows out(given_out.from_column(sums.first_column));
  const AnyRows after(finish.after.from_column(sums.first_column));
  with_activation(finish.activation, [&](auto activate) TERCEL_INLINED {
    Extent column = 0;
    for (; column + 2 * kLanes <= sums.columns; column += 2 * kLanes)
      finish_blocks<2, 2>(sums, activate, after, out, column, Whole());
    if (column + kLanes <= sums.columns)
      finish_blocks<4, 1>(sums, activate, after, out, std::exchange(column, column + kLanes), Whole());
    if (column < sums.columns) finish_blocks<4, 1>(sums, activate, after, out, column, Part{sums.columns - column});
  });
}
