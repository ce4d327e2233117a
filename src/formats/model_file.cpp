#include "formats/model_file.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <protozero/exception.hpp>

#include "base/error.h"
#include "base/text.h"
#include "formats/coreml/coreml.h"
#include "formats/imx/imx.h"
#include "formats/metadata.h"
#include "formats/mnn/mnn.h"
#include "formats/native/native.h"
#include "formats/onnx/onnx.h"
#include "formats/openvino/openvino.h"
#include "formats/paddle/paddle.h"
#include "formats/pytorch/checkpoint.h"
#include "formats/timm/timm.h"
#include "formats/transformers/transformers.h"
#include "graph/graph.h"
#include "graph/onnx/external_data.h"

namespace tercel {
namespace {

std::vector<std::string> metadata_companion(const fs::path& /*file*/) { return {std::string(kMetadataFile)}; }

// The first that recognises a model opens it, so a format comes before those that it looks like.
constexpr auto kFormats = std::to_array<ModelFormat>({
    {kTorchScriptFormat, kTorchScriptFormat, ".torchscript", true, is_torchscript, open_torchscript},
    {kCheckpointFormat, kOnnxFormat, ".pt", true, is_checkpoint, open_checkpoint},
    {kSavedModelFormat, kSavedModelFormat, "", false, is_saved_model, open_saved_model, saved_model_companions},
    {kCoreMlFormat, kOnnxFormat, ".mlmodel", false, is_coreml, open_coreml, coreml_companions},
    {kImxFormat, kOnnxFormat, "", true, is_imx, open_imx},
    {kPaddleFormat, kOnnxFormat, ".pdiparams", false, is_paddle, open_paddle, paddle_companions},
    {kTimmFormat, kOnnxFormat, "", false, is_timm, open_timm, timm_companions},
    {kTransformersFormat, kOnnxFormat, "", false, is_transformers, open_transformers, transformers_companions},
    {kOpenVinoFormat, kOpenVinoFormat, ".xml", false, is_openvino, open_openvino, openvino_companions},
    {kEdgeTpuFormat, kEdgeTpuFormat, "", true, is_edge_tpu, open_litert, metadata_companion},
    {kLiteRtFormat, kLiteRtFormat, ".tflite", true, is_litert, open_litert, metadata_companion},
    {kExecuTorchFormat, kExecuTorchFormat, ".pte", true, is_executorch, open_executorch, metadata_companion},
    {kNcnnFormat, kNcnnFormat, ".param", false, is_ncnn, open_ncnn, ncnn_companions},
    {kRknnFormat, kRknnFormat, ".rknn", true, is_rknn, open_rknn, metadata_companion},
    {kTensorRtFormat, kTensorRtFormat, ".engine", true, is_engine, open_engine},
    {kGraphDefFormat, kGraphDefFormat, ".pb", true, is_graph_def, open_graph_def, metadata_companion},
    {kMnnFormat, kOnnxFormat, ".mnn", true, is_mnn, open_mnn},
    {kOnnxFormat, kOnnxFormat, ".onnx", true, is_onnx, open_onnx, onnx_companions},
});

struct Clue {
  std::string_view text;
  std::string_view verdict;
};

// What people pass for a model by accident, by how it starts.
constexpr auto kMistakes = std::to_array<Clue>({
    {"version https://git-lfs", "this is a Git LFS pointer, not the model; run 'git lfs pull'"},
    {"<!doctype html", "this is a web page, not a model; download the model again"},
    {"<html", "this is a web page, not a model; download the model again"},
    {"\xff\xd8\xff", "this is a picture, not a model"},
    {"\x80\x02\x8a\x0a",
     "this checkpoint is in the format of PyTorch before 1.6. Load it and save it again, or export it to ONNX"},
    {"\x80", "this is a bare pickle, not a checkpoint that torch.save wrote. Nothing in it was run"},
    {"\x89png", "this is a picture, not a model"},
});

// Models that Tercel has no reader for, by how their name ends.
constexpr auto kOtherFormats = std::to_array<Clue>({
    {"_web_model", "a TF.js model"},
    {"_axelera_model", "an Axelera model"},
    {"_deepx_model", "a DEEPX model"},
    {"_hailo_model", "a Hailo model"},
    {"_ascend_model", "an Ascend model"},
    {".aimodel", "a Core AI model"},
});

constexpr std::string_view kAdvice = "'tercel checks' lists the formats";

[[noreturn]] void refuse_other_format(std::string_view what) {
  fail(ErrorKind::model,
       "this is {}, which Tercel does not run. Give the .pt that it came from, or export that with "
       "format=onnx or format=litert",
       what);
}

bool is_tensorflow_js(const ModelSource& source) {
  if (source.is_folder())
    return source.find("model.json") && is_tensorflow_js(ModelSource(source.path() / "model.json"));
  const auto mentions = [&](std::string_view key) { return source.head().find(key) != std::string_view::npos; };
  return mentions(R"("graph-model")") || mentions(R"("layers-model")") || mentions(R"("modelTopology")");
}

void check_for_other_format(const ModelSource& source) {
  if (is_tensorflow_js(source)) refuse_other_format("a TF.js model");
  const fs::path& path = source.path();
  const std::string name = lowercase((path.has_filename() ? path : path.parent_path()).filename().string());
  for (const Clue& clue : kOtherFormats) {
    if (name.ends_with(clue.text)) refuse_other_format(clue.verdict);
  }
}

const ModelFormat* find_format(auto test) {
  const auto* found = std::ranges::find_if(kFormats, test);
  return found == kFormats.end() ? nullptr : found;
}

const ModelFormat* format_by_content(const ModelSource& source) {
  return find_format([&](const ModelFormat& format) { return format.recognises(source); });
}

const ModelFormat* format_by_name(const fs::path& file) {
  std::string suffix = lowercase(file.extension().string());
  if (suffix == ".pth") suffix = ".pt";
  return find_format([&](const ModelFormat& format) { return !suffix.empty() && format.suffix == suffix; });
}

[[noreturn]] void refuse(const ModelSource& source) {
  if (source.path().extension() == ".pdparams") {
    fail(ErrorKind::model, "these are Paddle's training weights, with no program. Export the model for inference");
  }
  check_for_mistake(source.head());
  check_for_other_format(source);
  const ModelFormat* named = format_by_name(source.path());
  fail(ErrorKind::model, "this is not a model that Tercel knows{}. {}",
       named == nullptr ? "" : fmt::format(": it does not start as {} files do", named->name), kAdvice);
}

bool has_integer_layers(const GraphModel& model) {
  return std::ranges::any_of(model.graph.nodes, [](const Node& node) {
    return node.op_type.starts_with("QLinear") ||
           is_one_of(node.op_type, {"QuantizeLinear", "DynamicQuantizeLinear", "ConvInteger", "MatMulInteger"});
  });
}

ModelFile open_with(Opener open, const ModelSource& source, const OpenOptions& options) {
  try {
    ModelFile file = open(source, options);
    if (file.graph) file.is_quantised = file.rounds_activations || has_integer_layers(*file.graph);
    file.is_imported = file.is_graph_only();
    identify_family(file);
    return file;
  } catch (const protozero::exception&) {
    refuse_damaged();
  }
}

/// Those of the folder and of the folders in it, where training and the Hub put weights.
std::vector<std::string> files_in(const fs::path& folder) {
  std::vector<std::string> files;
  for (fs::recursive_directory_iterator entry(folder, fs::directory_options::skip_permission_denied), end; entry != end;
       ++entry) {
    if (entry.depth() > 0 || entry->path().filename().string().starts_with('.')) entry.disable_recursion_pending();
    if (entry->is_regular_file()) files.push_back(entry->path().lexically_relative(folder).generic_string());
  }
  return files;
}

ModelFile open_any(const ModelSource& source, const OpenOptions& options) {
  if (const ModelFormat* format = format_by_content(source)) {
    if (source.path().empty() && !format->is_one_file) {
      fail(ErrorKind::model, "this is one of the files of a {} model, which is opened from its folder", format->name);
    }
    if (format->name != kCheckpointFormat || !options.keeps_checkpoint) return open_with(format->open, source, options);
    const auto copy = std::make_shared<const std::string>(source.content());
    ModelFile file = open_with(format->open, ModelSource(as_bytes(*copy)), options);
    file.checkpoint = copy;
    return file;
  }
  if (!source.is_folder()) refuse(source);
  check_for_other_format(source);
  return open_part(source.path(), choose_model(files_in(source.path())), open_any, options);
}

}  // namespace

std::span<const ModelFormat> model_formats() { return kFormats; }

std::string_view ModelFile::runs_as() const { return is_graph_only() ? kOnnxFormat : format; }

ModelFile ModelFile::held() const {
  if (is_held() || !missing_weights.empty()) return *this;
  if (graph) return hold_onnx(*this);
  return format == kOpenVinoFormat ? hold_openvino(*this) : *this;
}

ModelFile ModelFile::with_graph(GraphModel other) const {
  return {.format = format,
          .metadata = metadata,
          .graph = std::make_shared<GraphModel>(std::move(other)),
          .layers = layers,
          .levels = levels,
          .missing_weights = missing_weights,
          .family = family,
          .is_imported = is_imported,
          .rounds_activations = rounds_activations,
          .is_quantised = is_quantised};
}

void ModelFile::require_weights() const {
  if (!missing_weights.empty()) fail(ErrorKind::model, "its weights, {}, are missing", missing_weights);
  if (!graph) return;
  // A runtime that is given bytes would look for them in the working folder.
  ExternalFiles files(*graph);
  for_each_constant(*graph, [&](const Constant& constant) {
    if (constant.external.empty() || files.load(constant)) return;
    fail(ErrorKind::model, "its weights, {}, are {}", external_location(constant).string(),
         graph->folder ? "missing" : "in a file of their own, so it has to be opened by its path");
  });
}

void check_for_mistake(std::string_view head) {
  if (head.empty()) fail(ErrorKind::model, "the file is empty");
  for (const Clue& clue : kMistakes) {
    if (lowercase(trim(head)).starts_with(clue.text)) fail(ErrorKind::model, "{}", clue.verdict);
  }
}

ModelFile open_model(const fs::path& path, const OpenOptions& options) {
  if (!fs::exists(path)) refuse_missing(path, ErrorKind::model);
  return open_any(ModelSource(path), options);
}

ModelFile open_model(std::span<const std::uint8_t> bytes, const OpenOptions& options) {
  return open_any(ModelSource(bytes), options);
}

ModelFile open_part(const fs::path& folder, const fs::path& file, Opener open, const OpenOptions& options) {
  return concerning(file.string(), ErrorKind::model,
                    [&] { return open_with(open, ModelSource(folder / file), options); });
}

void refuse_damaged() { fail(ErrorKind::model, "the file is cut short or damaged. Copy or download it again"); }

bool is_imported_format(const fs::path& path) {
  const ModelFormat* format = fs::exists(path) ? format_by_content(ModelSource(path)) : nullptr;
  return format != nullptr && format->runs_as == kOnnxFormat && format->name != kOnnxFormat &&
         format->name != kImxFormat;
}

bool has_model_suffix(const fs::path& file) { return format_by_name(file) != nullptr; }

std::vector<std::string> companions_of(const fs::path& file) {
  const ModelFormat* format = format_by_content(ModelSource(file));
  return format == nullptr || format->companions == nullptr ? std::vector<std::string>() : format->companions(file);
}

std::set<fs::path> files_of_model(const fs::path& path) {
  constexpr int kDeepest = 3;  // Where a Core ML package has its weights.
  std::set<fs::path> files;
  if (!fs::is_directory(path)) {
    files.insert(path);
    for (const std::string& name : companions_of(path)) {
      if (fs::is_regular_file(path.parent_path() / name)) files.insert(path.parent_path() / name);
    }
    return files;
  }
  for (fs::recursive_directory_iterator entry(path, fs::directory_options::skip_permission_denied), end; entry != end;
       ++entry) {
    if (entry.depth() == kDeepest) entry.disable_recursion_pending();
    const bool is_part = has_model_suffix(*entry) ||
                         is_one_of(entry->path().extension().string(),
                                   {".bin", ".data", ".json", ".pdiparams", ".safetensors", ".yaml", ".yml"});
    if (is_part && entry->is_regular_file()) files.insert(*entry);
  }
  return files;
}

std::string choose_model(std::span<const std::string> files) {
  constexpr std::size_t kMostNamed = 10;
  std::vector<std::string> models;
  for (const fs::path file : files) {
    const bool is_hidden = file.filename().string().starts_with('.');
    const bool is_fingerprint = file.filename() == "fingerprint.pb";  // Of a SavedModel.
    if (!is_hidden && !is_fingerprint && has_model_suffix(file)) models.push_back(file.generic_string());
  }
  for (const fs::path file : files) {
    if (models.empty() && file.filename() == kTransformersConfig) return file.generic_string();
  }
  if (models.empty()) fail(ErrorKind::model, "it holds no model. {}", kAdvice);
  if (models.size() == 1) return models.front();
  std::ranges::sort(models);
  fail(ErrorKind::model, "it holds {} models, so add one of these to its name: {}{}", models.size(),
       fmt::join(std::span(models).first(std::min(models.size(), kMostNamed)), ", "),
       models.size() > kMostNamed ? ", ..." : "");
}

}  // namespace tercel
