#pragma once

#include "evaluation/scorer.h"
#include "keys/settings.h"
#include "modes/driver.h"
#include "sinks/console.h"
#include "sinks/earlier_calls.h"

// A function for each mode, which the command line and Python both call.

namespace tercel {

/// As `read_settings`, with the console's stop token, and with a bar there for each download.
Settings read_settings(const Arguments& arguments, Mode mode, Console& console, Caller caller = Caller::command_line);

/// The first lines of a run.
void print_banner(const Model& model, Console& console);

std::vector<Input> find_all_inputs(std::span<const std::string> sources);

/// Throughput for a video, several streams, or a picture for each core. Latency for anything less.
Performance performance_for(std::span<const Input> inputs, const PredictOptions& options);

struct Prediction {
  std::unique_ptr<Driver> driver;
  std::vector<std::size_t>
      pending;      ///< By a result's `input`: its place among the inputs. `skip_done` leaves some out.
  fs::path folder;  ///< Empty if nothing is saved.
};

/// Opens the sinks of a `predict` or `track`. `earlier` is null except for a program's calls, and must outlive it.
Prediction start_prediction(Call call, const Settings& settings, std::vector<Input> inputs, Console& console,
                            EarlierCalls* earlier = nullptr);

/// `predict` and `track`. Returns how many inputs failed.
std::size_t run_predict(Settings settings, Console& console);

struct Validated {
  Report report;
  std::vector<std::string> skipped;  ///< The dataset's pictures, and those that failed on the way, with the cause.
  Totals totals;
  fs::path folder;
};

/// Holds a model against a dataset, and saves nothing. It names each skipped picture on the console.
Validated measure_accuracy(const Model& model, Settings settings, Console& console);
/// `val`: the same, with a table on the console and files in a run folder.
Validated run_val(const Model& model, Settings settings, Console& console);

struct Benchmarked {
  std::string report;      ///< The text of benchmark.json.
  std::size_t failed = 0;  ///< Rows.
};

/// `benchmark`: a row for each back end and precision that runs the model. The settings come from the arguments.
Benchmarked run_benchmark(const Model& model, Settings settings, const Arguments& arguments, Console& console);

struct Compared {
  bool agree = false;
  std::size_t failed = 0;  ///< Inputs.
};

/// `compare`.
Compared run_compare(Settings settings, Console& console);

/// `export`. Returns the file or folder.
fs::path run_export(const Model& model, const Settings& settings, Console& console);

/// `inspect`. Returns what to print.
std::string run_inspect(const Model& model, const Settings& settings);

/// `shapes`, with the flags of ONNX Runtime's symbolic_shape_infer. Returns whether every value has a type and a rank.
bool run_shapes(std::span<const std::string> words, Console& console);

/// `checks`, and `checks paddle`.
std::string describe_installation();
std::string list_paddle_operators();

}  // namespace tercel
