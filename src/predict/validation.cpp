#include "predict/validation.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "geometry/shapes.h"
#include "predict/inference.h"
#include "preprocess/preprocess.h"

namespace tercel {
namespace {

int longer_side(Size size) { return std::max(size.width, size.height); }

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
ImageInfo place_on_canvas(Recipe recipe, Size picture, Size canvas) {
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

std::vector<Size> plan_canvases(const Step& step, std::span<const Size> pictures, std::size_t batch) {
  const Recipe& recipe = step.recipe;
  const double spare = step.info().head.task == Task::semantic ? 0 : 0.5;  // Strides.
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

bool plan_validation_geometry(const Step& step, Size canvas, Result& result) {
  if (step.info().head.task == Task::depth) result.image = scaled(result.image, step.recipe);
  if (!plan_geometry(step.recipe, result)) return false;
  if (step.recipe.fit == Fit::rect || step.recipe.fit == Fit::letterbox)
    result.geometry = place_on_canvas(step.recipe, result.size(), canvas);
  return true;
}

}  // namespace tercel
