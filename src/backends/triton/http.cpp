#include <curl/curl.h>

#include "backends/triton/client.h"
#include "base/error.h"
#include "base/handle.h"
#include "base/json.h"
#include "base/limits.h"
#include "base/text.h"

namespace tercel::triton {
namespace {

using Json = nlohmann::json;

/// Says how much of a body is JSON. The tensors follow that, in its order.
constexpr const char* kJsonLength = "Inference-Header-Content-Length";

bool may_pass(CURLcode code) {
  return code == CURLE_COULDNT_CONNECT || code == CURLE_OPERATION_TIMEDOUT || code == CURLE_GOT_NOTHING ||
         code == CURLE_SEND_ERROR || code == CURLE_RECV_ERROR || code == CURLE_PARTIAL_FILE ||
         code == CURLE_COULDNT_RESOLVE_HOST || code == CURLE_HTTP2 || code == CURLE_HTTP2_STREAM ||
         code == CURLE_SSL_CONNECT_ERROR;
}

bool may_pass(long status) { return status == 429 || status == 502 || status == 503 || status == 504; }

std::vector<Port> listed_ports(const Json& list) {
  std::vector<Port> ports;
  for (const Json& port : list)
    ports.push_back(
        {port.at("name"), type_named(port.at("datatype").get<std::string>()), integers_of(port.at("shape"))});
  return ports;
}

auto reading_reply(auto action) {
  try {
    return action();
  } catch (const Json::exception&) {
    fail(ErrorKind::model, "the server's reply does not follow the KServe protocol");
  }
}

class HttpClient final : public Client {
 public:
  HttpClient(const Address& address, const Policy& policy)
      : root_(fmt::format("http{}://{}{}/v2", address.is_secure ? "s" : "",
                          address.credentials.empty() ? "" : address.credentials + '@', address.server)),
        model_(fmt::format("/models/{}{}{}", address.model, address.version.empty() ? "" : "/versions/",
                           address.version)) {
    if (!curl_) throw std::bad_alloc();
    set(CURLOPT_NOSIGNAL, 1L);
    set(CURLOPT_TIMEOUT_MS, static_cast<long>(policy.timeout.count()));
    set(CURLOPT_MAXFILESIZE_LARGE, static_cast<curl_off_t>(limits::kReplyBytes.value()));
    set(CURLOPT_WRITEFUNCTION, on_data);
    set(CURLOPT_WRITEDATA, this);
    if (address.is_loopback) set(CURLOPT_PROXY, "");
    if (!policy.authority_file.empty()) {
      set(CURLOPT_CAINFO, policy.authority_file.c_str());
      set(CURLOPT_CAPATH, static_cast<const char*>(nullptr));  // Or the system's would be trusted too.
    }
  }

  bool is_server() {
    const Json server = get("");
    return server.contains("name") && server.contains("extensions");
  }

  Description describe() override {
    return reading_reply([&] {
      const Json model = get(model_);
      const Json config = get(model_ + "/config");
      return Description{{listed_ports(model.at("inputs")), listed_ports(model.at("outputs"))},
                         config.value("/parameters/metadata/string_value"_json_pointer, ""),
                         integer_of(config.value("max_batch_size", Json(0)))};
    });
  }

  std::vector<NamedTensor> infer(std::span<const NamedTensor> inputs) override {
    Json header{{"parameters", {{"binary_data_output", true}}}};
    for (const auto& [name, tensor] : inputs) {
      header["inputs"].push_back({{"name", name},
                                  {"shape", tensor.shape()},
                                  {"datatype", type_name(tensor.type())},
                                  {"parameters", {{"binary_data_size", tensor.byte_size()}}}});
    }
    request_.assign(header.dump());
    const std::string length = fmt::format("{}: {}", kJsonLength, request_.size());
    for (const NamedTensor& input : inputs)
      request_.append(static_cast<const char*>(input.tensor.data()), input.tensor.byte_size());

    headers_.reset(curl_slist_append(nullptr, length.c_str()));
    for (const char* line : {"Content-Type: application/octet-stream", "Expect:"})
      curl_slist_append(headers_.get(), line);
    set(CURLOPT_HTTPHEADER, headers_.get());
    set(CURLOPT_POSTFIELDS, request_.data());
    set(CURLOPT_POSTFIELDSIZE_LARGE, static_cast<curl_off_t>(request_.size()));
    perform(model_ + "/infer");
    return reading_reply([&] { return outputs(); });
  }

