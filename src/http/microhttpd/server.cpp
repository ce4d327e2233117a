// The HTTP module: libmicrohttpd, on one thread of its own.

#include <microhttpd.h>
#include <sys/resource.h>

#include <algorithm>
#include <atomic>
#include <thread>

#include <netinet/in.h>
#include <utility>
#include "base/error.h"
#include "base/handle.h"
#include "base/limits.h"
#include "base/stopwatch.h"
#include "base/text.h"
#include "http/http.h"
#include "http/microhttpd/deadlines.h"
#include "http/microhttpd/form.h"
#include "http/microhttpd/listener.h"

namespace tercel::microhttpd {
namespace {

using Phase = Deadlines::Phase;

/// One request, from its first line until its answer has been sent.
struct Exchange {
  HttpRequest request;
  Stopwatch watch;
  bool is_screened = false;
  bool is_known = false;
  std::size_t held_bytes = 0;
  /// A refusal that waits for the body's end, or the handler's answer.
  std::optional<HttpResponse> response;
};

struct Connection {
  int socket = -1;
  std::string client;
  std::optional<Exchange> exchange;
  bool has_unread = false;
};

Connection* state_of(MHD_Connection* connection) {
  return static_cast<Connection*>(
      MHD_get_connection_info(connection, MHD_CONNECTION_INFO_SOCKET_CONTEXT)->socket_context);
}

MHD_Result add_value(void* context, MHD_ValueKind kind, const char* name, std::size_t name_size, const char* value,
                     std::size_t value_size) noexcept {
  HttpRequest& request = *static_cast<HttpRequest*>(context);
  const std::string_view text(value, value_size);
  if (kind == MHD_GET_ARGUMENT_KIND) {
    request.fields.push_back({{name, name_size}, std::string(text)});
  } else {
    std::string& joined = request.headers[lowercase({name, name_size})];
    joined.append(joined.empty() ? "" : ", ").append(trim(text));
  }
  return MHD_YES;
}

sockaddr_storage peer_of(int socket) {
  sockaddr_storage address{};
  socklen_t size = sizeof address;
  getpeername(socket, reinterpret_cast<sockaddr*>(&address), &size);
  return address;
}

/// Raises the process's limit on open files as far as the connections need, and throws if it cannot.
void make_room_for(int connections) {
  constexpr rlim_t kOtherFiles = 192;
  const rlim_t needed = connections + kOtherFiles;
  rlimit files{};
  if (getrlimit(RLIMIT_NOFILE, &files) != 0 || files.rlim_cur >= needed) return;
  files.rlim_cur = needed;
  if (setrlimit(RLIMIT_NOFILE, &files) != 0)
    fail(ErrorKind::argument, "connections={} needs {} open files, and this process may have {}", connections, needed,
         files.rlim_max);
}

/// The library at work. All but `stop_accepting` and `tend` runs on the library's thread.
class Daemon {
 public:
  Daemon(const Listener& listener, HttpHandler& handler, const HttpLimits& limits)
      : handler_(handler), limits_(limits), deadlines_(limits, [this](int socket, const HttpResponse& response) {
          handler_.record({.client = host_of(peer_of(socket))}, response, limits_.patience.count());
        }) {
    constexpr std::size_t kHeadBytes = 1 << 16;
    constexpr unsigned kFlags = unsigned{MHD_USE_POLL_INTERNAL_THREAD} | unsigned{MHD_ALLOW_SUSPEND_RESUME};
    // clang-format off
    daemon_.reset(MHD_start_daemon(kFlags, 0, nullptr, nullptr, on_request, this,
        MHD_OPTION_LISTEN_SOCKET, listener.socket(),
        MHD_OPTION_CONNECTION_LIMIT, static_cast<unsigned>(limits.connections),
        MHD_OPTION_CONNECTION_MEMORY_LIMIT, kHeadBytes,
        MHD_OPTION_NOTIFY_CONNECTION, on_connection, this,
        MHD_OPTION_URI_LOG_CALLBACK, on_first_line, this,
        MHD_OPTION_NOTIFY_COMPLETED, on_completed, this,
        MHD_OPTION_END));
    // clang-format on
    if (!daemon_) fail(ErrorKind::unavailable, "libmicrohttpd cannot start");
  }

