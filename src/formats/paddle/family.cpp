#include "formats/family.h"

#include "formats/metadata.h"
#include "formats/model_file.h"
#include "formats/paddle/recipe.h"
#include "passes/passes.h"

namespace tercel {
namespace {

bool is_paddle_model(const ModelFile& file) {
  return resizes_as_paddle(file.metadata) || (file.graph && paddle::is_from_paddle(*file.graph));
}

/// PaddleDetection's graphs also take the picture's size and scale.
void finish_paddle_model(GraphModel& graph, Metadata& metadata) {
  if (metadata.task == Task::detect && resizes_as_paddle(metadata))
    metadata.holds_nms = take_only_pictures(graph).value_or(metadata.holds_nms);
}

}  // namespace

constexpr Family kPaddleFamily{.name = "Paddle",
                               .recognises = is_paddle_model,
                               .finish_graph = finish_paddle_model,
                               .keeps_interface = true,
                               .assumed_recipe = "imagenet"};

}  // namespace tercel
