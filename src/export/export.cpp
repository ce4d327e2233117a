#include "export/export.h"

#include "backends/registry.h"
#include "base/error.h"
#include "base/protected_files.h"
#include "base/text.h"
#include "export/eight_bits.h"
#include "export/exported_graph.h"
#include "export/target.h"
#include "formats/native/native.h"
#include "formats/openvino/openvino.h"
#include "formats/triton_config.h"
#include "graph/onnx/onnx.h"
#include "load/model_parts.h"

namespace tercel {
namespace {

std::vector<std::string> ports_of(const Graph& graph) {
  std::vector<std::string> lines;
  for (const ValueInfo* input : graph.required_inputs())
    lines.push_back(fmt::format("input {}: {}", input->name, input->type.to_string()));
  for (const ValueInfo& output : graph.outputs)
    lines.push_back(fmt::format("output {}: {}", output.name, output.type.to_string()));
  return lines;
}

std::vector<std::string> ports_of(const NativeModel& engine) {
  const auto line = [&](std::string_view role, const Port& port) {
    const auto range = engine.ranges.find(port.name);
    return fmt::format("{} {}: {}{}{}", role, port.name, to_string(port.type), to_string(port.shape),
                       range == engine.ranges.end() ? "" : ", for " + to_string(range->second));
  };
  std::vector<std::string> lines;
  lines.reserve(engine.signature.inputs.size() + engine.signature.outputs.size());
  for (const Port& input : engine.signature.inputs) lines.push_back(line("input", input));
  for (const Port& output : engine.signature.outputs) lines.push_back(line("output", output));
  return lines;
}

Written write_as_onnx(const ExportedGraph& exported, const fs::path& file, const ProtectedFiles& inputs) {
  inputs.check(file);
  make_folders(file.parent_path());
  concerning(file.string(), ErrorKind::output, [&] { write_onnx_file(exported.graph, file); });
  return {file, fs::file_size(file), ports_of(exported.graph.graph)};
}

/// The .xml goes first and comes last, so that a folder that has one is whole.
Written write_as_openvino(const ExportedGraph& exported, const fs::path& folder, const std::string& stem,
                          const ProtectedFiles& inputs) {
  const fs::path xml = folder / (stem + ".xml");
  const fs::path bin = folder / (stem + ".bin");
  const fs::path yaml = folder / "metadata.yaml";
  for (const fs::path& file : {xml, bin, yaml}) inputs.check(file);
  if (const auto other = fs::is_directory(folder) ? first_xml(folder) : std::nullopt; other && other != xml) {
    fail(ErrorKind::output, "{} holds another model, {}, and a folder can hold only one", folder.string(),
         other->filename().string());
  }
  const Backend& backend = named_backend("openvino").load();
  const NativeModel native =
      backend.convert({.bytes = as_bytes(write_onnx(exported.graph))}, {.allow_half = exported.record.quantize == 16});

  make_folders(folder);
  concerning(folder.string(), ErrorKind::output, [&] {
    TemporaryFile weights(folder);
    TemporaryFile graph(folder);
    File::create(weights.path()).write(native.weights);
    File::create(graph.path()).write(native.graph);
    fs::remove(xml);
    write_atomically(yaml, metadata_yaml(exported.metadata, exported.record));
    weights.rename(bin);
    graph.rename(xml);
  });
  return {folder, native.graph.size() + native.weights.size(), ports_of(exported.graph.graph)};
}

Written write_as_engine(const ExportedGraph& exported, const ExportOptions& options, const fs::path& file,
                        const ProtectedFiles& inputs) {
  inputs.check(file);
  make_folders(file.parent_path());  // Before the build, which takes minutes.
  CompileOptions building{.device = options.device, .allow_half = options.quantize == 16, .engine = options.engine};
  building.engine.batch = exported.record.batch;
  building.engine.size = exported.metadata.imgsz.value_or(building.engine.size);
  const NativeModel engine = concerning(exported.name, ErrorKind::model, [&] {
    return named_backend("tensorrt").load().convert({.bytes = as_bytes(write_onnx(exported.graph))}, building);
  });

  ExportRecord record = exported.record;
  if (options.device.is_dla()) record.dla_core = options.device.index;
  const std::string prefix = exported.has_recipe ? engine_prefix(metadata_json(exported.metadata, record)) : "";
  concerning(file.string(), ErrorKind::output, [&] { write_atomically(file, prefix + engine.graph); });
  return {file, fs::file_size(file), ports_of(engine)};
}

/// A model's folder in a repository. The configuration goes first and comes last, as OpenVINO's .xml does.
Written write_for_triton(const ExportedGraph& exported, const fs::path& repository, const std::string& name,
                         const ProtectedFiles& inputs) {
  const fs::path config = repository / name / "config.pbtxt";
  const fs::path model = repository / name / "1/model.onnx";
  const std::string text = triton_config(exported.graph, exported.record.dynamic ? exported.record.batch : 1);
  for (const fs::path& file : {config, model}) inputs.check(file);
  concerning(config.string(), ErrorKind::output, [&] { fs::remove(config); });
  Written written = write_as_onnx(exported, model, inputs);
  concerning(config.string(), ErrorKind::output, [&] { write_atomically(config, text); });
  written.target = repository;
  return written;
}

Written write(const ExportedGraph& exported, const ExportOptions& options, const ExportTarget& target,
              const ProtectedFiles& inputs) {
  if (options.format == ExportFormat::onnx) return write_as_onnx(exported, target.path, inputs);
  if (options.format == ExportFormat::engine) return write_as_engine(exported, options, target.path, inputs);
  if (options.format == ExportFormat::triton) return write_for_triton(exported, target.path, target.stem, inputs);
  return write_as_openvino(exported, target.path, target.stem, inputs);
}

}  // namespace

Written export_model(const Model& model, const ExportOptions& options, const std::stop_token& stop) {
  const Stage& stage = parts_of(model).first();
  const HeldFile& source = *stage.source();
  ProtectedFiles inputs;
  inputs.add(stage.options().data);
  inputs.add(options.calibrate);
  for (const fs::path& file : source.files()) {
    const bool is_earlier_export = stage.file().is_imported && file.extension() == ".onnx" && file != source.location();
    if (!is_earlier_export) inputs.add(file);
  }
  const ExportTarget target = choose_target(source.location(), options, inputs);
  if (!fs::is_directory(target.model)) inputs.check(target.model);
  const bool replaces = check_replacement(target, source.location(), options);

  const std::optional<EightBits> eight =
      options.quantize == 8 ? std::optional(calibrate_for_export(stage, options, stop)) : std::nullopt;
  const ExportedGraph exported = concerning(source.name(), ErrorKind::model, [&] {
    return prepare_export(stage, options, eight ? &eight->calibration : nullptr);
  });
  if (stop.stop_requested()) fail(ErrorKind::stopped, "the export was stopped");
  Written written = write(exported, options, target, inputs);
  if (eight) written.costs = eight->describe(written.bytes);
  if (replaces) written.replaced = target.model;
  return written;
}

}  // namespace tercel
