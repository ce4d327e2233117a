#include <algorithm>

#include "base/limits.h"
#include "geometry/shapes.h"
#include "tasks/masks.h"
#include "tasks/results/results.h"

namespace tercel {
namespace {

std::vector<Mask> decode_masks(const HeadValues& values, const MaskDecoder& decoder, std::span<const Box> boxes,
                               std::span<const float> coefficients, bool crops_first) {
  if (values.fill_prototypes) {
    std::vector<Rect> regions(boxes.size());
    std::ranges::transform(boxes, regions.begin(), [&](const Box& box) { return decoder.support(box); });
    values.fill_prototypes(regions);
  }
  const std::size_t terms = coefficients.size() / boxes.size();
  std::vector<Mask> masks(boxes.size());
  const auto decode = crops_first ? &MaskDecoder::decode_cropping_first : &MaskDecoder::decode;
  for (std::size_t i = 0; i < masks.size(); ++i)
    masks[i] = (decoder.*decode)(coefficients.subspan(i * terms, terms), boxes[i]);
  return masks;
}

/// With no empty row or column at the border of its region.
Mask trimmed(const Mask& mask) {
  const Rect whole = mask.region();
  const auto row_at = [&](int y) {
    return mask.pixels().subspan(static_cast<std::size_t>(y) * whole.width, whole.width);
  };
  int left = whole.width;
  int right = 0;
  int top = whole.height;
  int bottom = 0;
  for (int y = 0; y < whole.height; ++y) {
    const auto row = row_at(y);
    const auto first = std::ranges::find(row, 1);
    if (first == row.end()) continue;
    left = std::min(left, static_cast<int>(first - row.begin()));
    right = std::max(right, static_cast<int>(std::ranges::find(row.rbegin(), row.rend(), 1).base() - row.begin()));
    top = std::min(top, y);
    bottom = y + 1;
  }
  if (bottom == 0) return {mask.canvas(), {}, {}};
  std::vector<std::uint8_t> pixels;
  for (int y = top; y < bottom; ++y) pixels.insert(pixels.end(), row_at(y).begin() + left, row_at(y).begin() + right);
  return {mask.canvas(), {whole.x + left, whole.y + top, right - left, bottom - top}, std::move(pixels)};
}

}  // namespace

void add_masks(const Candidates& chosen, const HeadValues& values, Layout layout, const Selection& selection,
               Result& result) {
  const bool are_uncut = is_detr(layout);
  const bool retina = selection.retina_masks || (are_uncut && selection.purpose == Purpose::prediction);
  const Size coarse{static_cast<int>(values.prototypes.shape()[2]), static_cast<int>(values.prototypes.shape()[1])};
  const ImageInfo to_canvas =
      ImageInfo(result.geometry.size())
          .resize(selection.purpose == Purpose::validation_with_coarse_masks ? coarse : result.geometry.size());
  std::vector<Box> boxes;
  std::vector<float> coefficients;
  for (const Candidate& candidate : chosen.boxes) {
    boxes.push_back(retina ? result.detections[boxes.size()].box : to_canvas.to_current(candidate.box.widened()));
    if (are_uncut) boxes.back() = to_box(to_rect(retina ? result.size() : to_canvas.size()));
    for (std::int64_t k = 0; k < values.prototypes.shape()[0]; ++k) coefficients.push_back(chosen.extras(candidate, k));
  }
  std::size_t pixels = 0;
  for (const Box& box : boxes) {
    const Rect region = pixels_within(box, retina ? result.size() : to_canvas.size());
    pixels += static_cast<std::size_t>(region.width) * region.height;
  }
  limits::kMaskPixels.check(pixels, "the area of its masks");
  std::vector<Mask> masks =
      values.make_masks
          ? values.make_masks(boxes, coefficients)
          : decode_masks(values, MaskDecoder(values.prototypes, retina ? result.geometry : to_canvas, retina), boxes,
                         coefficients, layout == Layout::yolov5 && !retina);
  // Only Ultralytics drops a detection for its empty mask.
  const bool keeps_empty = selection.purpose != Purpose::prediction || are_uncut || layout == Layout::yolov5;
  for (std::size_t i = 0; i < masks.size(); ++i) {
    if (keeps_empty || std::ranges::find(masks[i].pixels(), 1) != masks[i].pixels().end())
      result.detections[i].mask = are_uncut ? trimmed(masks[i]) : std::move(masks[i]);
  }
  std::erase_if(result.detections, [](const Detection& detection) { return !detection.mask; });
  result.retina_masks = retina;
}

}  // namespace tercel
