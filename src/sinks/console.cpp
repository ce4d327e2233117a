#include "sinks/console.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>

#include "base/environment.h"
#include "base/error.h"
#include "base/text.h"

namespace tercel {
namespace {

constexpr const char* kEraseLine = "\r\x1b[K";

constexpr double kMillisecondsBetweenDraws = 100;

bool can_redraw() { return isatty(STDERR_FILENO) == 1 && environment("TERM") != "dumb"; }

int terminal_columns() {
  winsize size{};
  return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

/// Never wider than the terminal, since a line that wraps cannot be erased.
std::string format_bar(double fraction, const std::string& amount, double seconds) {
  constexpr int kWidest = 40;
  const auto left = static_cast<std::int64_t>(fraction > 0 ? std::min(seconds * (1 - fraction) / fraction, 1e7) : 0);
  const std::string figures = fmt::format(" {:3.0f}%  {}  {}:{:02} left", 100 * fraction, amount, left / 60, left % 60);
  const int room = terminal_columns() - 1;
  const int width = std::clamp(room - static_cast<int>(figures.size()), 0, kWidest);
  std::string bar;
  for (int cell = 0; cell < width; ++cell) bar += cell < fraction * width ? "█" : "░";
  return bar + figures.substr(0, room);
}

}  // namespace

Console::Console(std::stop_token stop) : stop_(std::move(stop)), is_terminal_(can_redraw()) {
  set_warning_handler([this](std::string_view message) { write(Level::notice, "tercel: warning: ", message); });
}

Console::~Console() {
  if (!writer_) set_warning_handler(nullptr);
  end_progress();
}

bool Console::write(Level level, std::string_view prefix, std::string_view text) {
  std::FILE* stream = level == Level::line ? lines_ : stderr;
  if (writer_) {
    if (level == Level::error) prefix = {};
    writer_(level == Level::line && stream == stderr ? Level::notice : level, std::string(prefix) + printable(text));
    return true;
  }
  const std::string whole = fmt::format("{}{}\n", prefix, printable(text));
  const std::scoped_lock lock(mutex_);
  if (!bar_.empty()) std::fputs(kEraseLine, stderr);
  const bool written = std::fputs(whole.c_str(), stream) >= 0 && std::fflush(stream) == 0;
  std::fputs(bar_.c_str(), stderr);
  return written;
}

void Console::line(std::string_view text) {
  if (!write(Level::line, "", text)) fail(ErrorKind::output, "the console's output is closed or full");
}

void Console::error(std::string_view text) { write(Level::error, "tercel: error: ", text); }

void Console::start() {
  end_progress();
  has_started_ = true;
  done_ = 0;
  since_start_.lap();
}

void Console::advance(double fraction) {
  if (!is_terminal_ || (++done_ > 1 && since_bar_.elapsed() < kMillisecondsBetweenDraws)) return;
  since_bar_.lap();
  const double seconds = since_start_.elapsed() / 1000;
  show_bar(format_bar(std::clamp(fraction, 0.0, 1.0),
                      fmt::format("{} done  {:.1f}/s", done_, static_cast<double>(done_) / seconds), seconds));
}

void Console::download(const DownloadProgress& progress) {
  constexpr double kMegabytesWorthNaming = 0.1;
  const double received = static_cast<double>(progress.received) / 1e6;
  const double total = static_cast<double>(progress.total) / 1e6;
  if (std::max(received, total) < kMegabytesWorthNaming) return;
  if (download_ != progress.name) {
    download_ = progress.name;
    since_start_.lap();
    write(Level::notice, "tercel: downloading ",
          total > 0 ? fmt::format("{}, {:.1f} MB", download_, total) : download_);
  }
  if (progress.received == progress.total) return end_progress();
  if (!is_terminal_ || since_bar_.elapsed() < kMillisecondsBetweenDraws) return;
  since_bar_.lap();
  show_bar(format_bar(total > 0 ? std::min(received / total, 1.0) : 0, fmt::format("{:.1f} MB", received),
                      since_start_.elapsed() / 1000));
}

void Console::end_progress() { show_bar({}); }

void Console::show_bar(std::string bar) {
  const std::scoped_lock lock(mutex_);
  if (!bar_.empty() || !bar.empty()) std::fputs((kEraseLine + bar).c_str(), stderr);
  bar_ = std::move(bar);
}

}  // namespace tercel