 private:
  void set(CURLoption option, auto value) { curl_easy_setopt(curl_.get(), option, value); }

  static std::size_t on_data(const char* bytes, std::size_t /*one*/, std::size_t count, HttpClient* client) noexcept {
    try {
      limits::kReplyBytes.check(client->reply_.size() + count, "the reply");
      client->reply_.append(bytes, count);
      return count;
    } catch (...) {
      client->failure_ = std::current_exception();
      return 0;
    }
  }

  void perform(const std::string& path) {
    reply_.clear();
    set(CURLOPT_URL, (root_ + path).c_str());
    const CURLcode code = curl_easy_perform(curl_.get());
    if (failure_) std::rethrow_exception(std::exchange(failure_, nullptr));
    if (code == CURLE_FILESIZE_EXCEEDED) limits::kReplyBytes.refuse("the reply");
    if (may_pass(code)) throw Outage(curl_easy_strerror(code));
    if (code != CURLE_OK) fail(ErrorKind::unavailable, "{}", curl_easy_strerror(code));
    long status = 0;
    curl_easy_getinfo(curl_.get(), CURLINFO_RESPONSE_CODE, &status);
    if (status == 200) return;
    const Json reply = Json::parse(reply_, nullptr, false);
    const bool says_why = reply.is_object() && reply.value("error", Json()).is_string();
    const std::string cause = says_why ? reply["error"].get<std::string>() : fmt::format("HTTP status {}", status);
    if (may_pass(status)) throw Outage(cause);
    if (status == 413 || cause.find("--http-max-input-size") != std::string::npos)
      throw TooLarge(fmt::format("the server takes no request of {} bytes: {}", request_.size(), cause));
    fail(ErrorKind::model, "the server says: {}", cause);
  }

  Json get(const std::string& path) {
    set(CURLOPT_HTTPGET, 1L);
    perform(path);
    return Json::parse(reply_);
  }

  std::vector<NamedTensor> outputs() const {
    curl_header* length = nullptr;
    const bool is_stated = curl_easy_header(curl_.get(), kJsonLength, 0, CURLH_HEADER, -1, &length) == CURLHE_OK;
    std::string_view rest = reply_;
    const auto take = [&](std::size_t count) {
      const std::string_view taken = rest.substr(0, count);
      rest.remove_prefix(taken.size());
      return taken;
    };
    const Json header =
        Json::parse(take(is_stated ? parse_number<std::size_t>(length->value).value_or(0) : rest.size()));
    std::vector<NamedTensor> tensors;
    for (const Json& output : header.at("outputs")) {
      const std::string_view bytes =
          take(integer_of(output.value("/parameters/binary_data_size"_json_pointer, Json(0))));
      tensors.push_back({output.at("name"),
                         received(output.at("datatype").get<std::string>(), integers_of(output.at("shape")), bytes)});
    }
    return tensors;
  }

  std::string root_;
  std::string model_;
  std::string request_;
  std::string reply_;
  std::exception_ptr failure_;  // Kept here, since it must not pass through libcurl.
  Handle<curl_slist, curl_slist_free_all> headers_;
  Handle<CURL, curl_easy_cleanup> curl_{curl_easy_init()};
};

}  // namespace

std::unique_ptr<Client> http_client(const Address& address, const Policy& policy) {
  return std::make_unique<HttpClient>(address, policy);
}

bool is_http_server(const Address& address, const Policy& policy) {
  try {
    return HttpClient(address, policy).is_server();
  } catch (const Outage&) {
    throw;
  } catch (const std::exception&) {
    return false;
  }
}

}  // namespace tercel::triton
