#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <stop_token>
#include <string>

#include "base/file.h"
#include "tercel/options.h"

// Fetches http(s) URLs, following redirects to the same two schemes. A failure is an Error that gives the cause, and
// leaves naming the URL to the caller.

namespace tercel {

struct Download {
  std::string url;
  ErrorKind kind = ErrorKind::model;
  fs::path folder;     ///< For the body. By default the system's folder for temporary files.
  std::string bearer;  ///< A token for the URL's own host, which no redirect takes to another.
  std::string etag;    ///< Of a copy at hand.
  int attempts = 1;    ///< After a failure that may pass, with growing pauses.
  std::string name;    ///< For `on_progress`.
  std::function<void(const DownloadProgress&)> on_progress;
  std::stop_token stop;
};

inline constexpr int kModelAttempts = 4;
inline constexpr int kNotModified = 304;
inline constexpr int kNotFound = 404;

struct Reply {
  int status = 0;
  std::unique_ptr<TemporaryFile> body;  ///< Whole, and only for a success.
  std::string etag;
  std::string error_code;  ///< X-Error-Code, by which the Hub says what it has not found.
};

/// A status that says what is wrong with the request is a reply. One that says the server is failing is an Error.
Reply request(const Download& download);

/// The body, or an Error for any other status.
std::unique_ptr<TemporaryFile> download(const Download& download);

}  // namespace tercel
