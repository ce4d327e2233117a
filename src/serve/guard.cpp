#include "serve/guard.h"

#include <arpa/inet.h>

#include <algorithm>

#include "base/digest.h"
#include "base/environment.h"
#include "base/error.h"
#include "base/file.h"
#include "base/text.h"

namespace tercel {
namespace {

std::string checked_token(std::string_view text) {
  const std::string_view token = trim(text);
  if (token.empty()) fail(ErrorKind::argument, "it holds no token");
  if (!std::ranges::all_of(token, [](char each) { return each > ' ' && each <= '~'; }))
    fail(ErrorKind::argument, "a token is one word of ASCII letters, digits and punctuation");
  return std::string(token);
}

/// Any port counts, since a tunnel may have its own.
bool names_loopback(std::string_view host) {
  const std::size_t colon = host.find_last_not_of("0123456789");
  if (colon != std::string_view::npos && host[colon] == ':') host = host.substr(0, colon);
  const std::string name = lowercase(host);
  in_addr address{};
  return is_one_of(name, {"localhost", "localhost.", "[::1]"}) ||
         (name.starts_with("127.") && inet_pton(AF_INET, name.c_str(), &address) == 1);
}

}  // namespace

std::string read_token(const std::filesystem::path& file) {
  if (!file.empty())
    return concerning(file.string(), ErrorKind::argument,
                      [&] { return checked_token(read_text(file, ErrorKind::argument)); });
  const std::optional<std::string> text = environment("TERCEL_TOKEN");
  return text ? concerning("TERCEL_TOKEN", ErrorKind::argument, [&] { return checked_token(*text); }) : "";
}

Guard::Guard(const std::string& token) : digest_(token.empty() ? "" : fingerprint({token})) {}

std::optional<HttpResponse> Guard::refuse_foreigner(const HttpRequest& request) const {
  if (has_token()) return std::nullopt;
  const std::string_view host = request.header("host");
  const std::string_view origin = request.header("origin");
  if (!host.empty() && !names_loopback(host))
    return refusal(HttpStatus::forbidden, fmt::format("the Host '{}' is served only if the server has a token", host));
  if (!origin.empty() && lowercase(origin) != fmt::format("http://{}", lowercase(host)))
    return refusal(HttpStatus::forbidden,
                   fmt::format("the Origin '{}' is served only if the server has a token", origin));
  return std::nullopt;
}

std::optional<HttpResponse> Guard::refuse_without_token(const HttpRequest& request) const {
  constexpr std::string_view kScheme = "bearer ";
  if (!has_token()) return std::nullopt;
  const std::string_view header = request.header("authorization");
  const auto field = std::ranges::find(request.fields, "api_key", &HttpField::name);
  const std::string_view bearer = lowercase(header).starts_with(kScheme) ? header.substr(kScheme.size()) : "";
  const std::string_view api_key = field != request.fields.end() ? field->value : std::string_view();
  if (is_token(bearer) || is_token(api_key)) return std::nullopt;
  return refusal(HttpStatus::unauthorized,
                 bearer.empty() && api_key.empty()
                     ? "this server needs its token, as 'Authorization: Bearer TOKEN' or api_key"
                     : "the token is wrong");
}

bool Guard::is_token(std::string_view text) const { return fingerprint({trim(text)}) == digest_; }

}  // namespace tercel
