#include "formats/model_file.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "base/error.h"
#include "base/text.h"
#include "formats/onnx/onnx.h"
#include "formats/openvino/openvino.h"
#include "formats/paddle/paddle.h"
#include "formats/pytorch/checkpoint.h"
#include "formats/transformers/transformers.h"
#include "graph/graph.h"

namespace tercel {
namespace {

constexpr auto kFormats = std::to_array<ModelFormat>({
    {kCheckpointFormat, kOnnxFormat, is_checkpoint, open_checkpoint},
    {kPaddleFormat, kOnnxFormat, is_paddle, open_paddle, paddle_companions},
    {kTransformersFormat, kOnnxFormat, is_transformers, open_transformers, transformers_companions},
    {kOpenVinoFormat, kOpenVinoFormat, is_openvino, open_openvino, openvino_companions},
    {kOnnxFormat, kOnnxFormat, is_onnx, open_onnx, onnx_companions},
});

constexpr std::size_t kHeadBytes = 256;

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
    {".torchscript", "TorchScript"},
    {".engine", "TensorRT"},
    {".mlpackage", "CoreML"},
    {".mlmodel", "CoreML"},
    {".tflite", "LiteRT"},
    {".pb", "TensorFlow"},
    {"_saved_model", "TensorFlow"},
    {".mnn", "MNN"},
    {"_ncnn_model", "ncnn"},
    {"_imx_model", "IMX"},
    {"_rknn_model", "RKNN"},
    {"_executorch_model", "ExecuTorch"},
});

constexpr std::string_view kAdvice =
    "Tercel runs .pt checkpoints, ONNX files, and OpenVINO, Paddle and Transformers folders";

void check_for_other_format(const fs::path& path) {
  const std::string name = lowercase((path.has_filename() ? path : path.parent_path()).filename().string());
  for (const Clue& clue : kOtherFormats) {
    if (name.ends_with(clue.text)) fail(ErrorKind::model, "this looks like a {} model. {}", clue.verdict, kAdvice);
  }
}

[[noreturn]] void refuse(const fs::path& file, std::string_view head) {
  if (file.extension() == ".pdparams") {
    fail(ErrorKind::model, "these are Paddle's training weights, with no program. Export the model for inference");
  }
  check_for_mistake(head);
  check_for_other_format(file);
  fail(ErrorKind::model, "this is not a model that Tercel knows. {}", kAdvice);
}

std::string head_of(const fs::path& path) {
  return std::string(fs::is_directory(path) ? "" : as_text(File::open(path, ErrorKind::model).head(kHeadBytes)));
}

const ModelFormat* find_format(const fs::path& path, std::string_view head) {
  const auto* found =
      std::ranges::find_if(kFormats, [&](const ModelFormat& format) { return format.recognises(path, head); });
  return found == kFormats.end() ? nullptr : found;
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

}  // namespace

std::span<const ModelFormat> model_formats() { return kFormats; }

std::string_view ModelFile::runs_as() const { return is_graph_only() ? kOnnxFormat : format; }

ModelFile ModelFile::held() const {
  if (is_held() || !missing_weights.empty()) return *this;
  return graph ? hold_onnx(*this) : hold_openvino(*this);
}

ModelFile ModelFile::with_graph(GraphModel other) const {
  return {.format = format,
          .metadata = metadata,
          .graph = std::make_shared<GraphModel>(std::move(other)),
          .layers = layers,
          .levels = levels,
          .missing_weights = missing_weights};
}

void ModelFile::require_weights() const {
  if (!missing_weights.empty()) fail(ErrorKind::model, "its weights, {}, are missing", missing_weights);
}

void check_for_mistake(std::string_view head) {
  if (head.empty()) fail(ErrorKind::model, "the file is empty");
  for (const Clue& clue : kMistakes) {
    if (lowercase(trim(head)).starts_with(clue.text)) fail(ErrorKind::model, "{}", clue.verdict);
  }
}

ModelFile open_model(const fs::path& path, const OpenOptions& options) {
  if (!fs::exists(path)) fail(ErrorKind::model, "{}", describe_missing(path));
  const std::string head = head_of(path);
  if (const ModelFormat* format = find_format(path, head)) return format->open(path, options);
  if (!fs::is_directory(path)) refuse(path, head);
  check_for_other_format(path);
  const std::string file = choose_model(files_in(path));
  return concerning(file, ErrorKind::model, [&] { return open_model(path / file, options); });
}

ModelFile open_model(std::span<const std::uint8_t> bytes, const OpenOptions& options) {
  const std::string_view head = as_text(bytes).substr(0, kHeadBytes);
  if (is_checkpoint({}, head)) return open_checkpoint(bytes, options);
  if (!is_onnx({}, head)) refuse({}, head);
  return open_onnx(bytes, options);
}

std::vector<std::string> companions_of(const fs::path& file) {
  const ModelFormat* format = find_format(file, head_of(file));
  return format == nullptr || format->companions == nullptr ? std::vector<std::string>() : format->companions(file);
}

std::string choose_model(std::span<const std::string> files) {
  constexpr std::size_t kMostNamed = 10;
  std::vector<std::string> models;
  for (const fs::path file : files) {
    const bool is_hidden = file.filename().string().starts_with('.');
    if (!is_hidden && is_one_of(lowercase(file.extension().string()), ".pt .onnx .xml .pdiparams"))
      models.push_back(file.generic_string());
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
