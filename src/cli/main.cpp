#include <algorithm>
#include <csignal>
#include <optional>
#include <string>
#include <vector>

#include "base/error.h"
#include "base/text.h"
#include "cli/interrupts.h"
#include "modes/checks.h"
#include "modes/export.h"
#include "modes/export_keys.h"
#include "modes/inspect.h"
#include "modes/keys.h"
#include "modes/predict.h"
#include "modes/shapes.h"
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
  tercel export model=FILE format=onnx|openvino [key=value ...]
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
  tercel export model=best.pt format=onnx dynamic=True

Exit status: 0 all done; 1 finished, but an input or output failed; 2 could not start.
)";

constexpr std::string_view kPredictUsage = R"(Usage: tercel [TASK] predict model=FILE source=PATH [key=value ...]

Runs a model on pictures and videos. A switch on its own, such as save_txt, means True.

)";

constexpr std::string_view kExportUsage = R"(Usage: tercel export model=FILE format=onnx|openvino [key=value ...]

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

std::string mode_of(const Arguments& arguments) {
  const auto mode = arguments.find("mode");
  if (mode == arguments.end() || mode->second.is_none()) {
    fail(ErrorKind::argument, "no mode is given. Did you mean 'tercel predict ...'?");
  }
  const std::string& name = mode->second.text();
  if (name == "train") fail(ErrorKind::argument, "Tercel runs trained models. To train one, use 'yolo train'");
  if (name == "predict" || name == "export") return name;
  fail(ErrorKind::argument, "Tercel has no mode '{}'; it has predict, export, inspect and shapes", name);
}

int run(const std::vector<std::string>& words) {
  Console console;
  int status_on_error = kCouldNotStart;
  try {
    if (words.empty() || asks_for(words, "help")) {
      if (std::ranges::count(words, "shapes") > 0) return print(kShapesUsage);
      if (std::ranges::count(words, "inspect") > 0) return print(kInspectUsage);
      if (std::ranges::count(words, "export") > 0) return print(std::string(kExportUsage) + describe_export_keys());
      if (std::ranges::count(words, "predict") == 0) return print(kUsage);
      return print(std::string(kPredictUsage) + describe_predict_keys());
    }
    if (asks_for({words.front()}, "version")) return print(fmt::format("{}\n", version()));
    if (asks_for({words.front()}, "checks"))
      return print(words.back() == "paddle" ? list_paddle_operators() : describe_installation());

    if (words.front() == "shapes") return run_shapes(std::span(words).subspan(1), console) ? kAllDone : kSomeFailed;

    const std::stop_source stop;
    const Interrupts interrupts(stop);
    if (words.front() == "inspect") return print(run_inspect(std::span(words).subspan(1), console, stop.get_token()));
    const Arguments arguments = parse_arguments(words);
    if (mode_of(arguments) == "export") {
      run_export(arguments, console, stop.get_token());
      return kAllDone;
    }
    PredictMode mode(read_predict_settings(arguments), console, stop.get_token());

    status_on_error = kSomeFailed;
    const std::size_t failed = mode.run();
    if (Interrupts::received() == 0) return failed == 0 ? kAllDone : kSomeFailed;
    console.error("interrupted; what was saved so far is whole");
    return kSignalBase + Interrupts::received();
  } catch (const std::exception& error) {
    console.error(error.what());
    return Interrupts::received() == 0 ? status_on_error : kSignalBase + Interrupts::received();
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
