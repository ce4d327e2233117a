#include "serve/request_log.h"

#include <fmt/chrono.h>
#include <poll.h>
#include <unistd.h>

#include <algorithm>
#include <ctime>
#include "tercel/error.h"

namespace tercel {
namespace {

/// A pipe that is writable takes 4096 bytes without waiting, and an escaped byte is printed as four.
std::string_view shortened(std::string_view text) {
  constexpr std::size_t kLongest = 300;
  return text.empty() ? "-" : text.substr(0, kLongest);
}

bool is_word(std::string_view text) {
  return std::ranges::all_of(text, [](char each) { return each >= 'A' && each <= 'Z'; });
}

bool output_has_room() {
  pollfd output{STDOUT_FILENO, POLLOUT};
  return poll(&output, 1, 0) == 1 && output.revents == POLLOUT;
}

}  // namespace

void RequestLog::write(const HttpRequest& head, const HttpResponse& response, double seconds) {
  if (console_ == nullptr) return;
  std::string line = fmt::format("{:%FT%TZ} {} {} {:?} {} {:.1f}ms", fmt::gmtime(std::time(nullptr)),
                                 shortened(head.client), is_word(head.method) ? shortened(head.method) : "-",
                                 shortened(head.path), static_cast<int>(response.status), seconds * 1000);
  if (!response.note.empty()) line += fmt::format(" {:?}", shortened(response.note));

  const std::scoped_lock lock(mutex_);
  try {
    if (output_has_room()) return console_->line(line);
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): a full disk must not end the service.
  }
  ++dropped_;
}

}  // namespace tercel