  /// Those that have connected and wait to be accepted are still served.
  void stop_accepting() {
    is_stopping_ = true;
    const int listener = MHD_quiesce_daemon(daemon_.get());
    for (int socket = 0; (socket = accept(listener, nullptr, nullptr)) >= 0;) last_comers_.push_back(socket);
  }

  /// Ends the connections that are overdue, and lets last comers take their places. Returns how many are left.
  std::size_t tend() {
    std::size_t open = deadlines_.enforce(is_stopping_);
    for (; !last_comers_.empty() && std::cmp_less(open, limits_.connections); ++open, last_comers_.pop_back()) {
      const sockaddr_storage address = peer_of(last_comers_.back());
      MHD_add_connection(daemon_.get(), last_comers_.back(), reinterpret_cast<const sockaddr*>(&address),
                         sizeof(sockaddr_in6));
    }
    return open;
  }

 private:
  static void on_connection(void* context, MHD_Connection* connection, void** state,
                            MHD_ConnectionNotificationCode event) noexcept {
    Deadlines& deadlines = static_cast<Daemon*>(context)->deadlines_;
    if (event == MHD_CONNECTION_NOTIFY_STARTED) {
      const int socket = MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
      *state = std::make_unique<Connection>(Connection{socket, host_of(peer_of(socket))}).release();
      deadlines.enter(socket, Phase::idle);
    } else if (const std::unique_ptr<Connection> closed{static_cast<Connection*>(*state)}) {
      deadlines.forget(closed->socket, closed->has_unread);
    }
  }

  static void* on_first_line(void* context, const char* /*target*/, MHD_Connection* connection) noexcept {
    Connection& state = *state_of(connection);
    static_cast<Daemon*>(context)->deadlines_.enter(state.socket, Phase::receiving);
    state.exchange.emplace();
    state.has_unread = true;
    return nullptr;
  }

  static MHD_Result on_request(void* context, MHD_Connection* connection, const char* path, const char* method,
                               const char* /*version*/, const char* piece, std::size_t* size,
                               void** /*state*/) noexcept {
    Daemon& self = *static_cast<Daemon*>(context);
    try {
      Exchange& exchange = state_of(connection)->exchange.value();
      if (!std::exchange(exchange.is_screened, true)) return self.take_head(connection, exchange, method, path);
      if (*size == 0) return self.take_end(connection, exchange);
      self.take_piece(exchange, {piece, std::exchange(*size, 0)});
      return MHD_YES;
    } catch (const std::exception&) {
      return MHD_NO;
    }
  }

  static void on_completed(void* context, MHD_Connection* connection, void** /*state*/,
                           MHD_RequestTerminationCode /*how*/) noexcept {
    Daemon& self = *static_cast<Daemon*>(context);
    Connection& state = *state_of(connection);
    if (state.exchange) self.drop_body(*state.exchange);
    state.exchange.reset();
    self.deadlines_.enter(state.socket, Phase::idle);
  }

  MHD_Result take_head(MHD_Connection* connection, Exchange& exchange, const char* method, const char* path) {
    HttpRequest& request = exchange.request = {state_of(connection)->client, method, path};
    for (const MHD_ValueKind kind : {MHD_HEADER_KIND, MHD_GET_ARGUMENT_KIND})
      MHD_get_connection_values_n(connection, kind, add_value, &request);
    const bool is_too_large = parse_number<std::size_t>(request.header("content-length")) > limits_.body_bytes;
    exchange.response = handler_.screen(request);
    exchange.is_known = handler_.knows(request);
    if (!exchange.response && is_too_large) exchange.response = too_large();
    // Otherwise the body is read and dropped, so that the connection can be used again.
    const bool answers_now = exchange.response && (is_too_large || !request.header("expect").empty());
    return answers_now ? send(connection, exchange) : MHD_YES;
  }

  void take_piece(Exchange& exchange, std::string_view piece) {
    const std::size_t most_held = std::max(exchange.is_known ? 256 * limits::kMebi : 0, 2 * limits_.body_bytes);
    if (exchange.response) return;
    if (exchange.held_bytes + piece.size() > limits_.body_bytes) {
      exchange.response = too_large();
    } else if (held_with(exchange) + piece.size() > most_held) {
      exchange.response = refusal(HttpStatus::unavailable, "the server holds as many pictures as it can");
    }
    if (exchange.response) return drop_body(exchange);
    exchange.request.body += piece;
    exchange.held_bytes += piece.size();
    held_with(exchange) += piece.size();
  }

