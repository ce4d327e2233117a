#include <grpcpp/create_channel.h>
#include <grpcpp/generic/generic_stub.h>
#include <grpcpp/grpcpp.h>

#include <cstdlib>
#include <future>
#include <mutex>
#include <protozero/pbf_writer.hpp>

#include "backends/triton/client.h"
#include "base/error.h"
#include "base/file.h"
#include "base/limits.h"
#include "base/protobuf.h"

namespace tercel::triton {
namespace {

using protobuf::Message;

// From Triton's grpc_service.proto and model_config.proto.
// clang-format off
struct RequestField { enum : std::uint8_t { model = 1, version = 2, inputs = 5, raw_inputs = 7 }; };
struct ReplyField { enum : std::uint8_t { outputs = 5, raw_outputs = 6 }; };
struct MetadataField { enum : std::uint8_t { inputs = 4, outputs = 5 }; };
struct TensorField { enum : std::uint8_t { name = 1, type = 2, shape = 3 }; };
struct ConfigField { enum : std::uint8_t { config = 1, largest_batch = 4, parameters = 14, parameter_text = 1 }; };
// clang-format on

std::vector<Port> ports_of(const std::vector<Message>& tensors) {
  std::vector<Port> ports;
  ports.reserve(tensors.size());
  for (const Message& tensor : tensors) {
    ports.push_back({std::string(tensor.text(TensorField::name)), type_named(tensor.text(TensorField::type)),
                     tensor.numbers<std::int64_t>(TensorField::shape)});
  }
  return ports;
}

std::shared_ptr<grpc::Channel> open_channel(const Address& address, const Policy& policy) {
  constexpr int kReconnectMilliseconds = 200;  // Its own pauses would outlast those between the retries.
  grpc::ChannelArguments arguments;
  arguments.SetMaxReceiveMessageSize(static_cast<int>(limits::kReplyBytes.value()));
  arguments.SetInt(GRPC_ARG_INITIAL_RECONNECT_BACKOFF_MS, kReconnectMilliseconds);
  arguments.SetInt(GRPC_ARG_MAX_RECONNECT_BACKOFF_MS, kReconnectMilliseconds);
  if (address.is_loopback) arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  grpc::SslCredentialsOptions tls;
  if (address.is_secure && !policy.authority_file.empty()) {
    tls.pem_root_certs = concerning(policy.authority_file, ErrorKind::argument,
                                    [&] { return read_text(policy.authority_file, ErrorKind::argument); });
  }
  return grpc::CreateCustomChannel(
      address.server, address.is_secure ? grpc::SslCredentials(tls) : grpc::InsecureChannelCredentials(), arguments);
}

class GrpcClient final : public Client {
 public:
  GrpcClient(const Address& address, const Policy& policy)
      : stub_(open_channel(address, policy)), timeout_(policy.timeout) {
    protozero::pbf_writer fields(which_model_);
    fields.add_string(RequestField::model, address.model);
    fields.add_string(RequestField::version, address.version);
  }

  Description describe() override {
    return reading_reply([&] {
      const Message model = call("ModelMetadata", which_model_);
      Signature signature{ports_of(model.all(MetadataField::inputs)), ports_of(model.all(MetadataField::outputs))};
      const Message config = call("ModelConfig", which_model_)[ConfigField::config];
      const Message metadata = config.lookup(ConfigField::parameters, "metadata").value_or(Message());
      return Description{std::move(signature), std::string(metadata.text(ConfigField::parameter_text)),
                         config.integer(ConfigField::largest_batch)};
    });
  }

  std::vector<NamedTensor> infer(std::span<const NamedTensor> inputs) override {
    request_.assign(which_model_);
    protozero::pbf_writer fields(request_);
    for (const auto& [name, tensor] : inputs) {
      {
        protozero::pbf_writer input(fields, RequestField::inputs);
        input.add_string(TensorField::name, name);
        input.add_string(TensorField::type, std::string(type_name(tensor.type())));
        input.add_packed_int64(TensorField::shape, tensor.shape().begin(), tensor.shape().end());
      }
      fields.add_bytes(RequestField::raw_inputs, static_cast<const char*>(tensor.data()), tensor.byte_size());
    }
    return reading_reply([&] {
      const Message reply = call("ModelInfer", request_);
      std::vector<Message> contents = reply.all(ReplyField::raw_outputs);
      const std::vector<Message> outputs = reply.all(ReplyField::outputs);
      contents.resize(outputs.size());
      std::vector<NamedTensor> tensors;
      tensors.reserve(outputs.size());
      for (const Message& output : outputs) {
        tensors.push_back({std::string(output.text(TensorField::name)),
                           received(output.text(TensorField::type), output.numbers<std::int64_t>(TensorField::shape),
                                    contents[tensors.size()].encoded())});
      }
      return tensors;
    });
  }

 private:
  template <class Action>
  static std::invoke_result_t<Action> reading_reply(Action action) {
    try {
      return action();
    } catch (const protozero::exception&) {
      fail(ErrorKind::model, "the server's reply does not follow the KServe protocol");
    }
  }

  /// The reply lasts until the next call.
  Message call(std::string_view method, const std::string& request) {
    grpc::ClientContext context;
    context.set_deadline(std::chrono::system_clock::now() + timeout_);
    const grpc::Slice slice(request);  // A copy, which gRPC may keep after a time-out.
    const grpc::ByteBuffer sent(&slice, 1);
    grpc::ByteBuffer answer;
    const auto done = std::make_shared<std::promise<grpc::Status>>();
    std::future<grpc::Status> outcome = done->get_future();
    stub_.UnaryCall(&context, fmt::format("/inference.GRPCInferenceService/{}", method), {}, &sent, &answer,
                    [done](const grpc::Status& status) { done->set_value(status); });

    const grpc::Status status = outcome.get();
    if (status.error_code() == grpc::UNAVAILABLE || status.error_code() == grpc::DEADLINE_EXCEEDED)
      throw Outage(status.error_message());
    if (status.error_code() == grpc::RESOURCE_EXHAUSTED) throw TooLarge(status.error_message());
    if (!status.ok() || !answer.DumpToSingleSlice(&reply_).ok())
      fail(ErrorKind::model, "the server says: {}", status.error_message());
    return Message({reinterpret_cast<const char*>(reply_.begin()), reply_.size()});
  }

  grpc::GenericStub stub_;
  std::chrono::milliseconds timeout_;
  std::string which_model_;  // Every request starts with these fields.
  std::string request_;
  grpc::Slice reply_;
};

}  // namespace

std::string grpc_version() { return grpc::Version(); }

std::unique_ptr<Client> grpc_client(const Address& address, const Policy& policy) {
  // gRPC would print what its status also says. This variable is the one switch that all its versions have.
  static std::once_flag once;
  std::call_once(once, [] { setenv("GRPC_VERBOSITY", "NONE", 0); });  // NOLINT(concurrency-mt-unsafe)
  return std::make_unique<GrpcClient>(address, policy);
}

}  // namespace tercel::triton
