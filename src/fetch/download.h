#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <stop_token>
#include <string>
#include <vector>

#include "base/file.h"
#include "tercel/options.h"

// Fetches http(s) URLs, following redirects but never from https to http. A failure is an Error that gives the cause,
// and leaves naming the URL to the caller.

namespace tercel {

/// One answer of a server.
struct Response {
  std::map<std::string, std::string, std::less<>> headers;  ///< By their names in lower case.

  /// Empty if there is none.
  std::string header(std::string_view name) const;
};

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
  bool is_head = false;  ///< Asks only for the headers.
  bool follows_redirects = true;
  bool may_be_camera = false;  ///< So the server may ask for the URL's password as a digest.
};

inline constexpr int kModelAttempts = 4;
inline constexpr int kNotModified = 304;
inline constexpr int kNotFound = 404;
inline constexpr int kNotImplemented = 501;

/// Whether nobody on the way can read a token: over https, or on this machine. No other URL is sent one.
bool can_carry_token(const std::string& url);

struct Reply {
  int status = 0;
  std::unique_ptr<TemporaryFile> body;  ///< Whole, and only for a success.
  std::vector<Response> responses;      ///< Each redirect, and then the last answer. There is at least one.
};

/// A status that says what is wrong with the request is a reply. One that says the server is failing is an Error.
Reply request(const Download& download);

class Transfer;
/// Writes the `start` that has been received, and then the rest of the body.
std::unique_ptr<TemporaryFile> save_body(Transfer& transfer, std::string start, const Download& download);

/// The body, or an Error for any other status.
std::unique_ptr<TemporaryFile> download(const Download& download);

}  // namespace tercel
