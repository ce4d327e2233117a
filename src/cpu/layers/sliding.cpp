#include "cpu/layers/sliding.h"

namespace tercel::cpu {

void for_each_run(const Slides& slides, const Map& in, const Map& out, Workspace& workspace,
                  const std::function<void(Windows, const Run&)>& visit) {
  struct Span {
    Extent x;
    Extent outputs;
    Extent first_tap;
    Extent taps;
  };
  const Slide& down = slides[0];
  const Slide& along = slides[1];
  std::vector<Span> spans;
  for (Extent x = 0; x < out.width; ++x) {
    const Extent first = along.first_tap_from(0, x);
    const Extent taps = along.first_tap_from(in.width, x) - first;
    const bool continues = taps == along.taps && !spans.empty() && spans.back().taps == taps;
    continues ? void(++spans.back().outputs) : spans.push_back({x, 1, first, taps});
  }

  workspace.for_ranges(out.pictures * out.height, out.width * out.channels, [&](Extent first_row, Extent rows) {
    for (Extent row = first_row; row < first_row + rows; ++row) {
      const auto [picture, y] = std::div(row, out.height);
      const Extent top = down.first_tap_from(0, y);
      const Extent taps = down.first_tap_from(in.height, y) - top;
      for (const Span& span : spans) {
        const bool is_empty = taps == 0 || span.taps == 0;  // All of it lies in the padding.
        visit(
            {.in = {is_empty ? in.data : in.at(picture, down.input_at(y, top), along.input_at(span.x, span.first_tap)),
                    along.stride * in.pitch},
             .rows = is_empty ? 0 : taps,
             .columns = span.taps,
             .row_step = down.dilation * in.width * in.pitch,
             .column_step = along.dilation * in.pitch,
             .outputs = span.outputs,
             .channels = out.channels,
             .out = out.rows(row * out.width + span.x)},
            {{picture, y, span.x}, is_empty ? 0 : top * along.taps + span.first_tap});
      }
    }
  });
}

void pool(const Kernels& kernels, Pooling pooling, const Slides& slides, const Map& in, const Map& out,
          Workspace& workspace) {
  const bool counts_padding = pooling == Pooling::average_with_padding;
  for_each_run(slides, in, out, workspace, [&](Windows windows, const Run& run) {
    windows.kind = pooling == Pooling::maximum ? Windows::Kind::maximum : Windows::Kind::sum;
    windows.scale = 1 / static_cast<float>(taps_counted(slides[0], run.first.y, in.height, counts_padding) *
                                           taps_counted(slides[1], run.first.x, in.width, counts_padding));
    kernels.slide(windows);
  });
}

/// Down the columns and then along them, so that no sum is long enough to lose digits.
void average_all(const Kernels& kernels, const Map& in, const Map& out, Workspace& workspace) {
  const HeldMap columns = workspace.new_map({in.pictures, in.channels, 1, in.width});
  workspace.for_ranges(in.width, in.pictures * in.height * in.channels, [&](Extent first, Extent count) {
    for (Extent picture = 0; picture < in.pictures; ++picture) {
      kernels.slide({.kind = Windows::Kind::sum,
                     .in = {in.at(picture, 0, first), in.pitch},
                     .rows = in.height,
                     .columns = 1,
                     .row_step = in.width * in.pitch,
                     .outputs = count,
                     .channels = in.channels,
                     .out = {columns.at(picture, 0, first), columns.pitch}});
    }
  });
  kernels.slide({.kind = Windows::Kind::sum,
                 .in = {columns.data, in.width * columns.pitch},
                 .rows = 1,
                 .columns = in.width,
                 .column_step = columns.pitch,
                 .scale = 1 / static_cast<float>(in.height * in.width),
                 .outputs = in.pictures,
                 .channels = in.channels,
                 .out = {out.data, out.pitch}});
}

}  // namespace tercel::cpu
