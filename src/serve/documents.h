#pragma once

#include <span>

#include "http/http.h"
#include "serve/served_model.h"

namespace tercel {

/// One of the page's files, by its route's path.
HttpResponse page_file(std::string_view path);

/// The routes and the keys of a request, in OpenAPI 3.1.
std::string describe_api(std::span<const ServedModel> models, bool has_token);

}  // namespace tercel
