#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "base/module.h"

namespace tercel {

/// A part of a form, or a pair of the query.
struct HttpField {
  std::string name;
  std::string value;
  std::string file_name;  ///< Empty unless a form states one.
};

struct HttpRequest {
  std::string client;  ///< Its address.
  std::string method;
  std::string path;                                         ///< Unescaped, and without the query.
  std::map<std::string, std::string, std::less<>> headers;  ///< By lowercase name. Repeated ones are joined by commas.
  std::vector<HttpField> fields;                            ///< The query's, and then those of a form in the body.
  std::string body;                                         ///< Empty if it was a form.
  /// Whether the client has closed its connection. It can be asked until the request is answered.
  std::function<bool()> is_abandoned;

  /// Empty if there is none.
  std::string_view header(std::string_view name) const {
    const auto found = headers.find(name);
    return found == headers.end() ? std::string_view() : found->second;
  }
};

enum class HttpStatus : std::uint16_t {
  ok = 200,
  bad_request = 400,
  unauthorized = 401,
  forbidden = 403,
  not_found = 404,
  method_not_allowed = 405,
  request_timeout = 408,
  content_too_large = 413,
  unsupported_media_type = 415,
  internal_error = 500,
  unavailable = 503,
};

struct HttpResponse {
  HttpStatus status = HttpStatus::ok;
  std::string type = "application/json";
  std::string body;
  std::map<std::string, std::string> headers;
  std::string note;  ///< For the log. It is not sent.
};

/// An answer whose JSON names the cause, with the headers that its status calls for.
HttpResponse refusal(HttpStatus status, std::string_view cause);

/// What a server asks of its user. All calls come from the server's own threads, and none may wait or throw.
class HttpHandler {
 public:
  using Reply = std::function<void(HttpResponse)>;

  virtual ~HttpHandler() = default;

  /// Sees a request before its body is read, and may refuse it.
  virtual std::optional<HttpResponse> screen(const HttpRequest& head) = 0;
  /// Whether its head already shows that it may ask. Strangers' bodies share less memory, and none of the others'.
  virtual bool knows(const HttpRequest& head) const = 0;
  /// Takes a whole request, which lasts until `reply` is called. That must happen once, on any thread.
  virtual void handle(HttpRequest& request, Reply reply) = 0;
  /// Is told of each answer as it is sent, with the seconds since the request's first line.
  virtual void record(const HttpRequest& head, const HttpResponse& response, double seconds) = 0;
};

struct HttpLimits {
  std::size_t body_bytes = 0;
  int connections = 0;
  /// For a client to send a request, to take its answer, or to stay idle.
  std::chrono::duration<double> patience{};
};

/// It holds its port from the start, but refuses connections until `run`.
class HttpServer {
 public:
  virtual ~HttpServer() = default;

  /// As "http://127.0.0.1:8000".
  virtual std::string url() const = 0;
  virtual bool is_on_loopback() const = 0;
  /// Calls `on_listening`, and serves until `stop`. It then takes no more connections, and finishes what is under way.
  virtual void run(HttpHandler& handler, const HttpLimits& limits, const std::stop_token& stop,
                   const std::function<void()>& on_listening) = 0;
};

class HttpModule : public Module {
 public:
  /// Port 0 takes a free one. Throws if the address cannot be had.
  virtual std::unique_ptr<HttpServer> bind(const std::string& host, int port) const = 0;
};

inline constexpr ModuleName kHttpModule{"http", "libmicrohttpd"};

}  // namespace tercel
