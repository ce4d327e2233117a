#include "formats/model_file.h"

#include <array>

#include "base/error.h"
#include "base/text.h"
#include "formats/onnx/onnx.h"
#include "formats/openvino/openvino.h"

namespace tercel {
namespace {

constexpr auto kFormats = std::to_array<ModelFormat>({
    {kOpenVinoFormat, is_openvino, open_openvino},
    {kOnnxFormat, is_onnx, open_onnx},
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
    {"\x89png", "this is a picture, not a model"},
});

// Models that Tercel has no reader for, by how their name ends.
constexpr auto kOtherFormats = std::to_array<Clue>({
    {".pt", "PyTorch"},
    {".pth", "PyTorch"},
    {".torchscript", "TorchScript"},
    {".engine", "TensorRT"},
    {".mlpackage", "CoreML"},
    {".mlmodel", "CoreML"},
    {".tflite", "LiteRT"},
    {".pb", "TensorFlow"},
    {"_saved_model", "TensorFlow"},
    {"_paddle_model", "Paddle"},
    {".pdmodel", "Paddle"},
    {".mnn", "MNN"},
    {"_ncnn_model", "ncnn"},
    {"_imx_model", "IMX"},
    {"_rknn_model", "RKNN"},
    {"_executorch_model", "ExecuTorch"},
});

[[noreturn]] void refuse(const fs::path& path, std::string_view head, bool is_folder) {
  constexpr std::string_view kAdvice =
      "Tercel runs ONNX files and OpenVINO folders: 'yolo export format=onnx' makes one";
  if (!is_folder && head.empty()) fail(ErrorKind::model, "the file is empty");
  for (const Clue& clue : kMistakes) {
    if (lowercase(trim(head)).starts_with(clue.text)) fail(ErrorKind::model, "{}", clue.verdict);
  }
  const std::string name = lowercase((path.has_filename() ? path : path.parent_path()).filename().string());
  for (const Clue& clue : kOtherFormats) {
    if (name.ends_with(clue.text)) fail(ErrorKind::model, "this looks like a {} model. {}", clue.verdict, kAdvice);
  }
  if (is_folder) fail(ErrorKind::model, "this folder holds no OpenVINO .xml file. {}", kAdvice);
  if (head.starts_with("PK"))
    fail(ErrorKind::model, "this is a zip archive, such as a PyTorch checkpoint. {}", kAdvice);
  fail(ErrorKind::model, "this is not a model that Tercel knows. {}", kAdvice);
}

}  // namespace

std::span<const ModelFormat> model_formats() { return kFormats; }

ModelFile open_model(const fs::path& path) {
  if (!fs::exists(path)) fail(ErrorKind::model, "{}", describe_missing(path));
  const bool is_folder = fs::is_directory(path);
  const std::string head(is_folder ? "" : as_text(File::open(path, ErrorKind::model).head(kHeadBytes)));
  for (const ModelFormat& format : kFormats) {
    if (format.recognises(path, head)) return format.open(path);
  }
  refuse(path, head, is_folder);
}

ModelFile open_model(std::span<const std::uint8_t> bytes) {
  const std::string_view head = as_text(bytes).substr(0, kHeadBytes);
  if (!is_onnx({}, head)) refuse({}, head, false);
  return open_onnx(bytes);
}

}  // namespace tercel
