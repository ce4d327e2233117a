#pragma once

#include <chrono>
#include <memory>
#include <optional>
#include <string>

#include "backends/backend.h"
#include "base/environment.h"
#include "tercel/error.h"

// KServe's inference protocol, version 2, with Triton's binary tensors and model configuration.

namespace tercel::triton {

/// From SCHEME://HOST:PORT/NAME[/VERSION][/TASK][?timeout=SECONDS&retries=N&ca=FILE].
struct Address {
  bool is_grpc = false;
  bool is_secure = false;
  bool is_loopback = false;  ///< The server is on this machine, which a proxy would take for its own.
  std::string server;        ///< HOST:PORT.
  std::string credentials;   ///< USER:PASSWORD, for HTTP.
  std::string model;
  std::string version;  ///< Empty for the server's choice.
  std::string task;     ///< Empty if the URL does not say.
  std::string query;

  /// Nothing if the URL has another form.
  static std::optional<Address> parse(const std::string& text);
};

struct Policy {
  std::chrono::milliseconds timeout = std::chrono::seconds(60);  ///< For each attempt.
  int retries = 4;
  /// Certificates to trust in place of the system's. Empty for those.
  std::string authority_file = certificates_file();

  /// From a URL's query. Throws for a key or value that it does not take.
  static Policy parse(std::string_view query);
};

/// A failure that may pass: the server is out of reach, overloaded or restarting.
class Outage : public Error {
 public:
  explicit Outage(const std::string& cause) : Error(ErrorKind::unavailable, cause) {}
};

/// The server, or a proxy before it, takes no request of this size.
class TooLarge : public Error {
 public:
  explicit TooLarge(const std::string& cause) : Error(ErrorKind::limit, cause) {}
};

struct Description {
  Signature signature;
  std::string metadata;            ///< The parameter of that name in the model's configuration.
  std::int64_t largest_batch = 0;  ///< Its max_batch_size: 0 unless the server joins requests along their first axis.
};

struct NamedTensor {
  std::string name;
  Tensor tensor;
};

/// One connection, for one thread at a time. Each call is one attempt.
class Client {
 public:
  virtual ~Client() = default;

  virtual Description describe() = 0;
  /// The outputs own their memory.
  virtual std::vector<NamedTensor> infer(std::span<const NamedTensor> inputs) = 0;
};

std::unique_ptr<Client> http_client(const Address& address, const Policy& policy);
std::unique_ptr<Client> grpc_client(const Address& address, const Policy& policy);
/// "none" in a build without it.
std::string grpc_version();

/// Whether what answers there speaks the protocol. Throws an Outage; any other failure is a no.
bool is_http_server(const Address& address, const Policy& policy);

/// The protocol's names, such as "FP32".
std::string_view type_name(ElementType type);
ElementType type_named(std::string_view name);

/// A copy of an output's bytes. Throws unless they are as many as its shape says.
Tensor received(std::string_view type, const Shape& shape, std::string_view bytes);

}  // namespace tercel::triton
