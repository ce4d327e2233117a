#include "serve/documents.h"

namespace tercel {
namespace {

constexpr std::string_view kHtml{
#include "index.html.inc"
};
constexpr std::string_view kStyle{
#include "page.css.inc"
};
constexpr std::string_view kScript{
#include "page.js.inc"
};

}  // namespace

HttpResponse page_file(std::string_view path) {
  if (path == "/page.css") return {.type = "text/css; charset=utf-8", .body = std::string(kStyle)};
  if (path == "/page.js") return {.type = "text/javascript; charset=utf-8", .body = std::string(kScript)};
  return {.type = "text/html; charset=utf-8",
          .body = std::string(kHtml),
          .headers = {{"Content-Security-Policy",
                       "default-src 'self'; img-src blob: data:; base-uri 'none'; form-action 'none'; "
                       "frame-ancestors 'none'"}}};
}

}  // namespace tercel
