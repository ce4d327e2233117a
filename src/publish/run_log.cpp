#include "publish/run_log.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/log.h"
#include "base/text.h"
#include "fetch/url.h"
#include "media/frame.h"
#include "tercel/version.h"

namespace tercel {

void print_banner(Console& console, const std::string& model, Task task, const std::string& runtime) {
  console.line(fmt::format("Tercel {}: {} ({}) with {}", version(), public_name(model), to_string(task), runtime));
  console.line("");
}

void RunLog::add(const Result& result, Names names) {
  if (result.error) {
    failed_.insert(result.input);
    return console_.error(result.error->what());
  }
  ++done_;
  total_.preprocess += result.speed.preprocess;
  total_.inference += result.speed.inference;
  total_.postprocess += result.speed.postprocess;
  last_input_ = result.geometry.size();
  if (verbose_) {
    console_.line(fmt::format("{}: {}x{} {}, {:.1f}ms", prefix(result), last_input_.height, last_input_.width,
                              summary(result, names), result.speed.inference));
  }

  double part = 1;  // Of this input.
  if (result.frame) {
    if (result.frame->arrival) return add_arrival(result, *result.frame->arrival);
    part = static_cast<double>(result.frame->number) /
           static_cast<double>(std::max(result.frame->count, result.frame->number));
  }
  console_.progress((static_cast<double>(result.input) + part) / static_cast<double>(inputs_), done_);
}

std::string RunLog::prefix(const Result& result) const {
  const std::string place = fmt::format("{}/{}", result.input + 1, inputs_);
  if (!result.frame) return fmt::format("image {} {}", place, result.path);
  if (result.frame->arrival) return fmt::format("stream {} (frame {}) {}", place, result.frame->number, result.path);
  if (is_page(*result.frame))
    return fmt::format("image {} (page {}/{}) {}", place, result.frame->number, result.frame->count, result.path);
  return fmt::format("video {} (frame {}/{}) {}", place, result.frame->number, result.frame->count, result.path);
}

void RunLog::add_arrival(const Result& result, const Arrival& arrival) {
  StreamTotals& totals = streams_[result.input];
  totals = {result.path, totals.frames + 1, totals.dropped + arrival.dropped, totals.down + arrival.gap};
  if (arrival.gap > 0) warn("{}: the stream is back, after {:.1f} s", result.path, arrival.gap);
}

void RunLog::print_speed(double seconds, int batch, int channels) const {
  if (!verbose_ || done_ == 0) return;
  const auto count = static_cast<double>(done_);
  console_.line(fmt::format(
      "Speed: {:.1f}ms preprocess, {:.1f}ms inference, {:.1f}ms postprocess per image at shape ({}, {}, {}, {})",
      total_.preprocess / count, total_.inference / count, total_.postprocess / count,
      std::min<std::size_t>(batch, done_), channels, last_input_.height, last_input_.width));
  if (done_ > 1 && streams_.empty()) {
    console_.line(fmt::format("Overall: {} images in {:.2f}s, {:.1f}ms per image, with the stages overlapped", done_,
                              seconds, 1000 * seconds / count));
  }
}

void RunLog::print_losses() const {
  for (const auto& [input, stream] : streams_) {
    if (stream.dropped > 0 || stream.down > 0)
      warn("{}: {} used and {} dropped, and gaps of {:.1f} s", stream.path, plural(stream.frames, "frame"),
           stream.dropped, stream.down);
  }
  if (!failed_.empty() && inputs_ > 1) console_.error(fmt::format("{} of {} inputs failed", failed_.size(), inputs_));
}

}  // namespace tercel
