#pragma once

// FFmpeg tells of much that matters only in its log: a missing reference frame, a lost packet, a redirection.

#include <cstdarg>
#include <functional>
#include <initializer_list>
#include <string>
#include <string_view>

namespace tercel::ffmpeg {

/// Valid only while it is being heard.
class LogEntry {
 public:
  LogEntry(void* sender, const char* format, va_list& arguments)
      : sender_(sender), format_(format), arguments_(arguments) {}

  /// One of FFmpeg's objects, or null.
  void* sender() const { return sender_; }
  /// Whether the sender is a connection by this protocol.
  bool is_from_protocol(std::string_view name) const;
  /// Compares its printf format, which costs next to nothing.
  bool starts_with_any(std::initializer_list<std::string_view> formats) const;
  /// It may hold a password, so it is never shown.
  std::string text() const;

 private:
  void* sender_;
  const char* format_;
  va_list& arguments_;
};

/// Takes over the process's FFmpeg log, and prints none of it. `hear` gets the entries of every thread.
void take_over_log(void (*hear)(const LogEntry&));

/// While it exists, it also gets the entries of the thread that made it. `hear` may not call what logs.
class Listening {
 public:
  explicit Listening(std::function<void(const LogEntry&)> hear);
  Listening(const Listening&) = delete;
  Listening& operator=(const Listening&) = delete;
  ~Listening();

 private:
  std::function<void(const LogEntry&)> hear_;
  const std::function<void(const LogEntry&)>* outer_;
};

}  // namespace tercel::ffmpeg
