#include <curl/curl.h>

#include <algorithm>
#include <atomic>
#include <thread>

#include "backends/triton/client.h"
#include "base/error.h"
#include "base/text.h"

namespace tercel::triton {
namespace {

constexpr int kRequestsInFlight = 4;  // Enough to keep a server busy while tensors travel both ways.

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

/// How many items of a batch go into one request. It is safe to share between threads.
class BatchLimit {
 public:
  explicit BatchLimit(const Description& model)
      : can_split_(std::ranges::all_of(model.signature.inputs, has_open_batch) &&
                   std::ranges::all_of(model.signature.outputs, has_open_batch)),
        most_(model.largest_batch > 0 ? model.largest_batch : INT64_MAX) {}

  /// The size of the batch; 0 if these inputs must travel whole.
  std::int64_t items_in(std::span<const NamedTensor> inputs) const {
    if (!can_split_ || inputs.empty()) return 0;
    const std::int64_t count = inputs.front().tensor.shape().at(0);
    const auto has_as_many = [&](const NamedTensor& input) { return input.tensor.shape().at(0) == count; };
    return std::ranges::all_of(inputs, has_as_many) ? count : 0;
  }

  std::int64_t most() const { return most_; }
  /// A server does not say how many bytes it takes, so this is learnt from a request of `refused` items.
  void halve(std::int64_t refused) const { most_ = (refused + 1) / 2; }

 private:
  static bool has_open_batch(const Port& port) { return !port.shape.empty() && port.shape.front() == kDynamic; }

  bool can_split_;
  mutable std::atomic<std::int64_t> most_;
};

/// `count` items along the first axis, which share the tensor's elements.
Tensor items_of(const Tensor& batch, std::int64_t first, std::int64_t count) {
  Shape shape = batch.shape();
  shape.front() = count;
  return {batch.type(), shape, batch[first].data()};
}

/// Copies the outputs for some items to their place in those for the whole batch, which the first call makes.
void gather(const std::vector<Tensor>& part, std::int64_t first, std::int64_t count, std::int64_t batch,
            std::vector<Tensor>& whole) {
  for (std::size_t i = 0; i < part.size(); ++i) {
    Shape shape = part[i].shape();
    if (!shape.empty()) shape.front() = batch;
    if (first == 0) whole.emplace_back(part[i].type(), shape);
    if (shape.empty() || part[i].shape().front() != count || shape != whole[i].shape() ||
        part[i].type() != whole[i].type())
      fail(ErrorKind::model,
           "the server takes the batch only in parts, whose outputs do not fit together. Lower batch");
    std::ranges::copy_n(static_cast<const char*>(part[i].data()), static_cast<std::ptrdiff_t>(part[i].byte_size()),
                        static_cast<char*>(whole[i][first].data()));
  }
}

class TritonRequest final : public Request {
 public:
  TritonRequest(const Remote& remote, const Signature& signature, const BatchLimit& limit)
      : remote_(remote),
        signature_(signature),
        limit_(limit),
        client_(remote.connect()),
        buffers_(signature.inputs.size()) {}

  Tensor input(std::size_t index, const Shape& shape) override {
    return buffers_.at(index).resize(signature_.inputs[index].type, shape);
  }

  std::vector<Tensor> run() override {
    std::vector<NamedTensor> inputs;
    inputs.reserve(signature_.inputs.size());
    for (const Port& port : signature_.inputs) inputs.push_back({port.name, buffers_[inputs.size()].tensor()});
    const std::int64_t batch = limit_.items_in(inputs);
    if (batch < 2) return infer(inputs);

    std::vector<Tensor> outputs;
    for (std::int64_t first = 0; first < batch;) {
      const std::int64_t count = std::min(limit_.most(), batch - first);
      std::vector<NamedTensor> part = inputs;
      for (NamedTensor& input : part) input.tensor = items_of(input.tensor, first, count);
      try {
        if (count == batch) return infer(part);
        gather(infer(part), first, count, batch, outputs);
        first += count;
      } catch (const TooLarge&) {
        if (count == 1) throw;
        limit_.halve(count);
      }
    }
    return outputs;
  }

 private:
  std::vector<Tensor> infer(std::span<const NamedTensor> inputs) {
    const std::vector<NamedTensor> named = remote_.retrying([&] { return client_->infer(inputs); });
    std::vector<Tensor> outputs;
    for (const Port& port : signature_.outputs) {
      const auto found = std::ranges::find(named, port.name, &NamedTensor::name);
      if (found == named.end()) fail(ErrorKind::model, "the server's reply lacks the output {}", port.name);
      outputs.push_back(found->tensor);
    }
    return outputs;
  }

  const Remote& remote_;
  const Signature& signature_;
  const BatchLimit& limit_;
  std::unique_ptr<Client> client_;
  std::vector<TensorBuffer> buffers_;
};

class TritonProgram final : public Program {
 public:
  TritonProgram(Address address, int concurrency)
      : remote_(std::move(address)), concurrency_(concurrency), model_(remote_.describe()), limit_(model_) {
    std::ranges::sort(model_.signature.outputs, {}, &Port::name);  // A configuration lists them in any order.
  }

  const Signature& signature() const override { return model_.signature; }
  int concurrency() const override { return concurrency_; }
  Placement placement() const override { return {"a server"}; }
  std::unique_ptr<Request> create_request() const override {
    return std::make_unique<TritonRequest>(remote_, model_.signature, limit_);
  }

 private:
  Remote remote_;
  int concurrency_;
  Description model_;
  BatchLimit limit_;
};

Address required_address(const std::string& url) {
  std::optional<Address> address = Address::parse(url);
  if (!address)
    fail(ErrorKind::argument,
         "a model on a Triton server is at SCHEME://HOST:PORT/NAME, which /VERSION and /TASK may follow");
  return *std::move(address);
}

bool has_triton_options(const Address& address) {
  try {
    Policy::parse(address.query);
    return !address.query.empty();
  } catch (const Error&) {
    return false;  // It may be the query of a download.
  }
}

/// A URL without Triton's options gets one attempt, since it may be that of a download, which has retries of its own.
bool answers_over_http(const Address& address) {
  if (has_triton_options(address))
    return Remote(address).retrying([&] { return is_http_server(address, Policy::parse(address.query)); });
  try {
    return is_http_server(address, {});
  } catch (const Outage&) {
    return false;
  }
}

class TritonBackend final : public Backend {
 public:
  std::string version() const override {
    return fmt::format("Triton's protocols, through libcurl {} and gRPC {}",
                       curl_version_info(CURLVERSION_NOW)->version, grpc_version());
  }

  std::vector<std::string> devices() const override { return {"the server's"}; }

  std::optional<std::string> metadata(const std::string& url) const override {
    const std::optional<Address> address = Address::parse(url);
    const bool is_grpc = lowercase(url).starts_with("grpc");
    if (!is_grpc && (!address || !answers_over_http(*address))) return std::nullopt;
    const std::string stated = Remote(required_address(url)).describe().metadata;
    return stated.empty() && !address->task.empty() ? fmt::format("{{'task': '{}'}}", address->task) : stated;
  }

  std::unique_ptr<Program> compile(const ModelContent& model, const CompileOptions& options) const override {
    return std::make_unique<TritonProgram>(required_address(model.path.string()),
                                           options.concurrency > 1 ? kRequestsInFlight : 1);
  }
};

}  // namespace
}  // namespace tercel::triton

TERCEL_MODULE(tercel::triton::TritonBackend)
