#include "modes/modes.h"

#include "export/export.h"
#include "load/model_parts.h"
#include "tercel/version.h"

namespace tercel {

Settings read_settings(const Arguments& arguments, Mode mode, Console& console, Caller caller) {
  Settings settings = read_settings(arguments, mode, caller);
  settings.load.on_download = [&console](const DownloadProgress& progress) { console.download(progress); };
  settings.load.stop = settings.predict.stop = console.stop();
  return settings;
}

void print_banner(const Model& model, Console& console) {
  console.line(fmt::format("Tercel {}: {} ({}) with {}", version(), parts_of(model).first().source()->name(),
                           to_string(model.task()), model.runtime()));
  console.line("");
}

fs::path run_export(const Model& model, const Settings& settings, Console& console) {
  const Stopwatch watch;
  console.end_progress();
  const Written written = export_model(model, settings.exporting, console.stop());
  if (!written.replaced.empty()) console.line(fmt::format("Replaced the earlier {}", written.replaced.string()));
  for (const std::string& port : written.ports) console.line(port);
  for (const std::string& line : written.costs) console.line(line);
  console.line(fmt::format("Exported in {:.2f}s, {:.1f} MB, to {}", watch.elapsed() / 1000,
                           static_cast<double>(written.bytes) / 1e6, written.target.string()));
  return written.target;
}

}  // namespace tercel
