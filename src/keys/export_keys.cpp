#include "keys/export_keys.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "backends/registry.h"
#include "base/limits.h"
#include "base/log.h"
#include "base/text.h"
#include "keys/key_table.h"
#include "keys/keys.h"
#include "spec/task.h"

namespace tercel {
namespace {

using Settings = ExportSettings;

ExportFormat read_format(const Value& value) {
  const std::string name = lowercase(value.text());
  if (name == "onnx") return ExportFormat::onnx;
  if (name == "openvino") return ExportFormat::openvino;
  if (is_one_of(name, "engine tensorrt trt")) return ExportFormat::engine;
  if (name == "triton") return ExportFormat::triton;
  fail(ErrorKind::argument, "Tercel exports to onnx, openvino, engine and triton, and not to '{}'", value.text());
}

tensorrt::Release read_release(const Value& value) {
  const auto* found = std::ranges::find(tensorrt::kReleaseNames, lowercase(value.text()));
  if (found == tensorrt::kReleaseNames.end())
    fail(ErrorKind::argument, "'{}' is not one of {}", value.text(), fmt::join(tensorrt::kReleaseNames, ", "));
  return static_cast<tensorrt::Release>(found - tensorrt::kReleaseNames.begin());
}

std::size_t read_gibibytes(const Value& value) {
  constexpr double kMost = 1 << 20;
  return static_cast<std::size_t>(std::ldexp(value.number(0, kMost), 30));
}

/// As trtexec takes them: "images:1x3x640x640,scale:1x2".
void read_shapes(const Value& value, Shape ShapeRange::* corner, Settings& settings) {
  for (const std::string_view item : split(value.text(), ',')) {
    const auto refuse = [&] {
      fail(ErrorKind::argument, "'{}' is not an input and its shape, as in images:1x3x640x640", item);
    };
    const std::size_t colon = item.rfind(':');
    if (colon == std::string_view::npos) refuse();
    Shape& shape = settings.engine.stated[std::string(trim(item.substr(0, colon)))].*corner;
    for (const std::string_view size : split(item.substr(colon + 1), 'x')) {
      const std::optional<std::int32_t> number = parse_number<std::int32_t>(trim(size));
      if (!number) refuse();
      shape.push_back(*number);
    }
  }
}

ExportFormat format_named_by(const std::filesystem::path& output) {
  if (output.extension() == ".engine") return ExportFormat::engine;
  const bool is_folder = output.string().find("_openvino_model") != std::string::npos && output.extension() != ".onnx";
  return is_folder ? ExportFormat::openvino : ExportFormat::onnx;
}

void check_engine_keys(Settings& settings) {
  if (settings.format != ExportFormat::engine) {
    if (settings.engine.stated.empty()) return;
    fail(ErrorKind::argument, "min_shapes, opt_shapes and max_shapes are only for format=engine");
  }
  settings.device = parse_device(settings.device.empty() ? "0" : settings.device);
  if (!CompileOptions{settings.device}.is_on_nvidia())
    fail(ErrorKind::argument, "an engine is built on the GPU that will run it, and not on device={}", settings.device);
  settings.dynamic = settings.dynamic || !settings.engine.stated.empty();
}

int read_quantize(const Value& value) {
  const int bits = read_bits(value);
  if (bits == 8)
    fail(ErrorKind::argument, "Tercel exports with 32 or 16 bits. 8 bits need calibration, which it does not do");
  return bits;
}

// clang-format off
constexpr auto kExportKeys = std::to_array<Key<Settings>>({
    {"model", "", "A .pt checkpoint, a Transformers model or an ONNX file, from anywhere that predict takes",
     [](Settings& s, const Value& v) { s.model = v.text(); }},
    {"format", "onnx", "onnx, openvino, engine for TensorRT, or triton for a model repository",
     [](Settings& s, const Value& v) { s.format = read_format(v); }},
    {"output", "", "The file or folder to write; by default beside the model, as NAME.onnx, NAME_openvino_model and so on",
     [](Settings& s, const Value& v) { s.output = v.text(); }},
    {"imgsz", "", "One side, or height,width; by default the model's own",
     [](Settings& s, const Value& v) { s.imgsz = v.size(limits::kInputSide); }},
    {"batch", "1", "Pictures for each forward pass; for a dynamic engine or Triton model, the most",
     [](Settings& s, const Value& v) { s.batch = v.integer(1, limits::kBatch); }},
    {"dynamic", "False", "Leave the batch, height and width open",
     [](Settings& s, const Value& v) { s.dynamic = v.boolean(); }},
    {"nms", "", "True puts NMS into the graph; False takes the NMS-free head",
     [](Settings& s, const Value& v) { s.load.nms = v.boolean(); }},
    {"conf", "0.25", "With nms=True: detections must score above this",
     [](Settings& s, const Value& v) { s.rows.conf = read_fraction(v); }},
    {"iou", "0.7", "With nms=True: above this overlap the weaker box of a class goes",
     [](Settings& s, const Value& v) { s.rows.iou = read_fraction(v); }},
    {"max_det", "300", "With nms=True or False: the rows of the output",
     [](Settings& s, const Value& v) { s.rows.max_det = v.integer(1, limits::kClasses); }},
    {"agnostic_nms", "False", "With nms=True or False: a box has one class, and suppresses those of all",
     [](Settings& s, const Value& v) { s.rows.agnostic = v.boolean(); }},
    {"opset", "18", "ONNX's operator set, from 11 to 24; an ONNX file keeps its own by default",
     [](Settings& s, const Value& v) { s.opset = v.integer(kOldestExportOpset, kNewestExportOpset); }},
    {"quantize", "32", "16 stores the weights in fp16; the input and outputs stay fp32",
     [](Settings& s, const Value& v) { s.quantize = read_quantize(v); }},
    {"tensorrt", "", "For onnx: rewrite the graph for TensorRT 8.6, 10, 11 or rtx",
     [](Settings& s, const Value& v) { s.tensorrt = read_release(v); }},
    {"device", "0", "For engine: the GPU's number, or dla:N",
     [](Settings& s, const Value& v) { s.device = v.text(); }},
    {"workspace", "", "For engine: the GiB that a layer may use as it runs; by default all",
     [](Settings& s, const Value& v) { s.engine.workspace = read_gibibytes(v); }},
    {"min_shapes", "", "For engine: the least shape of each open input, as in images:1x3x32x32",
     [](Settings& s, const Value& v) { read_shapes(v, &ShapeRange::least, s); }},
    {"opt_shapes", "", "For engine: the shapes that it is tuned for",
     [](Settings& s, const Value& v) { read_shapes(v, &ShapeRange::usual, s); }},
    {"max_shapes", "", "For engine: the largest shapes",
     [](Settings& s, const Value& v) { read_shapes(v, &ShapeRange::most, s); }},
    {"dictionary", "", "A file of a text recogniser's symbols, to be stored in the export",
     [](Settings& s, const Value& v) { s.load.dictionary = v.text(); }},
    {"task", "", "For an ONNX file that does not say",
     [](Settings& s, const Value& v) { s.load.task = parse_task(v.text()); }},
    {"recipe", "", "How pictures are prepared, to be stored in the export: imagenet, ultralytics or a map",
     [](Settings& s, const Value& v) { s.load.recipe = v.spelling(); }},
    {"data", "", "A dataset's YAML, for a model without class names",
     [](Settings& s, const Value& v) { s.load.data = v.text(); }},
});
// clang-format on

}  // namespace

ExportSettings read_export_settings(const Arguments& arguments) {
  ExportSettings settings = read_keys(kExportKeys, arguments);
  if (settings.model.empty()) fail(ErrorKind::argument, "export needs a model, as in model=best.pt");
  if (!settings.format) settings.format = format_named_by(settings.output);
  if ((settings.opset || settings.tensorrt) && !settings.writes_onnx())
    fail(ErrorKind::argument, "{} is only for format=onnx or triton", settings.opset ? "opset" : "tensorrt");
  check_engine_keys(settings);

  std::vector<std::string> idle = key_names();
  std::erase_if(idle, [&](const std::string& key) {
    if (is_one_of(key, "device workspace")) return settings.format == ExportFormat::engine;
    return is_one_of(key, "mode cfg simplify") || std::ranges::count(kExportKeys, key, &Key<Settings>::name) > 0;
  });
  warn_of_other_modes_keys("export", std::move(idle), arguments);
  return settings;
}

std::string describe_export_keys() { return describe_keys(kExportKeys); }

}  // namespace tercel
