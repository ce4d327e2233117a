#include "modes/export_keys.h"

#include <algorithm>

#include "base/limits.h"
#include "base/log.h"
#include "base/text.h"
#include "modes/key_table.h"
#include "modes/keys.h"
#include "spec/task.h"

namespace tercel {
namespace {

using Settings = ExportSettings;

ExportFormat read_format(const Value& value) {
  const std::string name = lowercase(value.text());
  if (name == "onnx") return ExportFormat::onnx;
  if (name == "openvino") return ExportFormat::openvino;
  fail(ErrorKind::argument, "Tercel exports to onnx and openvino, and not to '{}'", value.text());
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
    {"format", "onnx", "onnx or openvino",
     [](Settings& s, const Value& v) { s.format = read_format(v); }},
    {"output", "", "The file or folder to write; by default NAME.onnx or NAME_openvino_model, here",
     [](Settings& s, const Value& v) { s.output = v.text(); }},
    {"imgsz", "", "One side, or height,width; by default the model's own",
     [](Settings& s, const Value& v) { s.imgsz = v.size(limits::kInputSide); }},
    {"batch", "1", "Pictures for each forward pass",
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
    {"opset", "18", "ONNX's operator set, from 11 to 22; an ONNX file keeps its own by default",
     [](Settings& s, const Value& v) { s.opset = v.integer(kOldestExportOpset, kNewestExportOpset); }},
    {"quantize", "32", "16 stores the weights in fp16; the input and outputs stay fp32",
     [](Settings& s, const Value& v) { s.quantize = read_quantize(v); }},
    {"dictionary", "", "A file of a text recogniser's symbols, to be stored in the export",
     [](Settings& s, const Value& v) { s.load.dictionary = v.text(); }},
    {"task", "", "For an ONNX file that does not say",
     [](Settings& s, const Value& v) { s.load.task = parse_task(v.text()); }},
    {"data", "", "A dataset's YAML, for a model without class names",
     [](Settings& s, const Value& v) { s.load.data = v.text(); }},
});
// clang-format on

}  // namespace

ExportSettings read_export_settings(const Arguments& arguments) {
  ExportSettings settings = read_keys(kExportKeys, arguments);
  if (settings.model.empty()) fail(ErrorKind::argument, "export needs a model, as in model=best.pt");
  const bool names_folder =
      settings.output.string().find("_openvino_model") != std::string::npos && settings.output.extension() != ".onnx";
  if (!settings.format) settings.format = names_folder ? ExportFormat::openvino : ExportFormat::onnx;
  if (settings.opset && settings.format != ExportFormat::onnx)
    fail(ErrorKind::argument, "opset is only for format=onnx");

  std::vector<std::string> idle = key_names();
  std::erase_if(idle, [](const std::string& key) {
    return is_one_of(key, "mode cfg simplify") || std::ranges::count(kExportKeys, key, &Key<Settings>::name) > 0;
  });
  warn_of_other_modes_keys("export", std::move(idle), arguments);
  return settings;
}

std::string describe_export_keys() { return describe_keys(kExportKeys); }

}  // namespace tercel
