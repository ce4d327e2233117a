// What a worker does with a batch, from encoded bytes to results.

#include "base/log.h"
#include "load/model_parts.h"
#include "media/background.h"
#include "predict/call.h"
#include "predict/inference.h"
#include "predict/text_lines.h"
#include "predict/tiles.h"
#include "predict/validation.h"
#include "preprocess/preprocess.h"

namespace tercel {
namespace {

Result decode(Frame frame, const Step& step) {
  if (step.info().head.task == Task::ocr)  // Dark text on a transparent page must not vanish.
    frame.decode = [with_alpha = std::move(frame.decode)] { return on_contrasting_background(with_alpha()); };
  return decoded(std::move(frame), step.recipe);
}

/// Decides where each picture lies in the network's input, and drops those for which that fails.
void place(const Call& call, std::vector<Result*>& pictures) {
  const Step& step = call.first();
  Recipe recipe = step.recipe;
  // A batch is one tensor, so only pictures of one size can share the smaller padding.
  const auto differ = [](const Result* a, const Result* b) { return a->image.size() != b->image.size(); };
  if (recipe.fit == Fit::rect && std::ranges::adjacent_find(pictures, differ) != pictures.end())
    recipe.fit = Fit::letterbox;
  std::erase_if(pictures, [&](Result* picture) {
    return call.canvases.empty() ? !plan_geometry(recipe, *picture)
                                 : !plan_validation_geometry(step, call.canvases.at(picture->input), *picture);
  });
}

void suggest_rect(const Stage& stage, Recipe recipe, const ImageInfo& square) {
  constexpr double kSavingWorthSaying = 0.1;
  recipe.fit = Fit::rect;
  const Size rect = plan_input(recipe, square.original_size()).size();
  const double saving = 1 - static_cast<double>(rect.width) * rect.height / square.size().width / square.size().height;
  if (saving < kSavingWorthSaying || !stage.is_news("rect") || !stage.rewritten_for({.free = {.size = true}}).value)
    return;
  warn(
      "rect=True would run a picture of this shape at {}x{}, which is {:.0f}% less work, and give the results of the "
      ".pt",
      rect.height, rect.width, 100 * saving);
}

void predict_whole(const Call& call, std::vector<Result*> pictures) {
  const Step& step = call.first();
  place(call, pictures);
  infer_in_batches(pictures, step, pictures.size());
  if (step.may_suggest_rect && !pictures.empty() && !pictures.front()->error)
    suggest_rect(parts_of(call.model).first(), step.recipe, pictures.front()->geometry);
}

/// Applies `action` to each result that has not failed. What it throws becomes that result's error.
void for_each_sound(std::span<Result> results, auto action) {
  for (Result& result : results) {
    try {
      if (!result.error) action(result);
    } catch (const std::exception&) {
      result = failed(result);
    }
  }
}

/// For `track` the tracker does the blurring, since it needs the picture as it is.
void hide_objects(const Call& call, Result& result) {
  if (result.truncated) fail(ErrorKind::limit, "it has more objects than max_det allows, so not all can be blurred");
  if (!call.options.tracker) blur(result, result.detections, call.options.predict.blur);
}

}  // namespace

std::vector<Result> predict_batch(const Call& call, std::vector<Frame> frames) {
  std::vector<Result> results;
  results.reserve(frames.size());
  for (Frame& frame : frames) results.push_back(decode(std::move(frame), call.first()));

  if (call.main && call.main->tiling) {
    for_each_sound(results, [&](Result& result) { predict_tiled(result, *call.main); });
  } else if (call.main) {
    std::vector<Result*> pictures;
    for_each_sound(results, [&](Result& result) { pictures.push_back(&result); });
    predict_whole(call, std::move(pictures));
  }
  if (call.recognizer) for_each_sound(results, [&](Result& result) { read_text_lines(call, result); });
  if (call.options.predict.blur != Blur::none)
    for_each_sound(results, [&](Result& result) { hide_objects(call, result); });
  return results;
}

}  // namespace tercel
