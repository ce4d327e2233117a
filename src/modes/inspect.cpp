#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <numeric>

#include "backends/choice.h"
#include "backends/registry.h"
#include "base/error.h"
#include "base/json.h"
#include "base/log.h"
#include "base/text.h"
#include "graph/cost.h"
#include "load/describe.h"
#include "load/model_parts.h"
#include "load/sparse_head.h"
#include "modes/modes.h"

namespace tercel {
namespace {

using Json = nlohmann::ordered_json;

Json number_or_text(const Dim& dim) {
  if (dim.is_unknown()) return nullptr;
  return dim.constant() ? Json(*dim.constant()) : Json(dim.to_string());
}

Json port(const std::string& name, const Type& type) {
  Json shape = type.shape ? Json::array() : Json();
  for (const Dim& dim : type.shape.value_or(Dims{})) shape.push_back(number_or_text(dim));
  const bool is_tensor = type.kind == Type::Kind::tensor;
  return {
      {"name", name}, {"type", is_tensor ? std::string(to_string(type.element)) : type.to_string()}, {"shape", shape}};
}

/// One picture of this size, for a model that takes pictures.
SymbolValues sizes_at(const std::vector<Dims>& inputs, std::optional<int> stated_channels, Size& imgsz) {
  SymbolValues values;
  const auto bind = [&](const Dim& dim, int& size) {
    if (dim.name()) values.emplace(*dim.name(), size);
    if (dim.constant()) size = static_cast<int>(*dim.constant());
  };
  for (const Dims& shape : inputs) {
    if (shape.size() != 3 && shape.size() != 4) continue;
    const bool channels_last = shape.back() == 1 || shape.back() == 3;
    const Dim& channels = shape[shape.size() - (channels_last ? 1 : 3)];
    if (channels != 1 && channels != 3 && channels != stated_channels.value_or(3)) continue;
    if (int one = 1; shape.size() == 4) bind(shape[0], one);
    bind(shape[shape.size() - (channels_last ? 3 : 2)], imgsz.height);
    bind(shape[shape.size() - (channels_last ? 2 : 1)], imgsz.width);
  }
  return values;
}

void describe_graph(const GraphModel& model, std::optional<int> channels, Size imgsz, Json& report) {
  const Inference inference = infer_shapes(model);
  for (const std::string& reason : inference.stops) warn("{}", reason);
  std::vector<Dims> input_shapes;
  for (const ValueInfo* input : model.graph.required_inputs()) {
    const Type& type = inference.inputs.at(input->name);
    report["inputs"].push_back(port(input->name, type));
    input_shapes.push_back(type.shape.value_or(Dims{}));
  }
  for (const ValueInfo& output : model.graph.outputs) {
    report["outputs"].push_back(port(output.name, inference.types.at(&model.graph).at(output.name)));
  }
  report["constraints"] = summarise(inference.constraints);
  report["parameters"] = number_or_text(count_parameters(model));

  const Dims flops = count_flops(model, inference);
  const SymbolValues sizes = sizes_at(input_shapes, channels, imgsz);
  Dim value = 0;
  for (const Dim& each : flops) value = value + (each.evaluate(sizes) ? Dim(*each.evaluate(sizes)) : Dim::unknown());
  const Dim formula = std::accumulate(flops.begin(), flops.end(), Dim(0));
  report["flops"] = {{"formula", formula.is_unknown() ? Json() : Json(formula.to_string())},
                     {"imgsz", {imgsz.height, imgsz.width}},
                     {"value", number_or_text(value)}};
}

/// For a model that only its runtime reads.
void describe_signature(const Signature& signature, Json& report) {
  for (const auto& [key, ports] : {std::pair("inputs", &signature.inputs), std::pair("outputs", &signature.outputs)}) {
    for (const Port& each : *ports) {
      Dims shape;
      for (const std::int64_t size : each.shape) shape.push_back(size == kDynamic ? Dim::unknown() : size);
      Type type = Type::tensor(each.type, shape);
      if (shape.empty()) type.shape.reset();  // The runtime does not tell the rank.
      report[key].push_back(port(each.name, type));
    }
  }
}

/// Where the file does not state its task, a trial run shows whether it has one.
Json task_from_trial(const SharedProgram& program, const Metadata& metadata) {
  try {
    return to_string(describe(program, metadata).head.task);
  } catch (const Error&) {
    return nullptr;
  }
}

/// Each back end is asked to compile the model, since only it knows what it supports. Also names the one that
/// `backend=auto` takes on a CPU.
void try_backends(const ModelFile& file, Json& report) {
  // A file that needs a GPU has one reader, and so no rule.
  const bool is_for_cpu = choose_device({}, file).is_cpu();
  const auto candidates = is_for_cpu ? choose_backends({}, file).backends : std::vector<const BackendEntry*>();
  bool is_choosing = true;
  std::string reason = fmt::format("it is the first choice for {} models", file.format);
  for (const BackendEntry& entry : backend_entries()) {
    if (!entry.reads(file.runs_as()) || (entry.builds_engines && file.graph)) continue;  // That would take minutes.
    const bool is_next = is_choosing && (!is_for_cpu || std::ranges::count(candidates, &entry) > 0);
    Json& verdict = report["backends"].emplace_back(Json{{"name", entry.module.file}, {"runs", true}});
    try {
      const SharedProgram program(file, {{.device = {DeviceName::Kind::cpu}}, {&entry}});
      if (!file.graph && report["inputs"].empty()) describe_signature(program.signature(), report);
      if (report["task"].is_null()) report["task"] = task_from_trial(program, file.metadata);
      if (!is_next) continue;
      report["default_backend"] = {{"name", entry.module.file}, {"reason", reason}};
      is_choosing = false;
    } catch (const Error& error) {
      verdict["runs"] = false;
      verdict["reason"] = error.what();
      if (!is_next) continue;
      is_choosing = lets_next_backend_try(error);
      reason = entry.built_in != nullptr ? error.what() : fmt::format("{} cannot run it", entry.module.file);
    }
  }
}

void try_speedups(const Stage& stage, Json& report) {
  const ModelFile& file = stage.file();
  const auto note = [&](std::string_view name, bool applies, std::string_view detail) {
    report["speedups"].push_back({{"name", name}, {"applies", applies}, {"detail", detail}});
  };
  const Attempt<SparseModel> sparse = make_sparse(file, file.metadata);
  const bool has_masks =
      sparse.value && sparse.value->split.head.prototypes && !sparse.value->split.head.parts.back().branch.empty();
  const std::string gain = fmt::format("boxes are computed only where a score passes{}",
                                       has_masks ? ", and mask prototypes only under boxes" : "");
  note("sparse head", sparse.value.has_value(), sparse.value ? gain : sparse.reason);

  const Json& shape = report["inputs"].empty() ? Json() : report["inputs"][0]["shape"];
  const bool has_open_size = shape.size() == 4 && !shape[2].is_number();
  const Attempt<ModelFile> freed = has_open_size ? Attempt<ModelFile>{.reason = "its size is not fixed"}
                                                 : stage.rewritten_for({.free = {.size = true}});
  note("free size", freed.value.has_value(), freed.value ? "rect=True and another imgsz work" : freed.reason);
}

std::string plain(const Json& value) {
  if (value.is_null()) return "?";
  return value.is_string() ? value.get<std::string>() : value.dump();
}

std::string listed(const Json& values, std::size_t most) {
  std::vector<std::string> texts;
  for (std::size_t i = 0; i < std::min(values.size(), most); ++i) texts.push_back(plain(values[i]));
  if (values.size() > most) texts.push_back(fmt::format("and {} more", values.size() - most));
  return fmt::format("{}", fmt::join(texts, ", "));
}

std::string as_text(const Json& report) {
  constexpr std::size_t kMostNames = 10;
  std::string text;
  const auto row = [&](std::string_view title, const std::string& content) {
    text += fmt::format("{:<12}{}\n", title, printable(content));
  };
  row("Format", plain(report["format"]));
  row("Task", report["task"].is_null() ? "none that Tercel predicts" : plain(report["task"]));
  if (!report["names"].empty()) row("Names", listed(report["names"], kMostNames));
  for (const auto& [title, key] : {std::pair("Input", "inputs"), std::pair("Output", "outputs")}) {
    for (const Json& each : report[key]) {
      const Json& shape = each["shape"];
      row(title, fmt::format("{}: {}[{}]", plain(each["name"]), plain(each["type"]),
                             shape.is_null() ? "..." : listed(shape, shape.size())));
    }
  }
  for (const Json& sentence : report["constraints"]) row("Constraint", plain(sentence));
  if (!report["parameters"].is_null()) row("Parameters", plain(report["parameters"]));
  if (const Json& flops = report["flops"]; !flops.is_null()) {
    row("FLOPs", plain(flops["formula"]));
    if (!flops["value"].is_null())
      row("", fmt::format("= {:.3g} G at imgsz={},{}", flops["value"].get<double>() / 1e9, plain(flops["imgsz"][0]),
                          plain(flops["imgsz"][1])));
  }
  for (const Json& backend : report["backends"]) {
    row("Back end",
        fmt::format("{}: {}", plain(backend["name"]), backend["runs"] ? "runs it" : "no. " + plain(backend["reason"])));
  }
  if (const Json& chosen = report["default_backend"]; !chosen.is_null())
    row("Default", fmt::format("{}, since {}", plain(chosen["name"]), plain(chosen["reason"])));
  for (const Json& speedup : report["speedups"]) {
    row("Speed-up",
        fmt::format("{}: {}; {}", plain(speedup["name"]), speedup["applies"] ? "yes" : "no", plain(speedup["detail"])));
  }
  return text;
}

}  // namespace

std::string run_inspect(const Model& model, const Settings& settings) {
  const Stage& stage = parts_of(model).first();
  return concerning(stage.source()->name(), ErrorKind::model, [&] {
    const ModelFile& file = stage.file();
    if (!file.is_held()) stage.source()->require_unchanged();
    const std::optional<Task> task = file.metadata.task;
    Json report{{"format", file.format},        {"task", task ? Json(to_string(*task)) : Json()},
                {"names", file.metadata.names}, {"inputs", Json::array()},
                {"outputs", Json::array()},     {"constraints", Json::array()},
                {"parameters", nullptr},        {"flops", nullptr},
                {"backends", Json::array()},    {"default_backend", nullptr}};
    if (file.graph)
      describe_graph(*file.graph, file.metadata.channels,
                     settings.predict.imgsz.value_or(file.metadata.imgsz.value_or(Recipe().size)), report);
    try_backends(file, report);
    try_speedups(stage, report);
    return settings.json ? dumped(report, 2) + '\n' : as_text(report);
  });
}

}  // namespace tercel
