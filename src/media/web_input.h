#pragma once

#include <memory>
#include <stop_token>
#include <string>

#include "base/file.h"
#include "media/video.h"

namespace tercel {

/// What an http(s) URL has answered with. For an HLS playlist, which has to be fetched again and again, both are empty.
struct WebInput {
  std::unique_ptr<TemporaryFile> file;
  ReadBytes stream;  ///< The reply from its first byte, if it is live.
};

/// Tells a file from a live stream by the start of one request, since a link or a camera may be good for only one.
WebInput open_web_input(const std::string& url, const std::stop_token& stop);

}  // namespace tercel
