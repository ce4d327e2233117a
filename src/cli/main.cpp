#include <algorithm>
#include <csignal>
#include <optional>
#include <string>
#include <vector>

#include "base/address_space.h"
#include "base/error.h"
#include "base/text.h"
#include "cli/interrupts.h"
#include "keys/export_keys.h"
#include "keys/keys.h"
#include "modes/benchmark.h"
#include "modes/checks.h"
#include "modes/export.h"
#include "modes/inspect.h"
#include "modes/predict.h"
#include "modes/shapes.h"
#include "modes/val.h"
#include "tercel/version.h"

namespace tercel {
namespace {

constexpr int kAllDone = 0;
constexpr int kSomeFailed = 1;
constexpr int kCouldNotStart = 2;
constexpr int kSignalBase = 128;

constexpr std::string_view kUsage = R"(Tercel runs a trained vision model, from picture to result.

Usage:
  tercel [TASK] predict model=FILE source=PATH [key=value ...]
  tercel [TASK] track model=FILE source=PATH [key=value ...]
  tercel [TASK] val model=FILE data=YAML [key=value ...]
  tercel benchmark model=FILE [data=YAML] [key=value ...]
  tercel export model=FILE format=onnx|openvino|engine|triton [key=value ...]
  tercel inspect model=FILE
  tercel shapes --input MODEL.onnx --output ANNOTATED.onnx
  tercel MODE help        The keys or flags of that mode, with their defaults
  tercel checks           The runtimes, devices and formats of this installation
  tercel checks paddle    The operators of Paddle that it converts
  tercel version

Examples:
  tercel predict model=best.pt source=photos/
  tercel predict model=hf://facebook/detr-resnet-50 source=photo.jpg
  tercel predict model=best_openvino_model source=clip.mp4 conf=0.4 classes=0,2
  tercel predict model=best.onnx source='photos/**/*.jpg' jsonl=results.jsonl
  tercel ocr predict model=PP-OCRv5_mobile_det recognizer=PP-OCRv5_mobile_rec source=page.png
  tercel track model=best.pt source=rtsp://camera/stream jsonl=-
  tercel val model=best.onnx data=data.yaml
  tercel export model=best.pt format=onnx dynamic=True

Exit status: 0 all done; 1 finished, but an input or output failed; 2 could not start.
)";

constexpr std::string_view kPredictUsage = R"(Usage: tercel [TASK] predict model=FILE source=PATH [key=value ...]

Runs a model on pictures, videos and live streams. A switch on its own, such as save_txt, means True.

)";

constexpr std::string_view kTrackUsage = R"(Usage: tercel [TASK] track model=FILE source=PATH [key=value ...]

Follows objects from frame to frame. It has the keys of predict, with conf=0.1 and name=track, and these.

)";

constexpr std::string_view kValUsage = R"(Usage: tercel [TASK] val model=FILE data=YAML [key=value ...]

Measures a model's accuracy on a dataset.

)";

constexpr std::string_view kBenchmarkUsage = R"(Usage: tercel benchmark model=FILE [data=YAML] [key=value ...]

Measures a model with each back end and precision that runs it here.

)";

constexpr std::string_view kExportUsage =
    R"(Usage: tercel export model=FILE format=onnx|openvino|engine|triton [key=value ...]

Writes a model in a format that other programs run, Ultralytics included.

)";

int print(std::string_view text) {
  File::standard_output().write(text);
  return kAllDone;
}

/// Whether a command such as "help" is among the words, also as "--help" or "-h", and not as a key's value.
bool asks_for(const std::vector<std::string>& words, std::string_view command) {
  for (std::size_t i = 0; i < words.size(); ++i) {
    const std::string word = lowercase(words[i]);
    const bool matches =
        word == command || word == fmt::format("--{}", command) || word == fmt::format("-{}", command[0]);
    if (matches && (i == 0 || !words[i - 1].ends_with('='))) return true;
  }
  return false;
}

std::string help_for(const std::vector<std::string>& words) {
  const auto names = [&](std::string_view mode) { return std::ranges::count(words, mode) > 0; };
  if (names("shapes")) return std::string(kShapesUsage);
  if (names("inspect")) return std::string(kInspectUsage);
  if (names("export")) return std::string(kExportUsage) + describe_export_keys();
  if (names("benchmark")) return std::string(kBenchmarkUsage) + describe_benchmark_keys();
  if (names("val")) return std::string(kValUsage) + describe_val_keys();
  if (names("track")) return std::string(kTrackUsage) + describe_track_keys();
  return names("predict") ? std::string(kPredictUsage) + describe_predict_keys() : std::string(kUsage);
}

/// Returns how many inputs failed. `has_started` is set once nothing more can keep the mode from starting.
std::size_t run_mode(const Arguments& arguments, Console& console, const std::stop_token& stop, bool& has_started) {
  const auto found = arguments.find("mode");
  if (found == arguments.end() || found->second.is_none())
    fail(ErrorKind::argument, "no mode is given. Did you mean 'tercel predict ...'?");
  const auto finish = [&](auto&& mode) {
    has_started = true;
    return mode.run();
  };
  const std::string& name = found->second.text();
  if (name == "predict") return finish(PredictMode(read_predict_settings(arguments), console, stop));
  if (name == "track") return finish(PredictMode(read_track_settings(arguments), console, stop));
  if (name == "val") return finish(ValMode(read_val_settings(arguments), console, stop));
  if (name == "benchmark") return run_benchmark(arguments, console, stop).failed;
  if (name == "train") fail(ErrorKind::argument, "Tercel runs trained models. To train one, use 'yolo train'");
  if (name != "export")
    fail(ErrorKind::argument,
         "Tercel has no mode '{}'; it has predict, track, val, benchmark, export, inspect and shapes", name);
  run_export(arguments, console, stop);
  return 0;
}

int run(const std::vector<std::string>& words) {
  Console console;
  bool has_started = false;
  try {
    if (words.empty() || asks_for(words, "help")) return print(help_for(words));
    if (asks_for({words.front()}, "version")) return print(fmt::format("{}\n", version()));
    if (asks_for({words.front()}, "checks"))
      return print(words.back() == "paddle" ? list_paddle_operators() : describe_installation());

    if (words.front() == "shapes") return run_shapes(std::span(words).subspan(1), console) ? kAllDone : kSomeFailed;

    const std::stop_source stop;
    const Interrupts interrupts(stop);
    if (words.front() == "inspect")
      return print(run_inspect(parse_arguments(std::span(words).subspan(1)), console, stop.get_token()));
    const std::size_t failed = run_mode(parse_arguments(words), console, stop.get_token(), has_started);
    if (Interrupts::received() == 0) return failed == 0 ? kAllDone : kSomeFailed;
    console.error("interrupted; what was saved so far is whole");
    return kSignalBase + Interrupts::received();
  } catch (const std::exception& error) {
    console.error(is_out_of_memory(error) ? "out of memory" : error.what());
    if (Interrupts::received() != 0) return kSignalBase + Interrupts::received();
    return has_started ? kSomeFailed : kCouldNotStart;
  }
}

}  // namespace
}  // namespace tercel

int main(int argc, char** argv) {
  // A closed pipe or a file size limit then fails a write, which is reported, and does not kill the process.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  return tercel::run({argv + 1, argv + argc});
}
