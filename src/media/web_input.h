#pragma once

#include <memory>
#include <stop_token>
#include <string>

#include "base/file.h"

namespace tercel {

/// Downloads what an http(s) URL names, with one request, since a link may be good for only one. Null if the start of
/// the reply shows a live stream: Motion JPEG, HLS, or video that has no end in sight.
std::unique_ptr<TemporaryFile> download_unless_stream(const std::string& url, const std::stop_token& stop);

}  // namespace tercel
