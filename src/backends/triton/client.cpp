#include "backends/triton/client.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <regex>

#include "base/error.h"
#include "base/text.h"
#include "fetch/url.h"
#include "spec/task.h"

namespace tercel::triton {
namespace {

using TypeName = std::pair<ElementType, std::string_view>;

constexpr auto kTypeNames = [] {
  using enum ElementType;
  return std::to_array<TypeName>({{float32, "FP32"},
                                  {float16, "FP16"},
                                  {bfloat16, "BF16"},
                                  {float64, "FP64"},
                                  {uint8, "UINT8"},
                                  {int8, "INT8"},
                                  {int16, "INT16"},
                                  {int32, "INT32"},
                                  {int64, "INT64"},
                                  {boolean, "BOOL"}});
}();

}  // namespace

std::optional<Address> Address::parse(const std::string& text) {
  constexpr std::size_t kLongest = 2000;  // The matcher recurses for each character.
  static const std::regex form(R"(/([^/]+)(?:/(\d+))?(?:/([a-z]+))?/?)", std::regex::icase);
  const Url url = Url::parse(text).value_or(Url());
  std::smatch parts;
  if (!is_one_of(url.scheme, {"http", "https", "grpc", "grpcs"}) || url.path.size() > kLongest ||
      !std::regex_match(url.path, parts, form)) {
    return std::nullopt;
  }
  const std::string task = lowercase(parts.str(3));
  if (!task.empty() && !find_task(task)) return std::nullopt;
  const auto joined = [](const std::string& a, const std::string& b) { return b.empty() ? a : a + ':' + b; };
  return Address{.is_grpc = url.scheme.starts_with("grpc"),
                 .is_secure = url.scheme.ends_with('s'),
                 .is_loopback = is_on_loopback(text),
                 .server = joined(url.host, url.port),
                 .credentials = joined(url.user, url.password),
                 .model = parts[1],
                 .version = parts[2],
                 .task = task,
                 .query = url.query};
}

Policy Policy::parse(std::string_view query) {
  constexpr double kLongestSeconds = 86400;
  Policy policy;
  for (const std::string_view pair : split(query, '&')) {
    const std::string_view key = pair.substr(0, pair.find('='));
    const std::string_view value = pair.substr(std::min(key.size() + 1, pair.size()));
    if (key == "timeout") {
      const double seconds = parse_number<double>(value).value_or(0);
      if (std::isnan(seconds) || seconds <= 0 || seconds > kLongestSeconds)
        fail(ErrorKind::argument, "timeout is '{}', and must be above 0 and at most {} seconds", value,
             kLongestSeconds);
      policy.timeout = std::chrono::ceil<std::chrono::milliseconds>(std::chrono::duration<double>(seconds));
    } else if (key == "retries") {
      policy.retries = parse_number<int>(value).value_or(-1);
      if (policy.retries < 0) fail(ErrorKind::argument, "retries is '{}', and must be a number from 0", value);
    } else if (key == "ca") {
      policy.authority_file = value;
    } else if (!pair.empty()) {
      fail(ErrorKind::argument, "a Triton URL takes timeout, retries and ca, and not '{}'", key);
    }
  }
  return policy;
}

std::string_view type_name(ElementType type) {
  const auto* found = std::ranges::find(kTypeNames, type, &TypeName::first);
  return found == kTypeNames.end() ? "" : found->second;
}

ElementType type_named(std::string_view name) {
  const auto* found = std::ranges::find(kTypeNames, name, &TypeName::second);
  return found == kTypeNames.end() ? ElementType::undefined : found->first;
}

Tensor received(std::string_view type, const Shape& shape, std::string_view bytes) {
  const ElementType element = type_named(type);
  if (element == ElementType::undefined || Tensor::byte_size(element, shape) != bytes.size())
    fail(ErrorKind::model, "the server sent {} bytes for an output of {}{}", bytes.size(), type, to_string(shape));
  Tensor tensor(element, shape);
  std::ranges::copy(bytes, static_cast<char*>(tensor.data()));
  return tensor;
}

}  // namespace tercel::triton
