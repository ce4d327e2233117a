#pragma once

#include <sys/socket.h>

#include <string>

namespace tercel::microhttpd {

/// A socket that is bound to an address, and closed on destruction.
class Listener {
 public:
  Listener(const std::string& host, int port);
  Listener(const Listener&) = delete;
  Listener& operator=(const Listener&) = delete;
  ~Listener() { close(); }

  int socket() const { return socket_; }
  std::string url() const;
  bool is_on_loopback() const;

  void listen() const;
  void close();

 private:
  int socket_ = -1;
  sockaddr_storage address_{};
};

/// As "127.0.0.1" or "::1".
std::string host_of(const sockaddr_storage& address);

}  // namespace tercel::microhttpd
