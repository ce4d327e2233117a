#include "evaluation/picture_record.h"

#include <algorithm>
#include <numbers>
#include <opencv2/imgproc.hpp>

namespace tercel {
namespace {

RotatedBox upright(const Box& box) { return {box.center(), box.width(), box.height()}; }

RotatedBox shape_of(const Label& label, Size picture, bool is_rotated) {
  const auto [x1, y1, x2, y2] = label.box;
  if (!is_rotated) return upright({x1 * picture.width, y1 * picture.height, x2 * picture.width, y2 * picture.height});
  std::vector<cv::Point2f> corners;
  for (const Point share : label.outline)
    corners.emplace_back(cv::Point2d(share.x * picture.width, share.y * picture.height));
  const cv::RotatedRect box = cv::minAreaRect(corners);
  return {{box.center.x, box.center.y}, box.size.width, box.size.height, box.angle * std::numbers::pi / 180};
}

/// With only this many of the best detections. Each took its label before the worse ones had their turn.
Counts counts_of(std::span<const std::size_t> takers, std::size_t detections) {
  const std::int64_t hits = std::ranges::count_if(takers, [&](std::size_t taker) { return taker < detections; });
  return {hits, static_cast<std::int64_t>(detections) - hits, std::ssize(takers) - hits};
}

}  // namespace

PictureRecord::PictureRecord(const Result& result, std::span<const Label> labels, std::span<const Pairing> pairings,
                             Task task, bool keeps_verdicts)
    : whole_{result.path}, takers_(pairings.front().takers) {
  for (const Pairing& pairing : pairings) whole_.by_kind.push_back(counts_of(pairing.takers, result.detections.size()));
  for (const Detection& found : result.detections) scores_.push_back(found.score);
  if (!keeps_verdicts) return;
  for (const Detection& found : result.detections)
    detections_.push_back({found.label, found.rotated.value_or(upright(found.box))});
  for (const Label& label : labels) labels_.push_back({label.label, shape_of(label, result.size(), task == Task::obb)});
}

PictureReport PictureRecord::report(double best_conf) const {
  using enum Verdict::Kind;
  const auto passing =
      static_cast<std::size_t>(std::ranges::count_if(scores_, [&](float score) { return score > best_conf; }));
  PictureReport report = whole_;
  report.at_best = counts_of(takers_, passing);
  std::vector<Verdict>& verdicts = report.verdicts;
  for (std::size_t d = 0; d < std::min(passing, detections_.size()); ++d)
    verdicts.push_back({false_box, detections_[d].label, scores_[d], detections_[d].box});
  for (std::size_t l = 0; l < labels_.size(); ++l) {
    if (takers_[l] < passing) {
      verdicts[takers_[l]].kind = hit;
    } else {
      verdicts.push_back({miss, labels_[l].label, 0, labels_[l].box});
    }
  }
  std::ranges::stable_sort(verdicts, {}, &Verdict::kind);
  return report;
}

}  // namespace tercel
