#include "http/http.h"

#include <nlohmann/json.hpp>
#include "base/json.h"

namespace tercel {

HttpResponse refusal(HttpStatus status, std::string_view cause) {
  constexpr std::size_t kLongestCause = 1000;  // It may quote the request.
  HttpResponse response{.status = status, .note = std::string(cause.substr(0, kLongestCause))};
  const nlohmann::ordered_json body{{"success", false}, {"error", response.note}};
  response.body = dumped(body) + '\n';
  if (status == HttpStatus::unauthorized) response.headers["WWW-Authenticate"] = "Bearer";
  if (status == HttpStatus::unavailable) response.headers.emplace("Retry-After", "1");
  return response;
}

}  // namespace tercel
