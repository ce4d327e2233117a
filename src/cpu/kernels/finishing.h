// What happens to a vector on its way to memory: activations, addends, and the end of a row.

constexpr Extent kPanel = kPanelVectors * kLanes;

/// Loads and stores whole vectors.
struct Whole {
  HWY_INLINE Vector read(const float* from) const { return load(from); }  // NOLINT: called as `Part::read` is.
  HWY_INLINE void write(Vector x, float* to) const { store(x, to); }      // NOLINT: likewise.
};

/// Loads and stores the last floats of a row.
struct Part {
  Extent count;

  HWY_INLINE Vector read(const float* from) const { return load_first(from, count); }
  HWY_INLINE void write(Vector x, float* to) const { store_first(x, to, count); }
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

/// Sums that wait in the first cache to be finished. They have their bias, and each row has room for whole vectors.
struct Sums {
  const float* data;
  Extent pitch;
  Extent first_row;  ///< Among the rows that they go to.
  Extent rows;
  Extent first_column;
  Extent columns;
};

/// Apart from the loops that sum, so that those are compiled once for all activations.
HWY_NOINLINE void finish_sums(const Sums& given, const Finish& finish, const Rows& given_out) {
  const Sums sums = given;  // Copies, which no store can change.
  const Rows out = given_out.from_column(sums.first_column);
  const ConstRows before = finish.before.from_column(sums.first_column);
  const ConstRows after = finish.after.from_column(sums.first_column);
  const bool is_usual =
      sums.columns == kPanel && sums.pitch == kPanel && before.data == nullptr && after.data == nullptr;
  with_activation(finish.activation, [&](auto activate) TERCEL_INLINED {
    const float* from = sums.data;
    Extent row = sums.first_row;
    const Extent end = row + sums.rows;
    for (; is_usual && row < end; ++row, from += kPanel) {
      float* to = out[row];
      TERCEL_UNROLLED for (Extent column = 0; column < kPanel; column += kLanes)
          store(activate(load(from + column)), to + column);
    }
    for (; row < end; ++row, from += sums.pitch) {
      float* to = out[row];
      const float* first = before.data != nullptr ? before[row] : nullptr;
      const float* last = after.data != nullptr ? after[row] : nullptr;
      for_each_vector(sums.columns, [&](Extent column, auto lanes) TERCEL_INLINED {
        Vector x = load(from + column);
        if (first != nullptr) x = x + lanes.read(first + column);
        x = activate(x);
        if (last != nullptr) x = x + lanes.read(last + column);
        lanes.write(x, to + column);
      });
    }
  });
}
