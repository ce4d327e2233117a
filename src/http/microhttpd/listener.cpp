#include "http/microhttpd/listener.h"

#include <netdb.h>
#include <netinet/in.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <system_error>
#include <utility>

#include "base/error.h"
#include "base/handle.h"

namespace tercel::microhttpd {
namespace {

/// Of a name's addresses the first in IPv4, which more clients reach.
const addrinfo& preferred(const addrinfo* first) {
  for (const addrinfo* each = first; each != nullptr; each = each->ai_next) {
    if (each->ai_family == AF_INET) return *each;
  }
  return *first;
}

void set_option(int socket, int level, int name, int value) { setsockopt(socket, level, name, &value, sizeof value); }

}  // namespace

Listener::Listener(const std::string& host, int port) {
  const bool has_brackets = host.starts_with('[') && host.ends_with(']');
  const std::string name = has_brackets ? host.substr(1, host.size() - 2) : host;
  const addrinfo wanted{.ai_flags = AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  if (const int failure = getaddrinfo(name.c_str(), std::to_string(port).c_str(), &wanted, &found))
    fail(ErrorKind::argument, "host={} is no address: {}", host, gai_strerror(failure));
  const Handle<addrinfo, freeaddrinfo> addresses(found);
  const addrinfo& address = preferred(found);

  socket_ = ::socket(address.ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
  if (socket_ >= 0) set_option(socket_, SOL_SOCKET, SO_REUSEADDR, 1);  // So that it can start again at once.
  if (socket_ >= 0 && address.ai_family == AF_INET6) set_option(socket_, IPPROTO_IPV6, IPV6_V6ONLY, 0);
  if (socket_ < 0 || bind(socket_, address.ai_addr, address.ai_addrlen) != 0) {
    const std::string cause = std::generic_category().message(errno);
    close();
    fail(ErrorKind::argument, "host={} port={} cannot be served: {}", host, port, cause);
  }
  socklen_t size = sizeof address_;
  getsockname(socket_, reinterpret_cast<sockaddr*>(&address_), &size);
}

std::string Listener::url() const {
  const std::string host = host_of(address_);
  if (address_.ss_family == AF_INET6)
    return fmt::format("http://[{}]:{}", host, ntohs(reinterpret_cast<const sockaddr_in6&>(address_).sin6_port));
  return fmt::format("http://{}:{}", host, ntohs(reinterpret_cast<const sockaddr_in&>(address_).sin_port));
}

bool Listener::is_on_loopback() const {
  const std::string host = host_of(address_);
  return host == "::1" || host.starts_with("127.");
}

void Listener::listen() const {
  if (::listen(socket_, SOMAXCONN) == 0) return;
  const std::string cause = std::generic_category().message(errno);
  fail(ErrorKind::argument, "{} cannot be served: {}", url(), cause);
}

void Listener::close() {
  if (socket_ >= 0) ::close(std::exchange(socket_, -1));
}

std::string host_of(const sockaddr_storage& address) {
  std::array<char, NI_MAXHOST> host{};
  const socklen_t size = address.ss_family == AF_INET6 ? sizeof(sockaddr_in6) : sizeof(sockaddr_in);
  getnameinfo(reinterpret_cast<const sockaddr*>(&address), size, host.data(), host.size(), nullptr, 0, NI_NUMERICHOST);
  return host.data();
}

}  // namespace tercel::microhttpd
