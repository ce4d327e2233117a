// What the console says of a run: a line for each result, the progress, and the totals.

#include "base/log.h"
#include "base/text.h"
#include "media/frame.h"
#include "sinks/outputs.h"

namespace tercel {
namespace {

class ConsoleSink final : public Sink {
 public:
  ConsoleSink(const OutputOptions& options, const RunFacts& run, const std::vector<bool>& done, Console& console)
      : console_(console),
        verbose_(options.verbose),
        jsonl_(options.jsonl),
        batch_(run.batch),
        channels_(run.channels),
        skipped_(std::ranges::count(done, true)),
        inputs_(done.size() - skipped_) {}

  Commit prepare(Delivery& delivery) override {
    return [this, &delivery] { print(delivery.result, delivery.names); };
  }

  void close() override { console_.end_progress(); }

  void finish(const Totals& totals) override {
    if (verbose_ && skipped_ > 0)
      console_.line(fmt::format("Skipped {} that {} already holds", plural(skipped_, "input"), jsonl_));
    if (verbose_ && totals.pictures > 0) print_speed(totals);
    for (const auto& [input, stream] : streams_) {
      if (stream.dropped > 0 || stream.down > 0) {
        warn("{}: {} used and {} dropped, and gaps of {:.1f} s", stream.path, plural(stream.frames, "frame"),
             stream.dropped, stream.down);
      }
    }
    if (totals.failed_inputs > 0 && inputs_ > 1)
      console_.error(fmt::format("{} of {} inputs failed", totals.failed_inputs, inputs_));
  }

 private:
  struct StreamTotals {
    std::string path;
    std::size_t frames = 0;
    std::size_t dropped = 0;
    double down = 0;  // Seconds.
  };

  void print(const Result& result, Names names) {
    if (result.error) return console_.error(result.error->what());
    last_input_ = result.geometry.size();
    if (verbose_) {
      console_.line(fmt::format("{}: {}x{} {}, {:.1f}ms", prefix(result), last_input_.height, last_input_.width,
                                summary(result, names), result.speed.inference));
    }
    if (result.frame && result.frame->arrival) return add_arrival(result, *result.frame->arrival);
    const VideoFrame frame = result.frame.value_or(VideoFrame{.number = 1});
    const double part = static_cast<double>(frame.number) / static_cast<double>(std::max(frame.count, frame.number));
    console_.advance((static_cast<double>(result.input) + part) / static_cast<double>(inputs_));
  }

  std::string prefix(const Result& result) const {
    const std::string place = fmt::format("{}/{}", result.input + 1, inputs_);
    if (!result.frame) return fmt::format("image {} {}", place, result.path);
    if (result.frame->arrival) return fmt::format("stream {} (frame {}) {}", place, result.frame->number, result.path);
    if (is_page(*result.frame))
      return fmt::format("image {} (page {}/{}) {}", place, result.frame->number, result.frame->count, result.path);
    return fmt::format("video {} (frame {}/{}) {}", place, result.frame->number, result.frame->count, result.path);
  }

  void add_arrival(const Result& result, const Arrival& arrival) {
    StreamTotals& totals = streams_[result.input];
    totals = {result.path, totals.frames + 1, totals.dropped + arrival.dropped, totals.down + arrival.gap};
    if (arrival.gap > 0) warn("{}: the stream is back, after {:.1f} s", result.path, arrival.gap);
  }

  void print_speed(const Totals& totals) const {
    console_.line(fmt::format("{} at shape ({}, {}, {}, {})", speed_line(totals.mean),
                              std::min(batch_, totals.pictures), channels_, last_input_.height, last_input_.width));
    if (totals.pictures == 1 || !streams_.empty()) return;
    console_.line(fmt::format("Overall: {} images in {:.2f}s, {:.1f}ms per image, with the stages overlapped",
                              totals.pictures, totals.seconds,
                              1000 * totals.seconds / static_cast<double>(totals.pictures)));
  }

  Console& console_;
  const bool verbose_;  // Without it, only failures and losses are printed.
  const std::string jsonl_;
  const std::size_t batch_;
  const int channels_;
  const std::size_t skipped_;
  const std::size_t inputs_;
  std::map<std::size_t, StreamTotals> streams_;
  Size last_input_;
};

}  // namespace

std::unique_ptr<Sink> console_sink(const OutputOptions& options, const RunFacts& run, const std::vector<bool>& done,
                                   Console& console) {
  return std::make_unique<ConsoleSink>(options, run, done, console);
}

}  // namespace tercel
