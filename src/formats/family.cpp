#include "formats/family.h"

#include "formats/model_file.h"

namespace tercel {

// These go by `head`, which Ultralytics writes into each export, and Tercel's importers set as it would.

constexpr Family kQueryDetectors{
    .name = "DETR",
    .recognises = [](const ModelFile& file) { return file.metadata.head.starts_with("RTDETR"); },
    .describe = [](ModelFile& file) { file.metadata.box_origin = BoxOrigin::queries; },
};

constexpr Family kObjectnessDetectors{
    .name = "YOLO with objectness",
    .recognises = [](const ModelFile& file) { return file.metadata.head == kObjectnessHead; },
    .describe = [](ModelFile& file) { file.metadata.box_origin = BoxOrigin::anchors_with_objectness; },
};

constexpr Family kUltralyticsFamily{
    .name = "Ultralytics",
    .recognises = [](const ModelFile& file) { return !file.metadata.head.empty(); },
    .describe = [](ModelFile& file) { file.metadata.box_origin = BoxOrigin::anchors; },
};

constexpr Family kUnknownFamily{.name = "unknown", .recognises = [](const ModelFile& /*file*/) { return true; }};

void identify_family(ModelFile& file) {
  // The first that recognises a model has it.
  constexpr std::array kFamilies{&kQueryDetectors,      &kObjectnessDetectors, &kUltralyticsFamily, &kPaddleFamily,
                                 &kYoloxExports,        &kYolov7Exports,       &kRfDetrExports,     &kRtDetrExports,
                                 &kTransformersExports, &kUnknownFamily};
  file.family = *std::ranges::find_if(kFamilies, [&](const Family* family) { return family->recognises(file); });
  if (file.family->describe != nullptr) file.family->describe(file);
}

}  // namespace tercel
