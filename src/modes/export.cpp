#include "modes/export.h"

#include "backends/registry.h"
#include "base/error.h"
#include "base/text.h"
#include "fetch/url.h"
#include "formats/openvino/openvino.h"
#include "graph/onnx/onnx.h"
#include "modes/export_graph.h"
#include "modes/run_folder.h"
#include "pipeline/locate.h"

namespace tercel {
namespace {

/// "best" for best.pt, and the folder's or the repository's name for a model that has no file of its own name.
std::string stem_of(const std::string& location) {
  fs::path path = is_url(location) ? fs::path(public_name(location)) : fs::absolute(location).lexically_normal();
  const bool is_part = is_one_of(path.filename().string(), "config.json model.safetensors") ||
                       (is_one_of(path.stem().string(), "inference model") &&
                        is_one_of(path.extension().string(), ".json .pdmodel .pdiparams"));
  if (!path.has_filename() || is_part) path = path.parent_path();
  if (path.filename() == "inference_model") path = path.parent_path();
  const fs::path name = is_url(location) ? fs::path(file_name_of(path.string())).filename() : path.filename();
  return (is_one_of(lowercase(name.extension().string()), ".pt .pth .onnx .safetensors .json .pdmodel .pdiparams")
              ? name.stem()
              : name)
      .string();
}

fs::path onnx_target(const fs::path& output, const std::string& stem) {
  const bool is_folder = output.empty() || !output.has_filename() || fs::is_directory(output);
  if (!is_folder && lowercase(output.extension().string()) != ".onnx") {
    fail(ErrorKind::argument, "output={} is neither a folder nor a name that ends in .onnx. End a new folder with /",
         output.string());
  }
  return fs::absolute(is_folder ? output / (stem + ".onnx") : output);
}

std::uintmax_t write_as_onnx(const ExportedGraph& exported, const fs::path& file, const ProtectedFiles& inputs) {
  inputs.check(file);
  make_folders(file.parent_path());
  concerning(file.string(), ErrorKind::output, [&] { write_onnx_file(exported.graph, file); });
  return fs::file_size(file);
}

/// The .xml goes first and comes last, so that a folder that has one is whole.
std::uintmax_t write_as_openvino(const ExportedGraph& exported, const fs::path& folder, const std::string& stem,
                                 const ProtectedFiles& inputs) {
  const fs::path xml = folder / (stem + ".xml");
  const fs::path bin = folder / (stem + ".bin");
  const fs::path yaml = folder / "metadata.yaml";
  for (const fs::path& file : {xml, bin, yaml}) inputs.check(file);
  if (const auto other = fs::is_directory(folder) ? first_xml(folder) : std::nullopt; other && other != xml) {
    fail(ErrorKind::output, "{} holds another model, {}, and a folder can hold only one", folder.string(),
         other->filename().string());
  }
  const Backend& backend = choose_backend("openvino", kOpenVinoFormat, {}).load();
  const NativeModel native =
      backend.convert({.bytes = as_bytes(write_onnx(exported.graph))}, exported.record.quantize == 16);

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
  return native.graph.size() + native.weights.size();
}

}  // namespace

void run_export(const Arguments& arguments, Console& console, const std::stop_token& stop) {
  const Stopwatch watch;
  ExportSettings settings = read_export_settings(arguments);
  settings.load.stop = stop;
  settings.load.on_download = [&](const DownloadProgress& progress) { console.download(progress); };
  const std::string name = public_name(settings.model);
  const LocatedModel model =
      concerning(name, ErrorKind::model, [&] { return locate_model(settings.model, settings.load); });
  console.end_progress();
  const ExportedGraph exported =
      concerning(name, ErrorKind::model, [&] { return prepare_export(model.file, settings); });
  if (stop.stop_requested()) fail(ErrorKind::stopped, "the export was stopped");

  ProtectedFiles inputs;
  inputs.add(settings.load.data);
  inputs.add_model(model.local_path);
  const std::string stem = stem_of(settings.model);
  const bool is_onnx = settings.format == ExportFormat::onnx;
  const fs::path target =
      is_onnx ? onnx_target(settings.output, stem)
              : fs::absolute(settings.output.empty() ? fs::path(stem + "_openvino_model") : settings.output);
  const std::uintmax_t bytes =
      is_onnx ? write_as_onnx(exported, target, inputs) : write_as_openvino(exported, target, stem, inputs);

  for (const ValueInfo* input : exported.graph.graph.required_inputs())
    console.line(fmt::format("input {}: {}", input->name, input->type.to_string()));
  for (const ValueInfo& output : exported.graph.graph.outputs)
    console.line(fmt::format("output {}: {}", output.name, output.type.to_string()));
  console.line(fmt::format("Exported in {:.2f}s, {:.1f} MB, to {}", watch.elapsed() / 1000,
                           static_cast<double>(bytes) / 1e6, target.string()));
}

}  // namespace tercel
