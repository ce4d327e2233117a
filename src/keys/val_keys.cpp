#include "keys/val_keys.h"

#include "base/limits.h"
#include "keys/key_table.h"
#include "keys/keys.h"

namespace tercel {
namespace {

using Settings = ValSettings;

constexpr std::string_view kSharedKeys =
    "model task recipe cfg iou agnostic_nms nms augment imgsz rect device backend dnn speedups quantize threads "
    "save_conf "
    "project exist_ok save_dir";

// clang-format off
constexpr auto kValKeys = std::to_array<Key<Settings>>({
    {"name", "val", "This run's folder; a name that is taken gets -2, -3 and so on",
     [](Settings& s, const Value& v) { s.common.folder.name = v.text(); }},
    {"data", "", "A dataset's YAML, or a folder or .zip with one; for classify, with SPLIT/CLASS/ folders",
     [](Settings& s, const Value& v) { s.data = v.text(); }},
    {"split", "val", "The part of the dataset: val, test or train",
     [](Settings& s, const Value& v) { s.split = v.text(); }},
    {"batch", "16", "Pictures that share one padding, which changes the metrics a little",
     [](Settings& s, const Value& v) { s.batch = v.integer(1, limits::kBatch); }},
    {"conf", "0.001", "Detections must score above this; for obb 0.01",
     [](Settings& s, const Value& v) { s.common.predict.conf = read_fraction(v); }},
    {"max_det", "300", "The most detections in a picture; 300 is raised to the most labels in one",
     [](Settings& s, const Value& v) { s.common.predict.max_det = v.integer(1, INT32_MAX); }},
    {"classes", "", "Score only these labels, such as 0,2",
     [](Settings& s, const Value& v) { s.scoring.classes = v.integers(0, limits::kClasses); }},
    {"single_cls", "False", "Count all classes as one; True for a checkpoint that was trained so",
     [](Settings& s, const Value& v) { s.single_cls = v.boolean(); }},
    {"overlap_mask", "True", "A pixel that two labels share belongs to the smaller",
     [](Settings& s, const Value& v) { s.scoring.overlap_mask = v.boolean(); }},
    {"mask_ratio", "4", "By which the labels' masks are shrunk",
     [](Settings& s, const Value& v) { s.scoring.mask_ratio = v.integer(1, limits::kInputSide); }},
    {"plots", "True", "Save the curves and the confusion matrix",
     [](Settings& s, const Value& v) { s.plots = v.boolean(); }},
    {"save_json", "False", "Save the detections in COCO's format, as predictions.json",
     [](Settings& s, const Value& v) { s.save_json = v.boolean(); }},
    {"save_txt", "False", "Save the detections as label files",
     [](Settings& s, const Value& v) { s.common.save.labels = v.boolean(); }},
    {"verbose", "True", "Print a row for each class",
     [](Settings& s, const Value& v) { s.common.verbose = v.boolean(); }},
});
// clang-format on

}  // namespace

ValSettings read_val_settings(const Arguments& arguments) {
  // There are no loaders to count, and scripts for Ultralytics often set `workers`.
  return read_keys(kValKeys, arguments,
                   {read_shared_settings(arguments, "val", kSharedKeys, names_of(kValKeys) + " workers")});
}

std::string describe_val_keys() { return describe_shared_keys(kSharedKeys) + describe_keys(kValKeys); }

}  // namespace tercel
