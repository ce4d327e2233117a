// Winograd's minimal filtering, as Lavin and Gray apply it in "Fast Algorithms for Convolutional Neural Networks".
// layers/winograd_convolution.cpp has the transforms of the weights that go with these.

template <Extent kCount>
using Vectors = std::array<Vector, kCount>;

/// F(4, 3), at 0, at the near and the far point with each sign, and at infinity.
struct UnitStride {
  static constexpr Extent kStride = 1;
  static constexpr Extent kInputs = 6;
  static constexpr float kNear = TiledConvolution::kNearPoint;
  static constexpr float kFar = TiledConvolution::kFarPoint;
  static constexpr float kNearSquared = kNear * kNear;
  static constexpr float kFarSquared = kFar * kFar;

  static HWY_INLINE Vectors<6> spread(const Vectors<6>& d) {
    const Vector near_even = mul_add(splat(-kFarSquared), d[2], d[4]);
    const Vector near_odd = mul_add(splat(-kFarSquared), d[1], d[3]);
    const Vector far_even = mul_add(splat(-kNearSquared), d[2], d[4]);
    const Vector far_odd = mul_add(splat(-kNearSquared), d[1], d[3]);
    return {mul_add(splat(-kFarSquared), mul_add(splat(-kNearSquared), d[0], d[2]), far_even),
            mul_add(splat(kNear), near_odd, near_even),
            mul_add(splat(-kNear), near_odd, near_even),
            mul_add(splat(kFar), far_odd, far_even),
            mul_add(splat(-kFar), far_odd, far_even),
            mul_add(splat(-kFarSquared), far_odd, mul_add(splat(-kNearSquared), d[3], d[5]))};
  }

  static HWY_INLINE Vectors<4> gather(const Vectors<6>& m) {
    const Vector near_sum = m[1] + m[2];
    const Vector near_gap = splat(kNear) * (m[1] - m[2]);
    const Vector far_sum = m[3] + m[4];
    const Vector far_gap = m[3] - m[4];
    return {m[0] + near_sum + far_sum, mul_add(splat(kFar), far_gap, near_gap),
            mul_add(splat(kFarSquared), far_sum, splat(kNearSquared) * near_sum),
            mul_add(splat(kFar * kFarSquared), far_gap, mul_add(splat(kNearSquared), near_gap, m[5]))};
  }
};

/// The outer taps meet the even inputs, which is F(4, 2) at 0, 1, -1, 2 and infinity. The middle tap meets the four odd
/// inputs as they are, so those share one matrix of weights.
struct DoubleStride {
  static constexpr Extent kStride = 2;
  static constexpr Extent kInputs = 9;

  static HWY_INLINE Vectors<9> spread(const Vectors<9>& d) {
    const Vector outer = d[6] - d[2];
    const Vector inner = d[6] - d[4];
    return {mul_add(splat(2), d[0] - d[4], outer),
            mul_add(splat(-2), d[2], inner),
            mul_add(splat(2), d[2] - d[4], inner),
            outer,
            mul_add(splat(-2), outer, d[8] - d[4]),
            d[1],
            d[3],
            d[5],
            d[7]};
  }

  static HWY_INLINE Vectors<4> gather(const Vectors<9>& m) {
    const Vector sum = m[1] + m[2];
    const Vector gap = m[1] - m[2];
    return {m[0] + sum + (m[3] + m[5]), mul_add(splat(2), m[3], gap) + m[6], mul_add(splat(4), m[3], sum) + m[7],
            mul_add(splat(8), m[3], gap) + (m[4] + m[8])};
  }
};

/// Where the transformed tiles lie: a row of channels for each tile, in a block for each of a tile's places.
struct Blocks {
  float* data;
  Extent pitch;  ///< Of the rows.
  Extent step;   ///< Of the blocks. It is no power of two, which would put them all into one set of the cache.

  Blocks(float* start, Extent tiles, Extent row_size) : data(start), pitch(row_size), step((tiles * row_size) | 16) {}
};

/// `read(row, column)` gives a vector of the tile's input.
template <class Form, class Read>
HWY_INLINE void spread_tile(Read read, float* to, Extent step) {
  constexpr Extent kInputs = Form::kInputs;
  std::array<Vectors<kInputs>, kInputs> rows;
  Vectors<kInputs> line;
  TERCEL_UNROLLED for (Extent i = 0; i < kInputs; ++i) {
    TERCEL_UNROLLED for (Extent j = 0; j < kInputs; ++j) line[j] = read(i, j);
    rows[i] = Form::spread(line);
  }
  TERCEL_UNROLLED for (Extent j = 0; j < kInputs; ++j) {
    TERCEL_UNROLLED for (Extent i = 0; i < kInputs; ++i) line[i] = rows[i][j];
    TERCEL_UNROLLED for (const Vector& value : Form::spread(line)) store(value, std::exchange(to, to + step));
  }
}

