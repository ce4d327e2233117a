#include <algorithm>
#include <array>

#include "base/error.h"
#include "base/file.h"
#include "base/text.h"
#include "formats/model_file.h"
#include "graph/inference/inference.h"
#include "graph/onnx/onnx.h"
#include "modes/modes.h"

namespace tercel {
namespace {

struct ShapesSettings {
  std::string input;
  std::string output;
  InferenceOptions inference;
  ExternalDataOptions external;
};

template <class Number>
Number count_in(const std::string& text) {
  const std::optional<Number> number = parse_number<Number>(text);
  if (!number || text.starts_with('-')) fail(ErrorKind::argument, "expected a whole number, but found '{}'", text);
  return *number;
}

struct Flag {
  std::string_view name;
  bool takes_value;
  void (*apply)(ShapesSettings& s, const std::string& v);
};

// clang-format off
constexpr auto kFlags = std::to_array<Flag>({
    {"--input", true, [](ShapesSettings& s, const std::string& v) { s.input = v; }},
    {"--output", true, [](ShapesSettings& s, const std::string& v) { s.output = v; }},
    {"--auto_merge", false, [](ShapesSettings& s, const std::string&) { s.inference.auto_merge = true; }},
    {"--int_max", true, [](ShapesSettings& s, const std::string& v) { s.inference.int_max = count_in<std::int64_t>(v); }},
    {"--guess_output_rank", false, [](ShapesSettings& s, const std::string&) { s.inference.guess_output_rank = true; }},
    {"--verbose", true, [](ShapesSettings& s, const std::string& v) { s.inference.trace_level = count_in<int>(v); }},
    {"--save_as_external_data", false, [](ShapesSettings& s, const std::string&) { s.external.enabled = true; }},
    {"--all_tensors_to_one_file", false, [](ShapesSettings& s, const std::string&) { s.external.one_file = true; }},
    {"--external_data_location", true, [](ShapesSettings& s, const std::string& v) { s.external.location = v; }},
    {"--external_data_size_threshold", true,
     [](ShapesSettings& s, const std::string& v) { s.external.threshold = count_in<std::size_t>(v); }},
});
// clang-format on

const Flag& find_flag(const std::string& name) {
  std::vector<std::string> names;
  for (const Flag& flag : kFlags) {
    if (flag.name == name) return flag;
    names.emplace_back(flag.name);
  }
  fail(ErrorKind::argument, "'{}' is not a flag of shapes.{} 'tercel shapes --help' lists them.", name,
       did_you_mean(name, names));
}

ShapesSettings read_flags(std::span<const std::string> words) {
  ShapesSettings settings;
  for (std::size_t i = 0; i < words.size(); ++i) {
    const std::size_t equals = words[i].find('=');
    const Flag& flag = find_flag(words[i].substr(0, equals));
    const bool is_joined = equals != std::string::npos;
    if (is_joined && !flag.takes_value) fail(ErrorKind::argument, "{} takes no value", flag.name);
    if (!is_joined && flag.takes_value && ++i == words.size()) fail(ErrorKind::argument, "{} needs a value", flag.name);
    concerning(flag.name, ErrorKind::argument,
               [&] { flag.apply(settings, is_joined ? words[i].substr(equals + 1) : words[i]); });
  }
  if (settings.input.empty()) fail(ErrorKind::argument, "shapes needs a model, as in --input model.onnx");
  return settings;
}

GraphModel read_graph(const ShapesSettings& settings) {
  if (!is_imported_format(settings.input)) return read_onnx_file(settings.input);
  const ModelFile file = open_model(settings.input);
  GraphModel model = *file.graph;
  // Weights that are missing are written as external data that is missing, which other tools can load for shapes too.
  for (Constant& constant : model.graph.constants) {
    if (!file.missing_weights.empty() && constant.raw.fields.empty())
      constant.external = {{"location", "missing_weights.bin"}};
  }
  return model;
}

}  // namespace

bool run_shapes(std::span<const std::string> words, Console& console) {
  constexpr std::size_t kMostStopsShown = 10;
  ShapesSettings settings = read_flags(words);
  settings.inference.trace = [&](const std::string& line) { console.line(line); };
  GraphModel model = concerning(settings.input, ErrorKind::model, [&] { return read_graph(settings); });
  const Inference inference =
      concerning(settings.input, ErrorKind::model, [&] { return infer_shapes(model, settings.inference); });
  annotate(model, inference);

  std::vector<std::string> lines(model.graph.outputs.size());
  std::ranges::transform(model.graph.outputs, lines.begin(), [](const ValueInfo& output) {
    return fmt::format("output {}: {}", output.name, output.type.to_string());
  });
  for (const std::string& sentence : summarise(inference.constraints)) lines.push_back("constraint: " + sentence);
  if (!settings.output.empty()) {
    concerning(settings.output, ErrorKind::output,
               [&] { write_onnx_file(std::move(model), settings.output, settings.external); });
  }
  for (const std::string& line : lines) console.line(line);

  const std::size_t shown = std::min(inference.stops.size(), kMostStopsShown);
  for (const std::string& stop : std::span(inference.stops).first(shown))
    console.error(fmt::format("{}: {}", settings.input, stop));
  if (shown < inference.stops.size())
    console.error(fmt::format("and {} more such nodes", inference.stops.size() - shown));
  return inference.stops.empty();
}

}  // namespace tercel
