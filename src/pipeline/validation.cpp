#include "pipeline/validation.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/error.h"
#include "base/limits.h"
#include "geometry/shapes.h"
#include "pipeline/forward.h"
#include "preprocess/preprocess.h"

namespace tercel {
namespace {

int longer_side(Size size) { return std::max(size.width, size.height); }

/// Each batch gets the shape of its least elongated picture, and `spare` strides more before it is rounded up.
std::vector<Size> plan_canvases(const Recipe& recipe, std::span<const Size> pictures, std::size_t batch, double spare) {
  std::vector<Size> canvases(pictures.size(), recipe.size);
  const auto tallness = [](Size size) { return static_cast<double>(size.height) / size.width; };
  const auto side = [&](double share) {
    return static_cast<int>(std::ceil(share * longer_side(recipe.size) / recipe.stride + spare)) * recipe.stride;
  };
  for (std::size_t first = 0; recipe.fit == Fit::rect && first < pictures.size(); first += batch) {
    const auto members = pictures.subspan(first, std::min(batch, pictures.size() - first));
    std::ranges::fill(
        std::span(canvases).subspan(first, members.size()),
        Size{side(std::min(1 / tallness(members.front()), 1.0)), side(std::min(tallness(members.back()), 1.0))});
  }
  return canvases;
}

/// With its longer side at `imgsz`.
Size scaled(Size picture, const Recipe& recipe) {
  const int longest = longer_side(recipe.size);
  const double ratio = static_cast<double>(longest) / longer_side(picture);
  const auto side = [&](int length) { return std::min(static_cast<int>(std::ceil(length * ratio)), longest); };
  return {side(picture.width), side(picture.height)};
}

/// For depth, whose pictures are scaled like the others before they are stretched.
Image scaled(const Image& picture, const Recipe& model) {
  const Recipe recipe{
      .colors = picture.format(), .bands = model.bands, .layout = TensorLayout::nhwc, .type = ElementType::uint8};
  const Size size = scaled(picture.size(), model);
  Image smaller =
      recipe.colors == PixelFormat::bands ? Image::with_bands(size, recipe.bands) : Image(size, recipe.colors);
  preprocess(picture, recipe, ImageInfo(picture.size()).resize(size),
             Tensor(recipe.type, {size.height, size.width, picture.channels()}, smaller.mutable_row(0)));
  return smaller;
}

/// Scaled, and centred on the canvas, which never enlarges it.
ImageInfo place(Recipe recipe, Size picture, Size canvas) {
  Size size = scaled(picture, recipe);
  const double shrink = std::min({1.0, 1.0 * canvas.width / size.width, 1.0 * canvas.height / size.height});
  size = {std::max(round_half_even(size.width * shrink), 1), std::max(round_half_even(size.height * shrink), 1)};

  const Size spare{canvas.width - size.width, canvas.height - size.height};
  recipe.fit = Fit::original;
  return plan_input(recipe,
                    ImageInfo(picture, recipe.colors)
                        .resize(size)
                        .pad({spare.width / 2, spare.height / 2, (spare.width + 1) / 2, (spare.height + 1) / 2}));
}

}  // namespace

Work plan_validation(std::shared_ptr<const Predictor> predictor, PredictOptions options, std::span<const Size> pictures,
                     Scoring scoring) {
  // The batch decides only the padding: single pictures side by side are faster.
  const int batch = in_range("batch", std::exchange(options.batch, 1), 1, limits::kBatch);
  Job job = predictor->plan(options, Preparation::as_usual);
  job.selection.scoring = scoring;
  const double spare = predictor->info().head.task == Task::semantic ? 0 : 0.5;
  std::vector<Size> canvases = plan_canvases(job.recipe, pictures, batch, spare);

  Work work = plan_decoding(job, options);
  work.reading.reads_videos = false;  // Each file has one set of labels.
  work.predict = [decode = std::move(work.predict), predictor = std::move(predictor), job = std::move(job),
                  canvases = std::move(canvases)](std::vector<Frame> frames) {
    const bool pads = job.recipe.fit == Fit::rect || job.recipe.fit == Fit::letterbox;
    std::vector<Result> results = decode(std::move(frames));
    std::vector<Result*> ready;
    for (Result& result : results) {
      if (!result.error && predictor->info().head.task == Task::depth) result.image = scaled(result.image, job.recipe);
      if (result.error || !plan_geometry(job.recipe, result)) continue;
      if (pads) result.geometry = place(job.recipe, result.size(), canvases.at(result.input));
      ready.push_back(&result);
    }
    run_in_batches(ready, job, ready.size());
    return results;
  };
  return work;
}

}  // namespace tercel
