#include "predict/step.h"
#include "spec/task.h"

namespace tercel {

std::vector<std::string> unmet_options(const PredictOptions& options, const Step& step) {
  const ModelInfo& info = step.info();
  const Recipe& recipe = step.recipe;
  std::vector<std::string> unmet;
  const auto note_if = [&](bool condition, std::string_view sentence) {
    if (condition) unmet.emplace_back(sentence);
  };
  const bool fixed = info.fixed_width || info.fixed_height;
  const std::string size = fmt::format("{},{}", recipe.size.height, recipe.size.width);
  note_if(options.imgsz && options.imgsz != recipe.size,
          fixed ? fmt::format("the model has a fixed size, so it runs at imgsz={}", size)
                : fmt::format("imgsz must be a multiple of the stride, {}, so it is {}", recipe.stride, size));
  note_if(
      options.rect == true && recipe.fit != Fit::rect,
      fmt::format("rect=True has no effect: the model {}",
                  recipe.fit == Fit::letterbox ? "was exported at a fixed size" : "takes pictures without padding"));
  note_if(options.batch > 1 && info.fixed_batch && options.batch != info.fixed_batch,
          fmt::format("the model was exported with batch={}, so it runs with that", info.fixed_batch.value_or(1)));
  note_if(options.retina_masks && info.head.task != Task::segment,
          "retina_masks has no effect: the model has no masks");
  note_if(options.iou && !needs_nms(info.head.layout), "iou has no effect: the model's output needs no NMS");
  note_if(options.augment && !step.variant.augment,
          "augment has no effect: it is for the boxes of a detection checkpoint's head with NMS");
  note_if(options.visualize && info.layers.empty(), "visualize has no effect: it needs a .pt checkpoint");
  note_if(options.agnostic_nms.value_or(false) && !needs_nms(info.head.layout) &&
              (info.head.layout != Layout::one_to_one || info.head.exported),
          "agnostic_nms has no effect: the model's output needs no NMS");
  note_if(options.tile && !step.tiling, "tile has no effect: it is for the objects of detect, segment, pose and obb");
  const TextOptions& text = options.text;
  note_if(
      (text.limit_type || text.thresh || text.box_thresh || text.unclip_ratio || text.use_dilation) &&
          info.head.layout != Layout::text_map,
      "limit_type, thresh, box_thresh, unclip_ratio and use_dilation have no effect: the model is not a text detector");
  note_if(!text.characters.empty() && info.head.layout != Layout::text_steps,
          "characters has no effect: the model does not read text");
  const bool has_labels = finds_objects(info.head.task) || info.head.task == Task::semantic;
  note_if(!finds_objects(info.head.task) &&
              (options.max_det || options.conf.value_or(Thresholds().conf) != Thresholds().conf),
          fmt::format("conf and max_det have no effect on the task {}", to_string(info.head.task)));
  note_if(!has_labels && options.classes,
          fmt::format("classes has no effect on the task {}", to_string(info.head.task)));
  if (has_labels && options.classes) {
    for (const int label : *options.classes) {
      note_if(label < 0 || label >= info.head.classes,
              fmt::format("classes holds {}, but the model's labels run from 0 to {}", label, info.head.classes - 1));
    }
  }
  return unmet;
}

}  // namespace tercel
