#pragma once

#include <cstdint>
#include <span>
#include <string_view>

namespace tercel {

enum class Endpoint : std::uint8_t { page, health, metrics, openapi, models, predict, deepstack, deepstack_models };

struct Route {
  std::string_view path;  ///< One that ends with kModelInPath takes a model's name there.
  Endpoint endpoint;
  std::string_view method;
  std::string_view summary;  ///< Empty for a file of the page.

  bool needs_token() const { return endpoint != Endpoint::page && endpoint != Endpoint::health; }
  bool predicts() const { return endpoint == Endpoint::predict || endpoint == Endpoint::deepstack; }
  bool allows(std::string_view asked) const { return asked == method || (asked == "HEAD" && method == "GET"); }
};

inline constexpr std::string_view kModelInPath = "{model}";

std::span<const Route> routes();

struct RouteMatch {
  const Route* route = nullptr;  ///< Null if none has the path.
  std::string_view model;        ///< Empty for the default one.
};

/// A slash at the end does not count.
RouteMatch find_route(std::string_view path);

}  // namespace tercel
