#include "http/microhttpd/deadlines.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <cerrno>

namespace tercel::microhttpd {
namespace {

using namespace std::chrono_literals;

/// Long enough for a request that is already on its way.
constexpr auto kShortIdle = 500ms;
constexpr auto kLongestLinger = 5s;
constexpr std::size_t kMostLingering = 64;

/// Returns whether the client may send more.
bool discard_unread(int socket) {
  constexpr int kMostReads = 256;
  std::array<char, 1 << 16> bytes;  // NOLINT(cppcoreguidelines-pro-type-member-init): it is never read.
  for (int reads = 0; reads < kMostReads; ++reads) {
    const ssize_t count = recv(socket, bytes.data(), bytes.size(), MSG_DONTWAIT);
    if (count <= 0) return count < 0 && errno == EAGAIN;
  }
  return true;
}

}  // namespace

Deadlines::Deadlines(const HttpLimits& limits, std::function<void(int, const HttpResponse&)> on_late)
    : limits_(limits), on_late_(std::move(on_late)) {}

Deadlines::~Deadlines() {
  for (const Lingering& each : lingering_) close(each.socket);
}

bool Deadlines::enter(int socket, Phase phase) {
  const std::scoped_lock lock(mutex_);
  Watched& connection = connections_[socket];
  if (!connection.is_ended) connection = {phase, Clock::now()};
  return !connection.is_ended;
}

void Deadlines::forget(int socket, bool has_unread) {
  const std::scoped_lock lock(mutex_);
  connections_.erase(socket);
  if (!has_unread || lingering_.size() >= kMostLingering) return;
  if (const int copy = fcntl(socket, F_DUPFD_CLOEXEC, 0); copy >= 0) lingering_.push_back({copy, Clock::now()});
}

std::size_t Deadlines::enforce(bool is_stopping) {
  const std::scoped_lock lock(mutex_);
  const Clock::time_point now = Clock::now();
  const bool keeps_idle = !is_stopping && std::ssize(connections_) < limits_.connections;
  for (auto& [socket, connection] : connections_) {
    if (connection.is_ended || connection.phase == Phase::working) continue;
    const auto spent = now - connection.since;
    if (spent > limits_.patience || (connection.phase == Phase::idle && !keeps_idle && spent > kShortIdle))
      end(socket, connection);
  }
  std::erase_if(lingering_, [&](const Lingering& each) {
    const bool is_over = !discard_unread(each.socket) || now - each.since > kLongestLinger;
    if (is_over) close(each.socket);
    return is_over;
  });
  return connections_.size() + lingering_.size();
}

void Deadlines::end(int socket, Watched& connection) {
  connection.is_ended = true;
  if (connection.phase == Phase::receiving) {  // The library cannot answer in the middle of a request.
    const HttpResponse late =
        refusal(HttpStatus::request_timeout,
                fmt::format("the request did not arrive within timeout={} seconds", limits_.patience.count()));
    const std::string text = fmt::format(
        "HTTP/1.1 408 Request Timeout\r\nConnection: close\r\nContent-Type: {}\r\nContent-Length: {}\r\n\r\n{}",
        late.type, late.body.size(), late.body);
    send(socket, text.data(), text.size(), MSG_DONTWAIT | MSG_NOSIGNAL);
    on_late_(socket, late);
  }
  shutdown(socket, SHUT_RDWR);  // The library then finds it closed.
}

}  // namespace tercel::microhttpd
