#pragma once

#include <chrono>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "fetch/download.h"

namespace tercel {

/// A failure that may not happen again.
class Transient : public Error {
 public:
  Transient(ErrorKind kind, const std::string& message, std::chrono::seconds retry_after = {})
      : Error(kind, message), retry_after_(retry_after) {}

  /// The pause that the server asked for.
  std::chrono::seconds retry_after() const { return retry_after_; }

 private:
  std::chrono::seconds retry_after_;
};

/// One request, whose reply is read piece by piece. It may move between threads, and destroying it hangs up.
class Transfer {
 public:
  explicit Transfer(Download download);
  Transfer(const Transfer&) = delete;
  Transfer& operator=(const Transfer&) = delete;
  ~Transfer();

  /// What has come of the body since the last call. It waits only briefly, and so may give nothing. It throws if the
  /// transfer breaks off or is stopped, or if the server is failing. Any other status is a reply with no body.
  std::string receive();
  bool has_ended() const;
  /// Lets the server be silent for any time, where the caller keeps its own watch.
  void stop_timing();

  // These hold once some of the body has come, or the transfer has ended.
  int status() const;
  /// Each redirect, and then the last answer. There is at least one.
  std::vector<Response> responses() const;

 private:
  struct Curl;

  std::unique_ptr<Curl> curl_;
};

}  // namespace tercel
