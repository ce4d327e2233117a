#include "serve/routes.h"

#include <array>

namespace tercel {
namespace {

// The first that matches counts.
constexpr auto kRoutes = std::to_array<Route>({
    {"/predict", Endpoint::predict, "POST", "Runs the first model on a picture"},
    {"/predict/{model}", Endpoint::predict, "POST", "Runs a model on a picture"},
    {"/v1/vision/detection", Endpoint::deepstack, "POST", "Finds objects with the first model, as DeepStack does"},
    {"/v1/vision/custom/list", Endpoint::deepstack_models, "POST", "Names the models that find objects"},
    {"/v1/vision/custom/{model}", Endpoint::deepstack, "POST", "Finds objects with a model, as DeepStack does"},
    {"/models", Endpoint::models, "GET", "Describes the models"},
    {"/health", Endpoint::health, "GET", "Answers once every model is warm"},
    {"/metrics", Endpoint::metrics, "GET", "Counts and times, in Prometheus' format"},
    {"/openapi.json", Endpoint::openapi, "GET", "This description"},
    {"/", Endpoint::page, "GET"},
    {"/page.css", Endpoint::page, "GET"},
    {"/page.js", Endpoint::page, "GET"},
});

}  // namespace

std::span<const Route> routes() { return kRoutes; }

RouteMatch find_route(std::string_view path) {
  if (path.size() > 1 && path.ends_with('/')) path.remove_suffix(1);
  for (const Route& route : kRoutes) {
    const std::size_t name = route.path.find(kModelInPath);
    if (name == std::string_view::npos && path == route.path) return {&route};
    if (path.size() > name && path.starts_with(route.path.substr(0, name))) return {&route, path.substr(name)};
  }
  return {};
}

}  // namespace tercel
