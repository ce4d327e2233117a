// The kernels that take one row at a time.

void activate(Activation activation, ConstRows in, Rows out, Extent rows, Extent columns) {
  with_activation(activation, [&](auto function) TERCEL_INLINED {
    for (Extent row = 0; row < rows; ++row) {
      const float* from = in[row];
      float* to = out[row];
      for_each_vector(columns, [&](Extent column, auto lanes)
                                   TERCEL_INLINED { lanes.write(function(lanes.read(from + column)), to + column); });
    }
  });
}

template <Combination::Kind kKind>
void combine_as(const Combination& given) {
  using Kind = Combination::Kind;
  const Combination job = given;
  for (Extent row = 0; row < job.rows; ++row) {
    const float* left = job.operands[0][row];
    const float* right = job.operands[1][row];
    float* to = job.out[row];
    for_each_vector(job.columns, [&](Extent column, auto lanes) TERCEL_INLINED {
      const Vector a = job.is_wide[0] ? lanes.read(left + column) : splat(*left);
      const Vector b = job.is_wide[1] ? lanes.read(right + column) : splat(*right);
      if constexpr (kKind == Kind::add) lanes.write(a + b, to + column);
      if constexpr (kKind == Kind::subtract) lanes.write(a - b, to + column);
      if constexpr (kKind == Kind::multiply) lanes.write(a * b, to + column);
      if constexpr (kKind == Kind::divide) lanes.write(a / b, to + column);
    });
  }
}

void combine(const Combination& job) {
  using Kind = Combination::Kind;
  switch (job.kind) {
    case Kind::add: return combine_as<Kind::add>(job);
    case Kind::subtract: return combine_as<Kind::subtract>(job);
    case Kind::multiply: return combine_as<Kind::multiply>(job);
    case Kind::divide: return combine_as<Kind::divide>(job);
  }
}

/// The sum of `term(column, lanes)` over a row.
template <class Term>
HWY_INLINE float sum_over(Extent columns, Term term) {
  Vector total = splat(0);
  for_each_vector(columns, [&]<class Lanes>(Extent column, Lanes lanes) TERCEL_INLINED {
    if constexpr (std::is_same_v<Lanes, Part>) {  // What lies past the row's end must not count.
      std::array<float, kLanes> stored;
      store(term(column, lanes), stored.data());
      total = total + lanes.read(stored.data());
    } else {
      total = total + term(column, lanes);
    }
  });
  return sum_of_lanes(total);
}

void softmax(ConstRows in, Rows out, Extent rows, Extent columns, float scale) {
  for (Extent row = 0; row < rows; ++row) {
    const float* from = in[row];
    float* to = out[row];
    Vector best = splat(*from);
    Extent next = 0;
    for (; next + kLanes <= columns; next += kLanes) best = larger(best, load(from + next));
    for (; next < columns; ++next) best = larger(best, splat(from[next]));

    const Vector highest = splat(largest_lane(best));
    const Vector factor = splat(scale * std::numbers::log2e_v<float>);
    const float total = sum_over(columns, [&](Extent column, auto lanes) TERCEL_INLINED {
      const Vector power = power_of_two((lanes.read(from + column) - highest) * factor);
      lanes.write(power, to + column);
      return power;
    });
    const Vector share = splat(1 / total);
    for_each_vector(columns, [&](Extent column, auto lanes)
                                 TERCEL_INLINED { lanes.write(lanes.read(to + column) * share, to + column); });
  }
}

void layer_norm(ConstRows in, Rows out, Extent rows, Extent columns, const float* gain, const float* bias,
                float epsilon) {
  const auto count = static_cast<float>(columns);
  for (Extent row = 0; row < rows; ++row) {
    const float* from = in[row];
    float* to = out[row];
    const auto element = [&](Extent column, auto lanes) TERCEL_INLINED { return lanes.read(from + column); };
    const Vector mean = splat(sum_over(columns, element) / count);
    const float squares = sum_over(columns, [&](Extent column, auto lanes) TERCEL_INLINED {
      const Vector gap = element(column, lanes) - mean;
      return gap * gap;
    });
    const Vector scale = splat(1 / std::sqrt(squares / count + epsilon));
    for_each_vector(columns, [&](Extent column, auto lanes) TERCEL_INLINED {
      const Vector x = (element(column, lanes) - mean) * scale;
      lanes.write(mul_add(x, lanes.read(gain + column), lanes.read(bias + column)), to + column);
    });
  }
}

void copy(ConstRows in, Rows out, Extent rows, Extent columns) {
  if (columns == 1) {
    for (Extent row = 0; row < rows; ++row) *out[row] = *in[row];
    return;
  }
  for (Extent row = 0; row < rows; ++row) {
    const float* from = in[row];
    float* to = out[row];
    for_each_vector(columns, [&](Extent column, auto lanes)
                                 TERCEL_INLINED { lanes.write(lanes.read(from + column), to + column); });
  }
}

void convert(ConstRows in, Rows out, Extent rows, Extent columns) {
  if (in.places == nullptr && out.places == nullptr && in.pitch == columns && out.pitch == columns)
    columns *= std::exchange(rows, 1);
  if (in.codes != nullptr && out.codes != nullptr && in.coding == out.coding) {
    constexpr Extent kPiece = 16;  // Rows are mostly a few of these, for which a call would cost more than the copy.
    for (Extent row = 0; row < rows; ++row) {
      const std::uint8_t* from = in.codes + in.offset_of(row);
      std::uint8_t* to = out.codes + out.offset_of(row);
      const Extent whole = columns > 8 * kPiece ? 0 : columns / kPiece * kPiece;
      for (Extent i = 0; i < whole; i += kPiece) std::memcpy(to + i, from + i, kPiece);
      if (whole < columns) std::memcpy(to + whole, from + whole, columns - whole);
    }
    return;
  }
  const AnyRows from(in);
  const AnyRows to(out);
  for (Extent row = 0; row < rows; ++row) {
    const Extent source = from.offset_of(row);
    const Extent target = to.offset_of(row);
    for_each_vector(columns, [&](Extent column, auto lanes) TERCEL_INLINED {
      to.write(from.read(source + column, lanes), target + column, lanes);
    });
  }
}

void transpose(ConstRows in, Rows out, Extent rows, Extent columns) {
  constexpr Extent kBand = 16;  // Rows that fill a cache line of the output.
  const Extent whole_rows = rows / kSquare * kSquare;
  const Extent whole_columns = columns / kSquare * kSquare;
  for (Extent top = 0; top < whole_rows; top += kBand) {
    for (Extent column = 0; column < whole_columns; column += kSquare) {
      for (Extent row = top; row < std::min(top + kBand, whole_rows); row += kSquare)
        transpose_square(in.data + row * in.pitch + column, in.pitch, out.data + column * out.pitch + row, out.pitch);
    }
  }
  for (Extent row = 0; row < rows; ++row) {
    for (Extent column = row < whole_rows ? whole_columns : 0; column < columns; ++column)
      out.data[column * out.pitch + row] = in.data[row * in.pitch + column];
  }
}
