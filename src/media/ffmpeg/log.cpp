#include "media/ffmpeg/log.h"

extern "C" {
#include <libavutil/log.h>
}

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdio>
#include <new>
#include <utility>

namespace tercel::ffmpeg {
namespace {

std::atomic<void (*)(const LogEntry&)> on_any_thread = nullptr;
thread_local const std::function<void(const LogEntry&)>* on_this_thread = nullptr;

void dispatch(void* sender, int /*level*/, const char* format, va_list given) noexcept {
  va_list arguments;
  va_copy(arguments, given);
  const LogEntry entry(sender, format, arguments);
  on_any_thread.load()(entry);
  try {
    if (on_this_thread != nullptr) (*on_this_thread)(entry);
  } catch (const std::bad_alloc&) {  // NOLINT(bugprone-empty-catch): it must not cross FFmpeg's C frames.
  }
  va_end(arguments);
}

}  // namespace

bool LogEntry::is_from_protocol(std::string_view name) const {
  const AVClass* type = sender_ != nullptr ? *static_cast<const AVClass**>(sender_) : nullptr;
  return type != nullptr && type->class_name == std::string_view("URLContext") && type->item_name(sender_) == name;
}

bool LogEntry::starts_with_any(std::initializer_list<std::string_view> formats) const {
  return std::ranges::any_of(formats, [own = std::string_view(format_)](auto start) { return own.starts_with(start); });
}

std::string LogEntry::text() const {
  std::array<char, 4096> text{};
  va_list arguments;
  va_copy(arguments, arguments_);
  std::vsnprintf(text.data(), text.size(), format_, arguments);
  va_end(arguments);
  return text.data();
}

void take_over_log(void (*hear)(const LogEntry&)) {
  on_any_thread = hear;
  av_log_set_callback(dispatch);
}

Listening::Listening(std::function<void(const LogEntry&)> hear)
    : hear_(std::move(hear)), outer_(std::exchange(on_this_thread, &hear_)) {}

Listening::~Listening() { on_this_thread = outer_; }

}  // namespace tercel::ffmpeg
