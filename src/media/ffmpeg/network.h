#pragma once

#include <string>

#include "media/ffmpeg/common.h"
#include "media/ffmpeg/log.h"

namespace tercel::ffmpeg {

/// Holds all of one stream's connections to the rules: certificates are checked, what starts encrypted stays so, and
/// HTTP goes through the proxy that the environment names. It must stay where it is.
///
/// FFmpeg has options for only part of that. For the rest the guard must `hear` its log, in which each connection
/// announces itself, and FFmpeg's interrupt callback must ask whether it `objects`.
class NetworkGuard {
 public:
  explicit NetworkGuard(std::string url) : url_(std::move(url)) {}
  NetworkGuard(const NetworkGuard&) = delete;
  NetworkGuard& operator=(const NetworkGuard&) = delete;

  /// Before `context` is opened with `options`.
  void watch(AVFormatContext& context, AVDictionary*& options);
  void hear(const LogEntry& entry);

  /// Whether nothing more may be sent or received. Only while the context exists.
  bool objects();
  /// Why, if it has objected. It names no URL.
  const std::string& objection() const { return objection_; }

 private:
  /// All but RTSP open their URL through here, and HLS each of its playlists, keys and segments.
  int open_part(AVIOContext** part, const char* url, int flags, AVDictionary** given);

  /// For a URL that the stream leads to. Objects if it may not be opened, and gives the proxy for it, or "".
  std::string admit(std::string_view url);
  void require_host_check(std::string_view url);
  void secure_rtsps(void* connection);
  void object(std::string reason);

  std::string url_;
  const AVFormatContext* context_ = nullptr;
  bool has_secured_rtsps_ = false;
  std::string objection_;
};

}  // namespace tercel::ffmpeg
