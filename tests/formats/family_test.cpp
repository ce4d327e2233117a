#include "formats/family.h"

#include "base/text.h"
#include "formats/model_file.h"
#include "support/onnx_writer.h"
#include "support/testing.h"

namespace tercel::test {
namespace {

std::pair<std::string_view, BoxOrigin> family_with(std::map<std::string, std::string> metadata) {
  OnnxModel model = mean_color_model("1, 3, 32, 32");
  model.metadata.merge(metadata);
  const std::string bytes = model.serialize();
  const ModelFile file = open_model(as_bytes(bytes)).held();
  return {file.family->name, file.metadata.box_origin};
}

TEST(Family, TheFirstThatRecognisesAModelCompletesItsMetadata) {
  using testing::Pair;
  EXPECT_THAT(family_with({}), Pair("unknown", BoxOrigin::unknown));
  EXPECT_THAT(family_with({{"head", "RTDETRDecoder"}}), Pair("DETR", BoxOrigin::queries));
  EXPECT_THAT(family_with({{"preprocess", "{'library': 'paddle'}"}}), Pair("Paddle", BoxOrigin::unknown));
  EXPECT_THAT(family_with({{"preprocess", "{'library': 'paddle'}"}, {"head", "Detect"}}),
              Pair("Ultralytics", BoxOrigin::anchors));
}

}  // namespace
}  // namespace tercel::test
