#pragma once

#include <memory>
#include <stop_token>
#include <string>

#include "base/file.h"

namespace tercel {

/// Fetches an http(s) URL, following redirects to the same two schemes. A failure is an Error of `kind`, which gives
/// the cause and leaves naming the URL to the caller.
std::unique_ptr<TemporaryFile> download(const std::string& url, ErrorKind kind, std::stop_token stop = {});

}  // namespace tercel
