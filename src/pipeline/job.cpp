#include "pipeline/job.h"

#include <limits>
#include <set>

#include "base/error.h"
#include "base/limits.h"
#include "pipeline/describe.h"
#include "spec/task.h"

namespace tercel {
namespace {

TextRules plan_text_rules(TextRules rules, const TextOptions& options) {
  rules.thresh = in_range("thresh", options.thresh.value_or(rules.thresh), 0.0F, 1.0F);
  rules.box_thresh = in_range("box_thresh", options.box_thresh.value_or(rules.box_thresh), 0.0F, 1.0F);
  rules.unclip_ratio =
      in_range("unclip_ratio", options.unclip_ratio.value_or(rules.unclip_ratio), 0.0F, limits::kUnclipRatio);
  rules.use_dilation = options.use_dilation.value_or(rules.use_dilation);
  return rules;
}

/// With the blank.
std::vector<int> allowed_symbols(const HeadLayout& head, const std::string& characters) {
  std::vector<int> allowed;
  for (int symbol = 0; !characters.empty() && symbol < std::ssize(head.symbols); ++symbol) {
    if (characters.find(head.symbols[symbol]) != std::string::npos) allowed.push_back(symbol);
  }
  if (allowed.size() == 1)
    fail(ErrorKind::argument, "characters: the recogniser's dictionary has none of '{}'", characters);
  return allowed;
}

Selection usual_selection(const ModelInfo& info) {
  if (info.head.task == Task::ocr) return {.conf = 0, .max_det = 1000};
  return info.head.layout == Layout::yolov5 ? Selection{.iou = 0.45F, .max_det = 1000} : Selection{};
}

Selection plan_selection(const ModelInfo& info, const PredictOptions& options) {
  const Selection usual = usual_selection(info);
  const int max_det = options.max_det.value_or(static_cast<int>(usual.max_det));
  return {
      .conf = in_range("conf", options.conf.value_or(info.conf.value_or(usual.conf)), 0.0F, 1.0F),
      .iou = in_range("iou", options.iou.value_or(usual.iou), 0.0F, 1.0F),
      .max_det = static_cast<std::size_t>(in_range("max_det", max_det, 1, std::numeric_limits<int>::max())),
      .classes = options.classes,
      .agnostic = options.agnostic_nms,
      .retina_masks = options.retina_masks,
      .text_rules = plan_text_rules(info.text_rules, options.text),
      .symbols = allowed_symbols(info.head, options.text.characters),
      .keep_suppressed = options.keep_suppressed,
  };
}

Recipe plan_recipe(const ModelInfo& info, const PredictOptions& options) {
  Recipe recipe = info.recipe;
  if (options.imgsz) {
    recipe.size = accepted_size(info, {in_range("imgsz", options.imgsz->width, 1, limits::kInputSide),
                                       in_range("imgsz", options.imgsz->height, 1, limits::kInputSide)});
  }
  if (recipe.fit == Fit::rect && options.rect == false) recipe.fit = Fit::letterbox;
  if (recipe.fit == Fit::original && options.imgsz) recipe.fit = Fit::inside;
  if ((recipe.fit == Fit::at_most || recipe.fit == Fit::at_least) && (options.imgsz || options.text.limit_type)) {
    recipe.fit = options.text.limit_type == LimitType::min ? Fit::at_least : Fit::at_most;
  }
  return recipe;
}

bool can_augment(const ModelInfo& info) {
  return !info.layers.empty() && info.head.task == Task::detect && info.head.layout == Layout::raw;
}

bool can_tile(const ModelInfo& info, const PredictOptions& options) {
  return finds_objects(info.head.task) && info.head.task != Task::ocr && options.embed.empty() && !options.visualize;
}

std::optional<Tiling> plan_tiling(const ModelInfo& info, const PredictOptions& options, const Recipe& recipe) {
  constexpr int kSmallest = 16;
  constexpr float kMostOverlap = 0.9F;
  if (!options.tile || !can_tile(info, options)) return std::nullopt;
  return Tiling{{in_range("tile", options.tile->width, kSmallest, limits::kInputSide),
                 in_range("tile", options.tile->height, kSmallest, limits::kInputSide)},
                in_range("tile_overlap", options.tile_overlap, 0.0F, kMostOverlap),
                recipe.fit == Fit::rect ? recipe.stride : 0};
}

Variant plan_variant(const ModelInfo& info, const PredictOptions& options) {
  const auto layers = static_cast<int>(info.layers.size());
  if (!options.embed.empty() && layers == 0)
    fail(ErrorKind::argument, "embed needs a .pt checkpoint, since only that has numbered layers");
  std::set<int> embed;
  for (const int layer : options.embed) {
    const int index = layer < 0 ? layer + layers + 1 : layer;  // -1 is the head.
    if (index < 0 || index >= layers)
      fail(ErrorKind::argument, "embed holds {}, but the layers before the head run from 0 to {}", layer, layers - 1);
    embed.insert(index);
  }
  return {options.augment && can_augment(info) && embed.empty(),
          {embed.begin(), embed.end()},
          options.visualize && layers > 0};
}

std::vector<std::string> unmet_options(const ModelInfo& info, const PredictOptions& options, const Recipe& recipe) {
  std::vector<std::string> unmet;
  const auto note_if = [&](bool condition, std::string_view sentence) {
    if (condition) unmet.emplace_back(sentence);
  };
  const bool fixed = info.fixed_width || info.fixed_height;
  const std::string size = fmt::format("{},{}", recipe.size.height, recipe.size.width);
  note_if(options.imgsz && options.imgsz != recipe.size,
          fixed ? fmt::format("the model was exported at a fixed size, so it runs at imgsz={}", size)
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
  note_if(options.augment && (!can_augment(info) || !options.embed.empty()),
          "augment has no effect: it is for the boxes of a detection checkpoint's head with NMS");
  note_if(options.visualize && info.layers.empty(), "visualize has no effect: it needs a .pt checkpoint");
  note_if(options.agnostic_nms && !needs_nms(info.head.layout) &&
              (info.head.layout != Layout::one_to_one || info.head.exported),
          "agnostic_nms has no effect: the model's output needs no NMS");
  note_if(options.tile && !can_tile(info, options),
          "tile has no effect: it is for the objects of detect, segment, pose and obb");
  const TextOptions& text = options.text;
  note_if(
      (text.limit_type || text.thresh || text.box_thresh || text.unclip_ratio || text.use_dilation) &&
          info.head.layout != Layout::text_map,
      "limit_type, thresh, box_thresh, unclip_ratio and use_dilation have no effect: the model is not a text detector");
  note_if(!text.characters.empty() && info.head.layout != Layout::text_steps,
          "characters has no effect: the model does not read text");
  const bool has_labels = finds_objects(info.head.task) || info.head.task == Task::semantic;
  note_if(!finds_objects(info.head.task) &&
              (options.max_det || options.conf.value_or(Selection().conf) != Selection().conf),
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

void follow_transforms(const ModelInfo& info, const PredictOptions& options, Job& job) {
  const Size asked = job.recipe.size;
  job.recipe = info.transforms->applied_to(job.recipe);
  if (job.recipe.fit == Fit::rect && (info.fixed_width || info.fixed_height)) job.recipe.fit = Fit::letterbox;
  if (options.imgsz && job.recipe.size != asked) {
    job.unmet.push_back(fmt::format("the transforms that the model was saved with make its input {},{}",
                                    job.recipe.size.height, job.recipe.size.width));
  }
}

}  // namespace

FreeAxes axes_to_free(const ModelInfo& info, const PredictOptions& options) {
  const bool wants_rect = options.rect == true && info.recipe.fit == Fit::letterbox;
  const bool wants_size = options.imgsz && options.imgsz != info.recipe.size;
  return {.batch = options.batch > 1 && info.fixed_batch && options.batch != info.fixed_batch,
          .size = (info.fixed_width || info.fixed_height) && (wants_rect || wants_size)};
}

Job plan_job(const ModelInfo& info, const PredictOptions& options, Preparation preparation) {
  in_range("vid_stride", options.vid_stride, 1, std::numeric_limits<int>::max());
  Job job{plan_recipe(info, options), plan_selection(info, options), plan_variant(info, options)};
  job.batch = in_range("batch", options.batch, 1, limits::kBatch);
  // A fixed batch costs the same full or empty. It is filled unless that would change the padding, and so the answer.
  if (info.fixed_batch && job.recipe.fit != Fit::rect) job.batch = *info.fixed_batch;
  job.tiling = plan_tiling(info, options, job.recipe);
  if (job.tiling && info.head.task == Task::segment) job.selection.retina_masks = true;  // Tiles share no other canvas.
  job.keep_image = options.keep_image;
  job.rect_is_given = options.rect.has_value();
  job.stop = options.stop;
  job.unmet = unmet_options(info, options, job.recipe);
  if (info.transforms && preparation == Preparation::as_saved) follow_transforms(info, options, job);
  return job;
}

}  // namespace tercel
