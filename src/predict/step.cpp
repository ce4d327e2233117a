#include "predict/step.h"

#include <limits>
#include <set>

#include "base/log.h"
#include "load/describe.h"
#include "spec/ranges.h"
#include "spec/task.h"

namespace tercel {
namespace {

TextRules plan_text_rules(TextRules rules, const TextOptions& options) {
  rules.thresh = in_range("thresh", options.thresh.value_or(rules.thresh), ranges::kFraction);
  rules.box_thresh = in_range("box_thresh", options.box_thresh.value_or(rules.box_thresh), ranges::kFraction);
  rules.unclip_ratio =
      in_range("unclip_ratio", options.unclip_ratio.value_or(rules.unclip_ratio), ranges::kUnclipRatio);
  rules.use_dilation = options.use_dilation.value_or(rules.use_dilation);
  return rules;
}

/// The recogniser's classes that `characters` allows, with the blank. Empty allows all.
std::vector<int> allowed_symbols(const HeadLayout& head, const std::string& characters) {
  std::vector<int> allowed;
  for (int symbol = 0; !characters.empty() && symbol < std::ssize(head.symbols); ++symbol) {
    if (characters.find(head.symbols[symbol]) != std::string::npos) allowed.push_back(symbol);
  }
  if (allowed.size() == 1)
    fail(ErrorKind::argument, "characters: the recogniser's dictionary has none of '{}'", characters);
  return allowed;
}

Selection plan_selection(const ModelInfo& info, const PredictOptions& options) {
  const Thresholds& usual = info.head.thresholds;
  return {
      .conf = in_range("conf", options.conf.value_or(info.conf.value_or(usual.conf)), ranges::kFraction),
      .iou = in_range("iou", options.iou.value_or(usual.iou), ranges::kFraction),
      .max_det = static_cast<std::size_t>(in_range("max_det", options.max_det.value_or(usual.max_det), ranges::kCount)),
      .classes = options.classes,
      .agnostic = options.agnostic_nms.value_or(usual.agnostic),
      .retina_masks = options.retina_masks,
      .text_rules = plan_text_rules(info.text_rules, options.text),
      .symbols = allowed_symbols(info.head, options.text.characters),
      .keep_suppressed = options.keep_suppressed,
  };
}

Recipe plan_recipe(const ModelInfo& info, const PredictOptions& options) {
  Recipe recipe = info.recipe;
  if (options.imgsz) {
    recipe.size = accepted_size(info, {in_range("imgsz", options.imgsz->width, ranges::kSide),
                                       in_range("imgsz", options.imgsz->height, ranges::kSide)});
  }
  if (recipe.fit == Fit::rect && options.rect == false) recipe.fit = Fit::letterbox;
  if (recipe.fit == Fit::original && options.imgsz) recipe.fit = Fit::inside;
  if ((recipe.fit == Fit::at_most || recipe.fit == Fit::at_least) && (options.imgsz || options.text.limit_type)) {
    recipe.fit = options.text.limit_type == LimitType::min ? Fit::at_least : Fit::at_most;
  }
  return recipe;
}

std::optional<Tiling> plan_tiling(const ModelInfo& info, const PredictOptions& options, const Recipe& recipe) {
  const bool has_objects = finds_objects(info.head.task) && info.head.task != Task::ocr;
  if (!options.tile || !has_objects || !options.embed.empty() || options.visualize) return std::nullopt;
  return Tiling{
      {in_range("tile", options.tile->width, ranges::kTile), in_range("tile", options.tile->height, ranges::kTile)},
      static_cast<float>(in_range<double>("tile_overlap", options.tile_overlap, ranges::kTileOverlap)),
      recipe.fit == Fit::rect ? recipe.stride : 0};
}

/// For `embed`, with a model that has no numbered layers.
Variant plan_features(const ModelInfo& info, const std::vector<int>& layers, Variant variant) {
  const bool has_features = info.head.task == Task::embed || (info.head.task == Task::classify && info.is_imported);
  if (!has_features) {
    fail(ErrorKind::argument, "embed needs a .pt checkpoint, or a classifier that Tercel imports{}",
         info.head.task == Task::classify ? ". If this model's output is the vector, give task=embed" : "");
  }
  if (layers != std::vector{-2})
    fail(ErrorKind::argument, "only a .pt checkpoint has numbered layers, so give embed=True");
  if (info.head.task == Task::classify) variant.embed = {0};
  return variant;
}

Variant plan_variant(const ModelInfo& info, const PredictOptions& options, Variant variant) {
  const auto layers = static_cast<int>(info.layers.size());
  if (!options.embed.empty() && layers == 0) return plan_features(info, options.embed, std::move(variant));
  std::set<int> embed;
  for (const int layer : options.embed) {
    const int index = layer < 0 ? layer + layers + 1 : layer;  // -1 is the head.
    if (index < 0 || index >= layers)
      fail(ErrorKind::argument, "embed holds {}, but the layers before the head run from 0 to {}", layer, layers - 1);
    embed.insert(index);
  }
  const bool has_raw_boxes = info.head.task == Task::detect && info.head.layout == Layout::raw;
  variant.augment = options.augment && layers > 0 && has_raw_boxes && embed.empty();
  variant.embed.assign(embed.begin(), embed.end());
  variant.visualize = options.visualize && layers > 0;
  return variant;
}

FreeAxes axes_to_free(const ModelInfo& info, const PredictOptions& options) {
  const bool wants_rect = options.rect == true && info.recipe.fit == Fit::letterbox;
  const bool wants_size = options.imgsz && options.imgsz != info.recipe.size;
  return {.batch = options.batch > 1 && info.fixed_batch && options.batch != info.fixed_batch,
          .size = (info.fixed_width || info.fixed_height) && (wants_rect || wants_size)};
}

/// Gives the step a network with these axes freed or, failing that, with only its size freed. Returns why the first
/// was not to be had.
std::string take_freed_network(const Stage& stage, FreeAxes wanted, Step& step) {
  Variant variant = step.variant;
  variant.free = wanted;
  const auto [network, reason] = stage.try_network(variant);
  if (network) {
    step.network = *network;
    step.variant = variant;
  } else if (wanted.batch && wanted.size) {
    take_freed_network(stage, {.size = true}, step);
  }
  return reason;
}

void fit_options(const PredictOptions& options, Step& step) {
  const ModelInfo& info = step.info();
  step.recipe = plan_recipe(info, options);
  step.selection = plan_selection(info, options);
  step.batch = in_range("batch", options.batch, ranges::kBatch);
  // A fixed batch costs the same full or empty. It is filled unless that would change the padding, and so the answer.
  if (info.fixed_batch && step.recipe.fit != Fit::rect) step.batch = *info.fixed_batch;
  step.tiling = plan_tiling(info, options, step.recipe);
  if (step.tiling && info.head.task == Task::segment)
    step.selection.retina_masks = true;  // Tiles share no other canvas.
  step.keep_image = options.keep_image;
  step.stop = options.stop;
}

Recipe with_saved_transforms(const Recipe& usual, const ModelInfo& info) {
  Recipe recipe = info.transforms.value().applied_to(usual);
  if (recipe.fit == Fit::rect && (info.fixed_width || info.fixed_height)) recipe.fit = Fit::letterbox;
  return recipe;
}

}  // namespace

Step plan_step(const Stage& stage, const PredictOptions& given, Use use) {
  const Variant plain{given.performance, /*is_dense=*/use == Use::raw_outputs};
  const ModelInfo& info = stage.network(plain)->info();
  if (use != Use::raw_outputs) stage.require_recipe();
  Step step{.variant = plan_variant(info, given, plain)};
  step.network = stage.network(step.variant);
  fit_options(given, step);  // Before a graph is freed for an option that is out of range.

  PredictOptions options = given;
  // An architecture that Tercel builds is already as free as it can be.
  const FreeAxes wanted = stage.metadata().layout ? FreeAxes() : axes_to_free(info, options);
  const std::string refusal = wanted == FreeAxes() ? "" : take_freed_network(stage, wanted, step);
  if (step.variant.free != FreeAxes()) {
    options.rect = options.rect.value_or(false);  // As Ultralytics runs this file.
    fit_options(options, step);
  }
  step.may_suggest_rect = !given.rect && stage.options().speedups && info.recipe.fit == Fit::letterbox;

  std::vector<std::string>& unmet = step.unmet = unmet_options(options, step);
  if (!refusal.empty()) unmet.push_back("the export cannot be freed from its fixed sizes: " + refusal);
  if (info.transforms && use == Use::pictures) {
    const Size asked = std::exchange(step.recipe, with_saved_transforms(step.recipe, step.info())).size;
    if (options.imgsz && step.recipe.size != asked) {
      unmet.push_back(fmt::format("the transforms that the model was saved with make its input {},{}",
                                  step.recipe.size.height, step.recipe.size.width));
    }
  }
  for (const std::string& sentence : unmet) {
    if (stage.is_news(sentence)) warn("{}", sentence);
  }
  return step;
}

Step plan_planes(const Stage& stage, const Tensor& planes, PredictOptions options, Use use) {
  const Recipe& usual = stage.network({options.performance, use == Use::raw_outputs})->info().recipe;
  const Shape& shape = planes.shape();
  const auto refuse = [&](const std::string& expected) {
    fail(ErrorKind::argument, "the tensor's shape is {}, and the model takes {}", to_string(shape), expected);
  };
  if (shape.size() != 4 || shape[1] != usual.channels() || planes.count() == 0)
    refuse(fmt::format("[batch, {}, height, width]", usual.channels()));
  if (std::max(shape[2], shape[3]) > limits::kInputSide) refuse(fmt::format("sides up to {}", limits::kInputSide));
  const Size size{static_cast<int>(shape[3]), static_cast<int>(shape[2])};
  if (size != usual.size && size != accepted_size({.recipe = usual}, size))
    refuse(fmt::format("sides that are multiples of its stride, {}", usual.stride));

  options.imgsz = size;
  options.tile.reset();
  Step step = plan_step(stage, options, use);
  if (step.recipe.size != size) refuse(fmt::format("only {} x {}", step.recipe.size.height, step.recipe.size.width));
  step.recipe.fit = Fit::stretch;  // To the size that they have.
  step.recipe.resampling = {};
  step.planes = planes;
  step.may_suggest_rect = false;
  return step;
}

}  // namespace tercel
