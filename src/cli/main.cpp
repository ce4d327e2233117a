#include <algorithm>
#include <csignal>
#include <optional>
#include <string>
#include <vector>

#include "base/error.h"
#include "base/text.h"
#include "cli/interrupts.h"
#include "keys/table.h"
#include "modes/modes.h"
#include "serve/serve.h"
#include "tercel/version.h"

namespace tercel {
namespace {

constexpr int kAllDone = 0;
constexpr int kSomeFailed = 1;
constexpr int kCouldNotStart = 2;
constexpr int kDisagreed = 3;
constexpr int kSignalBase = 128;

constexpr std::string_view kUsage = R"(Tercel runs a trained vision model, from picture to result.

Usage:
  tercel [TASK] predict model=FILE source=PATH [key=value ...]
  tercel [TASK] track model=FILE source=PATH [key=value ...]
  tercel [TASK] val model=FILE data=YAML [key=value ...]
  tercel benchmark model=FILE [data=YAML] [key=value ...]
  tercel export model=FILE format=onnx|openvino|engine|triton [key=value ...]
  tercel compare model=FILE against=FILE source=PATH [key=value ...]
  tercel serve model=FILE [port=8000] [key=value ...]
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
  tercel export model=best.pt quantize=8 data=data.yaml
  tercel compare model=best.pt against=best.onnx source=photos/
  tercel serve model=best.pt port=8000

Exit status: 0 all done; 1 finished, but an input or output failed; 2 could not start; 3 compare found a difference.
)";

/// In the order of Mode. The mode's keys follow.
constexpr auto kModeUsages = std::to_array<std::string_view>({
    "[TASK] predict model=FILE source=PATH [key=value ...]\n\n"
    "Runs a model on pictures, videos and live streams. A switch on its own, such as save_txt, means True.",
    "[TASK] track model=FILE source=PATH [key=value ...]\n\n"
    "Follows objects from frame to frame. It has the keys of predict, with name=track, and these.",
    "[TASK] val model=FILE data=YAML [key=value ...]\n\nMeasures a model's accuracy on a dataset.",
    "benchmark model=FILE [data=YAML] [key=value ...]\n\n"
    "Measures a model with each back end and precision that runs it here.",
    "export model=FILE format=onnx|openvino|engine|triton [key=value ...]\n\n"
    "Writes a model in a format that other programs run, Ultralytics included.",
    "inspect model=FILE [key=value ...]\n\n"
    "Describes a model: its format, task, class names, inputs and outputs, what the inputs' sizes must satisfy, its\n"
    "parameters, its FLOPs at imgsz, and which back ends can run it.",
    "compare model=FILE against=FILE source=PATH [key=value ...]\n\n"
    "Shows how the results of two models differ, or those of one model on two back ends or in two precisions.",
    "serve model=FILE [port=8000] [key=value ...]\n\n"
    "Answers POST /predict with a picture's results. A request can give the keys of a call, such as conf, itself.",
});

constexpr std::string_view kShapesUsage =
    R"(Usage: tercel shapes --input MODEL.onnx [--output ANNOTATED.onnx] [flags]

Infers the type and symbolic shape of every value, and prints the outputs and what the inputs' sizes must satisfy.

  --input PATH                        The ONNX model. Its weights need not be there
  --output PATH                       Where to write it with the shapes. Without this nothing is saved
  --auto_merge                        Take sizes that meet for equal, and rename the inputs' sizes to match
  --int_max N                         A Slice bound this large means "to the end"; by default 2147483647
  --guess_output_rank                 Give an unknown operator its first input's type and rank
  --verbose N                         1: merges and guesses; 3: also each node's inputs and outputs
  --save_as_external_data             Write the weights beside the model
  --all_tensors_to_one_file           ...into one file, and not one for each
  --external_data_location PATH       That file, relative to the output; by default the output's name and .data
  --external_data_size_threshold N    Smaller weights stay inside; by default 1024 bytes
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
  for (std::size_t mode = 0; mode < kModeNames.size(); ++mode) {
    if (names(kModeNames[mode]))
      return fmt::format("Usage: tercel {}\n\n{}", kModeUsages[mode], describe_keys(static_cast<Mode>(mode)));
  }
  return std::string(kUsage);
}

Mode mode_in(const Arguments& arguments) {
  const auto given = arguments.find("mode");
  if (given == arguments.end() || given->second.is_none())
    fail(ErrorKind::argument, "no mode is given. Did you mean 'tercel predict ...'?");
  const std::string& name = given->second.text();
  if (name == "train") fail(ErrorKind::argument, "Tercel runs trained models. To train one, use 'yolo train'");
  const auto* found = std::ranges::find(kModeNames, name);
  if (found == kModeNames.end())
    fail(ErrorKind::argument, "Tercel has no mode '{}'; it has {} and shapes", name, fmt::join(kModeNames, ", "));
  return static_cast<Mode>(found - kModeNames.begin());
}

int status_after(std::size_t failed_inputs) { return failed_inputs == 0 ? kAllDone : kSomeFailed; }

/// Returns the exit status.
int run_mode(Mode mode, const Arguments& arguments, Console& console) {
  const Settings settings = read_settings(arguments, mode, console);
  if (mode == Mode::predict || mode == Mode::track) return status_after(run_predict(settings, console));
  if (mode == Mode::compare) {
    const Compared outcome = run_compare(settings, console);
    return outcome.agree ? status_after(outcome.failed) : kDisagreed;
  }
  if (mode == Mode::serve) {
    serve(settings, arguments, console);
    return kAllDone;
  }
  const Model model = Model::open(settings.model, settings.load);
  if (mode == Mode::val) return status_after(run_val(model, settings, console).skipped.size());
  if (mode == Mode::benchmark) return status_after(run_benchmark(model, settings, arguments, console).failed);
  if (mode == Mode::inspect) print(run_inspect(model, settings));
  if (mode == Mode::export_model) run_export(model, settings, console);
  return kAllDone;
}

int run(const std::vector<std::string>& words) {
  const std::stop_source stop;
  Console console(stop.get_token());
  try {
    if (words.empty() || asks_for(words, "help")) return print(help_for(words));
    if (asks_for({words.front()}, "version")) return print(fmt::format("{}\n", version()));
    if (asks_for({words.front()}, "checks"))
      return print(words.back() == "paddle" ? list_paddle_operators() : describe_installation());

    if (words.front() == "shapes") return run_shapes(std::span(words).subspan(1), console) ? kAllDone : kSomeFailed;

    const Interrupts interrupts(stop);
    const Arguments arguments = parse_arguments(words);
    const Mode mode = mode_in(arguments);
    const int status = run_mode(mode, arguments, console);
    if (Interrupts::received() == 0 || mode == Mode::serve) return status;  // A signal is how a server ends.
    console.error("interrupted; what was saved so far is whole");
    return kSignalBase + Interrupts::received();
  } catch (const std::exception&) {
    console.error(current_error("").what());
    if (Interrupts::received() != 0) return kSignalBase + Interrupts::received();
    return console.has_started() ? kSomeFailed : kCouldNotStart;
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
