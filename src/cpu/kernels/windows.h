// Depthwise convolutions and pools, in which a channel meets only itself.

/// Several outputs at once, whose sums do not wait for each other, and which share each load of the weights.
template <Windows::Kind kKind, Extent kOutputs, class Lanes>
HWY_INLINE void slide_over(const Windows& job, Extent output, Extent channel, Lanes lanes, float* sums, Extent pitch) {
  using enum Windows::Kind;
  Vectors<kOutputs> totals;
  const Vector bias = job.finish.bias != nullptr ? load(job.finish.bias + channel) : splat(0);
  TERCEL_UNROLLED for (Vector& total : totals) total =
      kKind == maximum ? splat(std::numeric_limits<float>::lowest()) : bias;
  const Extent stride = job.in.pitch;
  for (Extent row = 0; row < job.rows; ++row) {
    const float* from = job.in.data + output * stride + row * job.row_step + channel;
    for (Extent column = 0; column < job.columns; ++column) {
      const Extent tap = row * job.weights_across + column;
      const Vector weight =
          kKind == weighted_sum ? load(job.weights.data + tap * job.weights.pitch + channel) : splat(job.scale);
      TERCEL_UNROLLED for (Extent i = 0; i < kOutputs; ++i) {
        const Vector x = lanes.read(from + column * job.column_step + i * stride);
        totals[i] = kKind == maximum ? larger(totals[i], x) : mul_add(x, weight, totals[i]);
      }
    }
  }
  TERCEL_UNROLLED for (Extent i = 0; i < kOutputs; ++i) store(totals[i], sums + i * pitch);
}

/// The same for a weighted sum at stride 1, where neighbouring windows share each load of an input too.
template <Extent kTaps, Extent kOutputs, class Lanes>
HWY_INLINE void slide_by_one(const Windows& job, Extent output, Extent channel, Lanes lanes, float* sums,
                             Extent pitch) {
  Vectors<kOutputs> totals;
  TERCEL_UNROLLED for (Vector& total : totals) total = load(job.finish.bias + channel);
  for (Extent row = 0; row < job.rows; ++row) {
    Vectors<kTaps> weights;
    TERCEL_UNROLLED for (Extent tap = 0; tap < kTaps; ++tap) weights[tap] =
        load(job.weights.data + (row * job.weights_across + tap) * job.weights.pitch + channel);
    const float* from = job.in.data + output * job.in.pitch + row * job.row_step + channel;
    TERCEL_UNROLLED for (Extent input = 0; input < kOutputs + kTaps - 1; ++input) {
      const Vector x = lanes.read(from + input * job.in.pitch);
      TERCEL_UNROLLED for (Extent tap = 0; tap < kTaps; ++tap) {
        if (input >= tap && input - tap < kOutputs) totals[input - tap] = mul_add(x, weights[tap], totals[input - tap]);
      }
    }
  }
  TERCEL_UNROLLED for (Extent i = 0; i < kOutputs; ++i) store(totals[i], sums + i * pitch);
}

/// `kTaps` is the window's width if it slides by one, and else 0.
template <Windows::Kind kKind, Extent kTaps = 0>
HWY_NOINLINE void slide_as(const Windows& given) {
  constexpr Extent kOutputs = 8;
  constexpr Extent kChannels = 128;
  const Windows job = given;
  alignas(64) std::array<float, kOutputs * kChannels> sums;
  for (Extent output = 0; output < job.outputs; output += kOutputs) {
    const Extent count = std::min(kOutputs, job.outputs - output);
    for (Extent first = 0; first < job.channels; first += kChannels) {
      const Extent channels = std::min(kChannels, job.channels - first);
      for_each_vector(channels, [&](Extent channel, auto lanes) TERCEL_INLINED {
        float* to = &sums[channel];
        if constexpr (kTaps > 0) {
          if (count == kOutputs)
            return slide_by_one<kTaps, kOutputs>(job, output, first + channel, lanes, to, kChannels);
        }
        if (count == kOutputs) return slide_over<kKind, kOutputs>(job, output, first + channel, lanes, to, kChannels);
        Extent done = 0;
        for (; done + 3 <= count; done += 3)
          slide_over<kKind, 3>(job, output + done, first + channel, lanes, to + done * kChannels, kChannels);
        for (; done < count; ++done)
          slide_over<kKind, 1>(job, output + done, first + channel, lanes, to + done * kChannels, kChannels);
      });
      finish_sums({sums.data(), kChannels, output, count, first, channels}, job.finish, job.out);
    }
  }
}

void slide(const Windows& job) {
  using enum Windows::Kind;
  const Extent taps = job.kind == weighted_sum && job.column_step == job.in.pitch ? job.columns : 0;
  if (taps == 3) return slide_as<weighted_sum, 3>(job);
  if (taps == 5) return slide_as<weighted_sum, 5>(job);
  if (taps == 7) return slide_as<weighted_sum, 7>(job);
  switch (job.kind) {
    case weighted_sum: return slide_as<weighted_sum>(job);
    case sum: return slide_as<sum>(job);
    case maximum: return slide_as<maximum>(job);
  }
}
