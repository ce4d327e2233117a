#pragma once

#include <chrono>
#include <functional>
#include <map>
#include <mutex>
#include <vector>

#include "http/http.h"

namespace tercel::microhttpd {

/// Ends the connections of slow clients. The library only notices one that sends nothing at all, and a byte now and
/// then would hold a connection for ever. Safe from any thread.
class Deadlines {
 public:
  using Clock = std::chrono::steady_clock;
  enum class Phase : std::uint8_t { idle, receiving, working, sending };

  /// `on_late` is told of each request that is answered here, since it did not arrive in time.
  Deadlines(const HttpLimits& limits, std::function<void(int socket, const HttpResponse&)> on_late);
  Deadlines(const Deadlines&) = delete;
  Deadlines& operator=(const Deadlines&) = delete;
  ~Deadlines();

  /// Starts a phase's time. Returns false if the connection has been ended.
  bool enter(int socket, Phase phase);
  /// Must be called before the library closes the socket. `has_unread` says that the client may still be sending.
  void forget(int socket, bool has_unread);

  /// Ends what is overdue, and returns how many connections are left. A server that is stopping, or has no room for
  /// another connection, keeps no idle one.
  std::size_t enforce(bool is_stopping);

 private:
  struct Watched {
    Phase phase = Phase::idle;
    Clock::time_point since;
    bool is_ended = false;
  };
  /// Closing a socket with unread bytes resets it, and the client would lose our answer. So it is first read empty.
  struct Lingering {
    int socket = -1;
    Clock::time_point since;
  };

  void end(int socket, Watched& connection);

  const HttpLimits limits_;
  const std::function<void(int, const HttpResponse&)> on_late_;
  std::mutex mutex_;
  std::map<int, Watched> connections_;
  std::vector<Lingering> lingering_;
};

}  // namespace tercel::microhttpd
