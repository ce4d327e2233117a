#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "http/http.h"

namespace tercel {

/// From the file, or without one from TERCEL_TOKEN. Empty if there is neither. Throws for one that no header can carry.
std::string read_token(const std::filesystem::path& file);

/// Decides who may ask. With a token that is whoever brings it. Without one it is any program on this machine, but no
/// page of another site in its browser, also not under a name that resolves to this machine.
class Guard {
 public:
  explicit Guard(const std::string& token);

  bool has_token() const { return !digest_.empty(); }

  std::optional<HttpResponse> refuse_foreigner(const HttpRequest& request) const;
  /// The token is a bearer token, or the field `api_key`.
  std::optional<HttpResponse> refuse_without_token(const HttpRequest& request) const;

 private:
  bool is_token(std::string_view text) const;

  std::string digest_;  // Comparing digests takes a time that says nothing about the token.
};

}  // namespace tercel