template <class Form>
HWY_NOINLINE void spread_tiles(const TiledConvolution& job, const Blocks& blocks) {
  constexpr Extent kInputs = Form::kInputs;
  const Map in = job.in;
  const Extent step = blocks.step;
  float* to = blocks.data;
  for (const Tile& tile : job.tiles) {
    const Extent top = tile.y * Form::kStride - job.top;
    const Extent left = tile.x * Form::kStride - job.left;
    std::array<std::array<const float*, kInputs>, kInputs> pixels;  // Null in the padding.
    const bool is_inside = top >= 0 && left >= 0 && top + kInputs <= in.height && left + kInputs <= in.width;
    Extent channel = 0;
    for (; is_inside && channel + kLanes <= in.channels; channel += kLanes) {
      const float* corner = in.at(tile.picture, top, left) + channel;
      const auto read = [&](Extent i, Extent j) TERCEL_INLINED { return load(corner + (i * in.width + j) * in.pitch); };
      spread_tile<Form>(read, to + channel, step);
    }
    for (Extent y = top; channel < in.channels && y < top + kInputs; ++y) {
      for (Extent x = left; x < left + kInputs; ++x) {
        const bool is_there = y >= 0 && y < in.height && x >= 0 && x < in.width;
        pixels[y - top][x - left] = is_there ? in.at(tile.picture, y, x) + channel : nullptr;
      }
    }
    for_each_vector(in.channels - channel, [&](Extent offset, auto lanes) TERCEL_INLINED {
      const auto read = [&](Extent i, Extent j) TERCEL_INLINED {
        return pixels[i][j] != nullptr ? lanes.read(pixels[i][j] + offset) : splat(0);
      };
      spread_tile<Form>(read, to + channel + offset, step);
    });
    to += blocks.pitch;
  }
}

/// Multiplies each block by its matrix. Blocks stand column by column, as `spread_tile` writes them.
template <class Form, Extent kVectors>
HWY_NOINLINE void multiply_blocks(const TiledConvolution& job, const Blocks& from, const float* weights,
                                  const Blocks& to) {
  constexpr Extent kLastMatrix = 5;  // Along each axis.
  const Extent tiles = std::ssize(job.tiles);
  const Extent depth = job.in.channels;
  const Extent pitch = from.pitch;
  for (Extent j = 0; j < Form::kInputs; ++j) {
    for (Extent i = 0; i < Form::kInputs; ++i) {
      const Extent matrix = std::min(j, kLastMatrix) * (kLastMatrix + 1) + std::min(i, kLastMatrix);
      const float* right = weights + matrix * depth * kVectors * kLanes;
      const float* left = from.data + (j * Form::kInputs + i) * from.step;
      float* sums = to.data + (j * Form::kInputs + i) * to.step;
      for (Extent tile = 0; tile < tiles; tile += kTileRows) {
        std::array<const float*, kTileRows> rows;
        TERCEL_UNROLLED for (Extent k = 0; k < kTileRows; ++k) rows[k] = left + std::min(tile + k, tiles - 1) * pitch;
        sum_tile<kVectors>(rows, InOrder(), right, depth, nullptr, sums + tile * kVectors * kLanes);
      }
    }
  }
}

/// Writes the 16 outputs of one vector of channels, row by row and `pitch` apart.
template <class Form>
HWY_INLINE void gather_tile(const float* from, Extent step, Vector bias, float* to, Extent pitch) {
  constexpr Extent kInputs = Form::kInputs;
  std::array<Vectors<4>, kInputs> columns;
  Vectors<kInputs> line;
  TERCEL_UNROLLED for (Vectors<4>& column : columns) {
    TERCEL_UNROLLED for (Vector& value : line) value = load(std::exchange(from, from + step));
    column = Form::gather(line);
  }
  TERCEL_UNROLLED for (Extent y = 0; y < 4; ++y) {
    TERCEL_UNROLLED for (Extent j = 0; j < kInputs; ++j) line[j] = columns[j][y];
    TERCEL_UNROLLED for (const Vector& value : Form::gather(line)) store(value + bias, std::exchange(to, to + pitch));
  }
}

template <class Form>
HWY_NOINLINE void gather_tiles(const TiledConvolution& job, const Blocks& blocks, Extent column) {
  constexpr Extent kSide = TiledConvolution::kSide;
  const Map out = job.out;
  const Extent width = blocks.pitch;
  alignas(64) std::array<float, kSide * kSide * kPanel> sums;
  std::array<Extent, kSide * kSide> places;
  Finish finish = job.finish;
  finish.before.places = finish.after.places = places.data();
  for (const float* from = blocks.data; const Tile& tile : job.tiles) {
    for (Extent lane = 0; lane < width; lane += kLanes)
      gather_tile<Form>(from + lane, blocks.step, load(finish.bias + column + lane), &sums[lane], width);
    from += width;

    const Extent down = std::min(kSide, out.height - tile.y);
    const Extent across = std::min(kSide, out.width - tile.x);
    for (Extent y = 0; y < down; ++y) {
      const Extent first = (tile.picture * out.height + tile.y + y) * out.width + tile.x;
      for (Extent x = 0; x < across; ++x) places[y * across + x] = first + x;
      if (across < kSide)
        std::memmove(&sums[y * across * width], &sums[y * kSide * width], across * width * sizeof(float));
    }
    finish_sums({sums.data(), width, 0, down * across, column, std::min(width, out.channels - column)}, finish,
                out.rows_at(places.data()));
  }
}

/// A panel of outputs at a time, so that its products are still in the cache when they are gathered.
template <class Form>
void convolve_tiles_as(const TiledConvolution& job) {
  const Extent tiles = round_up(std::ssize(job.tiles), kTileRows);
  const Blocks inputs(job.scratch, tiles, round_up(job.in.channels, kLanes));
  spread_tiles<Form>(job, inputs);
  for (Extent column = 0; column < job.out.channels; column += kPanel) {
    with_vectors_for(job.out.channels - column, [&](auto vectors) {
      const Blocks products(inputs.data + Form::kInputs * Form::kInputs * inputs.step, tiles, vectors() * kLanes);
      const float* weights = job.weights + column * TiledConvolution::kMatrices * job.in.channels;
      multiply_blocks<Form, vectors()>(job, inputs, weights, products);
      gather_tiles<Form>(job, products, column);
    });
  }
}

void convolve_tiles(const TiledConvolution& job) {
  job.stride == 1 ? convolve_tiles_as<UnitStride>(job) : convolve_tiles_as<DoubleStride>(job);
}
