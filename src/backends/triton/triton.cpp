#include <curl/curl.h>
#include <grpcpp/grpcpp.h>

#include <algorithm>
#include <atomic>
#include <thread>

#include "backends/triton/client.h"
#include "base/error.h"
#include "base/text.h"

namespace tercel::triton {
namespace {

constexpr int kPassesInFlight = 4;  // Enough to keep a server busy while tensors travel both ways.

/// A model on a server. It is safe to share between threads.
class Remote {
 public:
  explicit Remote(Address address) : address_(std::move(address)), policy_(Policy::parse(address_.query)) {}

  std::unique_ptr<Client> connect() const {
    return address_.is_grpc ? grpc_client(address_, policy_) : http_client(address_, policy_);
  }

  Description describe() const {
    return retrying([client = connect()] { return client->describe(); });
  }

  /// Once the retries have run out, each call gets one attempt until one succeeds. Otherwise a dead server would cost
  /// all the pauses again for every picture that is left.
  template <class Attempt>
  std::invoke_result_t<Attempt> retrying(const Attempt& attempt) const {
    constexpr std::chrono::milliseconds kFirstPause(250);
    constexpr std::chrono::milliseconds kLongestPause(8000);
    std::chrono::milliseconds pause = kFirstPause;
    for (int retry = 0;; ++retry, pause = std::min(2 * pause, kLongestPause)) {
      try {
        auto result = attempt();
        is_down_ = false;
        return result;
      } catch (const Outage& outage) {
        if (retry == policy_.retries || is_down_) {
          is_down_ = true;
          fail(ErrorKind::unavailable, "the Triton server at {} does not answer: {}", address_.server, outage.what());
        }
      }
      std::this_thread::sleep_for(pause);
    }
  }

 private:
  Address address_;
  Policy policy_;
  mutable std::atomic<bool> is_down_ = false;
};

class TritonRequest final : public Request {
 public:
  TritonRequest(const Remote& remote, const Signature& signature)
      : remote_(remote), signature_(signature), client_(remote.connect()), buffers_(signature.inputs.size()) {}

  Tensor input(std::size_t index, const Shape& shape) override {
    return buffers_.at(index).resize(signature_.inputs[index].type, shape);
  }

  std::vector<Tensor> run() override {
    std::vector<NamedTensor> inputs;
    inputs.reserve(signature_.inputs.size());
    for (const Port& port : signature_.inputs) inputs.push_back({port.name, buffers_[inputs.size()].tensor()});
    const std::vector<NamedTensor> named = remote_.retrying([&] { return client_->infer(inputs); });
    std::vector<Tensor> outputs;
    for (const Port& port : signature_.outputs) {
      const auto found = std::ranges::find(named, port.name, &NamedTensor::name);
      if (found == named.end()) fail(ErrorKind::model, "the server's reply lacks the output {}", port.name);
      outputs.push_back(found->tensor);
    }
    return outputs;
  }

 private:
  const Remote& remote_;
  const Signature& signature_;
  std::unique_ptr<Client> client_;
  std::vector<TensorBuffer> buffers_;
};

class TritonProgram final : public Program {
 public:
  TritonProgram(Address address, int streams)
      : remote_(std::move(address)), streams_(streams), signature_(remote_.describe().signature) {
    std::ranges::sort(signature_.outputs, {}, &Port::name);  // A configuration lists them in any order.
  }

  const Signature& signature() const override { return signature_; }
  int streams() const override { return streams_; }
  Placement placement() const override { return {"a server"}; }
  std::unique_ptr<Request> create_request() const override {
    return std::make_unique<TritonRequest>(remote_, signature_);
  }

 private:
  Remote remote_;
  int streams_;
  Signature signature_;
};

Address required_address(const std::string& url) {
  std::optional<Address> address = Address::parse(url);
  if (!address) fail(ErrorKind::argument, "a model on a Triton server is at SCHEME://HOST:PORT/NAME or /NAME/VERSION");
  return *std::move(address);
}

/// The query is judged only once this has shown that it is not that of a download.
bool answers_over_http(const Address& address) {
  try {
    return is_http_server(address, Policy::parse(address.query));
  } catch (const Error&) {
    return is_http_server(address, {});
  }
}

class TritonBackend final : public Backend {
 public:
  std::string version() const override {
    return fmt::format("Triton's protocols, through libcurl {} and gRPC {}",
                       curl_version_info(CURLVERSION_NOW)->version, grpc::Version());
  }

  std::vector<std::string> devices() const override { return {"the server's"}; }

  std::optional<std::string> metadata(const std::string& url) const override {
    const std::optional<Address> address = Address::parse(url);
    const bool is_grpc = lowercase(url).starts_with("grpc");
    if (!is_grpc && (!address || !answers_over_http(*address))) return std::nullopt;
    return Remote(required_address(url)).describe().metadata;
  }

  std::unique_ptr<Program> compile(const ModelContent& model, const CompileOptions& options) const override {
    return std::make_unique<TritonProgram>(required_address(model.path.string()),
                                           options.streams > 1 ? kPassesInFlight : 1);
  }
};

}  // namespace
}  // namespace tercel::triton

TERCEL_MODULE(tercel::triton::TritonBackend)