  /// The library calls this again once the handler has answered.
  MHD_Result take_end(MHD_Connection* connection, Exchange& exchange) {
    Connection& state = *state_of(connection);
    state.has_unread = false;
    try {
      if (!exchange.response) read_form(connection, exchange.request);
    } catch (const Error& error) {
      exchange.response = refusal(HttpStatus::bad_request, error.what());
    }
    if (exchange.response) return send(connection, exchange);
    if (!deadlines_.enter(state.socket, Phase::working)) return MHD_NO;

    exchange.request.is_abandoned = [socket = state.socket] {
      char next = 0;
      const ssize_t count = recv(socket, &next, 1, MSG_PEEK | MSG_DONTWAIT);
      return count == 0 || (count < 0 && errno != EAGAIN);
    };
    MHD_suspend_connection(connection);
    handler_.handle(exchange.request, [connection, &exchange](HttpResponse response) {
      exchange.response = std::move(response);
      MHD_resume_connection(connection);
    });
    return MHD_YES;
  }

  MHD_Result send(MHD_Connection* connection, Exchange& exchange) {
    if (!deadlines_.enter(state_of(connection)->socket, Phase::sending)) return MHD_NO;
    drop_body(exchange);
    HttpResponse& response = exchange.response.value();
    handler_.record(exchange.request, response, exchange.watch.elapsed() / 1000);
    response.headers["Content-Type"] = response.type;
    response.headers["X-Content-Type-Options"] = "nosniff";
    if (is_stopping_) response.headers["Connection"] = "close";
    // The exchange outlasts the sending.
    const Handle<MHD_Response, MHD_destroy_response> sent(
        MHD_create_response_from_buffer(response.body.size(), response.body.data(), MHD_RESPMEM_PERSISTENT));
    if (!sent) return MHD_NO;
    for (const auto& [name, value] : response.headers) MHD_add_response_header(sent.get(), name.c_str(), value.c_str());
    return MHD_queue_response(connection, static_cast<unsigned>(response.status), sent.get());
  }

  std::size_t& held_with(const Exchange& exchange) { return exchange.is_known ? known_bytes_ : strangers_bytes_; }

  void drop_body(Exchange& exchange) {
    held_with(exchange) -= std::exchange(exchange.held_bytes, 0);
    std::string().swap(exchange.request.body);
    exchange.request.fields.clear();
  }

  HttpResponse too_large() const {
    return refusal(HttpStatus::content_too_large, fmt::format("the body is larger than max_body={} megabytes",
                                                              static_cast<double>(limits_.body_bytes) / 1e6));
  }

  HttpHandler& handler_;
  const HttpLimits limits_;
  Deadlines deadlines_;
  std::size_t known_bytes_ = 0;  // Of all such bodies together, as is the next.
  std::size_t strangers_bytes_ = 0;
  std::vector<int> last_comers_;  // Accepted as it stopped, and not yet given to the library.
  std::atomic<bool> is_stopping_ = false;
  Handle<MHD_Daemon, MHD_stop_daemon> daemon_;  // Last, so that its thread ends while the rest still exists.
};

class Server final : public HttpServer {
 public:
  Server(const std::string& host, int port) : listener_(host, port) {}

  std::string url() const override { return listener_.url(); }
  bool is_on_loopback() const override { return listener_.is_on_loopback(); }

  void run(HttpHandler& handler, const HttpLimits& limits, const std::stop_token& stop,
           const std::function<void()>& on_listening) override {
    constexpr std::chrono::milliseconds kTick(25);
    make_room_for(limits.connections);
    listener_.listen();
    on_listening();
    Daemon daemon(listener_, handler, limits);
    for (; !stop.stop_requested(); std::this_thread::sleep_for(kTick)) daemon.tend();

    daemon.stop_accepting();
    shutdown(listener_.socket(), SHUT_RDWR);  // It may be closed only once the library has stopped.
    do {
      std::this_thread::sleep_for(kTick);
    } while (daemon.tend() > 0);
  }

 private:
  Listener listener_;
};

class Microhttpd final : public HttpModule {
 public:
  std::string version() const override { return fmt::format("libmicrohttpd {}", MHD_get_version()); }

  std::unique_ptr<HttpServer> bind(const std::string& host, int port) const override {
    return std::make_unique<Server>(host, port);
  }
};

}  // namespace

}  // namespace tercel::microhttpd

TERCEL_MODULE(tercel::microhttpd::Microhttpd)
