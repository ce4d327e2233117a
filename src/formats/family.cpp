#include "formats/family.h"

#include "formats/model_file.h"

namespace tercel {

// Both go by `head`, which Ultralytics writes into each export, and Tercel's importers set as it would.

constexpr Family kQueryDetectors{
    .name = "DETR",
    .recognises = [](const ModelFile& file) { return file.metadata.head.starts_with("RTDETR"); },
    .describe = [](Metadata& metadata) { metadata.box_origin = BoxOrigin::queries; },
};

constexpr Family kUltralyticsFamily{
    .name = "Ultralytics",
    .recognises = [](const ModelFile& file) { return !file.metadata.head.empty(); },
    .describe = [](Metadata& metadata) { metadata.box_origin = BoxOrigin::anchors; },
};

constexpr Family kUnknownFamily{.name = "unknown", .recognises = [](const ModelFile& /*file*/) { return true; }};

void identify_family(ModelFile& file) {
  // The first that recognises a model has it.
  constexpr std::array kFamilies{&kQueryDetectors, &kUltralyticsFamily, &kPaddleFamily, &kUnknownFamily};
  file.family = *std::ranges::find_if(kFamilies, [&](const Family* family) { return family->recognises(file); });
  if (file.family->describe != nullptr) file.family->describe(file.metadata);
}

}  // namespace tercel
