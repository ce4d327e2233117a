// The drawn results on the screen, with a window for each live stream.

#include "media/display.h"
#include "sinks/outputs.h"

namespace tercel {
namespace {

class WindowSink final : public Sink {
 public:
  explicit WindowSink(SaveOptions options) : options_(std::move(options)) {}

  Commit prepare(Delivery& delivery) override {
    if (delivery.result.error) return nullptr;
    return [this, &result = delivery.result, drawing = delivery.drawn(options_)] { show(result, drawing); };
  }

  bool is_slow() const override { return true; }
  bool wants_more() const override { return !is_dismissed_; }

 private:
  void show(const Result& result, const Image& drawing) {
    constexpr std::chrono::milliseconds kForPicture{300};
    if (!std::exchange(has_opened_, true)) display_ = open_display();
    if (!display_) return;
    display_->show(result.frame && result.frame->arrival ? result.input : 0, result.path, drawing);
    is_dismissed_ = is_dismissed_ || display_->wants_to_quit(result.frame ? std::chrono::milliseconds() : kForPicture);
  }

  SaveOptions options_;
  bool has_opened_ = false;
  std::unique_ptr<Display> display_;  // Null if there is no screen.
  bool is_dismissed_ = false;
};

}  // namespace

std::unique_ptr<Sink> window_sink(const SaveOptions& options) { return std::make_unique<WindowSink>(options); }

}  // namespace tercel
