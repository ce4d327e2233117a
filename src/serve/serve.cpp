#include "serve/serve.h"

#include <cmath>
#include "base/error.h"
#include "base/limits.h"
#include "serve/service.h"
#include "spec/task.h"
#include "tercel/version.h"

namespace tercel {

void serve(const Settings& settings, const Arguments& arguments, Console& console) {
  constexpr std::size_t kServedPixels = 64 * limits::kMebi;
  constexpr std::size_t kServedTiles = 256;
  constexpr std::size_t kServedMaskPixels = 512 * limits::kMebi;
  const ServeOptions& options = settings.serving;
  const Guard guard(read_token(options.token_file));
  const std::unique_ptr<HttpServer> server = load_module<HttpModule>(kHttpModule).bind(options.host, options.port);
  if (!guard.has_token() && !server->is_on_loopback()) {
    fail(ErrorKind::argument,
         "host={} lets other machines in, so it needs a token: set TERCEL_TOKEN, or give token_file=", options.host);
  }

  const std::vector<ServedModel> models = load_served_models(arguments, console);
  if (console.stop().stop_requested()) return;
  limits::kPixels.lower_usual_to(kServedPixels);
  limits::kTiles.lower_usual_to(kServedTiles);
  limits::kMaskPixels.lower_usual_to(kServedMaskPixels);

  Service service(models, guard, options, settings.outputs.verbose ? &console : nullptr);
  const HttpLimits limits{static_cast<std::size_t>(std::llround(options.max_body * 1e6)), options.connections,
                          std::chrono::duration<double>(options.timeout)};
  server->run(service, limits, console.stop(), [&] {
    console.start();
    console.line(
        fmt::format("Tercel {} serves {}{}", version(), server->url(), guard.has_token() ? " with a token" : ""));
    for (const ServedModel& served : models) {
      console.line(fmt::format("  POST /predict/{}: {}, with {}", served.name, to_string(served.model.task()),
                               served.model.runtime()));
    }
  });
}

}  // namespace tercel
