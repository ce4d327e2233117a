#pragma once

#include "evaluation/scorer.h"
#include "export/options.h"
#include "keys/arguments.h"
#include "sinks/options.h"
#include "tercel/tracker.h"

namespace tercel {

enum class Mode : std::uint8_t { predict, track, val, benchmark, export_model, inspect, compare, serve };

/// In the order of Mode.
inline constexpr auto kModeNames =
    std::to_array<std::string_view>({"predict", "track", "val", "benchmark", "export", "inspect", "compare", "serve"});

inline std::string_view to_string(Mode mode) { return kModeNames.at(static_cast<std::size_t>(mode)); }

/// Who gives the keys of `predict` or `track`.
enum class Caller : std::uint8_t {
  command_line,
  program,      ///< It gives its source apart from the keys, and saves nothing unless it asks to.
  loader,       ///< A program that only loads a model, and has only the keys for that.
  loaded_model  ///< A program that calls a loaded model, and has no keys for loading or for outputs.
};

inline constexpr float kValConf = 0.001F;

struct ValOptions {
  std::filesystem::path data;
  DatasetOptions reading;
  int batch = 16;
  ScoreOptions scoring;
  std::vector<std::string> class_names;  ///< Whose labels join those of `scoring`.
  std::optional<bool> single_cls;  ///< For those two. By default, and like `data`, that of a checkpoint's training.
  bool plots = true;
  bool save_json = false;
};

/// What is left out is as for the first model.
struct CompareOptions {
  std::string against;
  std::optional<std::string> backend;
  std::optional<std::string> device;
  std::optional<int> quantize;
  double tolerance = 0.01;
};

struct ServeOptions {
  std::string host = "127.0.0.1";
  int port = 8000;
  std::filesystem::path token_file;
  int queue = 64;
  int connections = 512;
  double timeout = 30;   ///< Seconds.
  double max_body = 32;  ///< Megabytes.
  int max_imgsz = 2048;
};

/// How a server answers one request.
struct AnswerOptions {
  enum class Form : std::uint8_t { json, jpg, png };

  std::optional<Form> form;
  bool normalize = false;
  int decimals = 5;
  int depth_bits = 8;
};

/// What the keys come to. Each mode reads its own part.
struct Settings {
  std::string model;
  std::vector<std::string> sources;
  std::filesystem::path cfg;
  LoadOptions load;
  bool dnn = false;
  PredictOptions predict;
  std::filesystem::path tracker_file;
  std::optional<bool> persist;
  Value tracker_keys = Value::map();      ///< Those of a tracker's YAML, which override it.
  std::optional<TrackerOptions> tracker;  ///< From those three, and present for `track`.
  OutputOptions outputs;
  std::filesystem::path zones_file;  ///< Of `outputs`, if they came from one.
  JobKeys job;                       ///< With `jsonl`: the keys that can change a result.
  ValOptions val;
  ExportOptions exporting;
  CompareOptions comparing;
  ServeOptions serving;
  AnswerOptions answer;
  std::optional<int> benchmark_bits;
  double benchmark_seconds = 3;
  bool benchmark_layers = false;
  bool json = false;

  /// The defaults of a mode.
  static Settings of(Mode mode, Caller caller = Caller::command_line);
};

/// Throws an Error of kind `argument` that names the key. Warns of every key that has no effect.
Settings read_settings(const Arguments& arguments, Mode mode, Caller caller = Caller::command_line);

}  // namespace tercel
