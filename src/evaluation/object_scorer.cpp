// For detect, segment, pose and obb. Detections meet their labels in pixels of the model's input.

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numbers>
#include <opencv2/imgproc.hpp>
#include <set>

#include "evaluation/curves.h"
#include "evaluation/label_masks.h"
#include "evaluation/picture_record.h"
#include "evaluation/scorer.h"
#include "geometry/overlap.h"

namespace tercel {
namespace {

template <class Item>
auto map_each(const std::vector<Item>& items, auto convert) {
  std::vector<std::decay_t<decltype(convert(items.front()))>> converted;
  converted.reserve(items.size());
  std::ranges::transform(items, std::back_inserter(converted), convert);
  return converted;
}

/// Scaling an axis changes no IoU, so these stay shares of the picture.
Overlap box_overlap(const std::vector<Label>& labels, const Result& result) {
  return [&, size = result.size()](std::size_t d, std::size_t l) {
    const Box& box = result.detections[d].box;
    return iou(Box{box.x1 / size.width, box.y1 / size.height, box.x2 / size.width, box.y2 / size.height},
               labels[l].box);
  };
}

Overlap rotated_overlap(const std::vector<Label>& labels, const Result& result) {
  const ImageInfo& geometry = result.geometry;
  const auto of_label = [&](const Label& label) {
    const cv::RotatedRect box = cv::minAreaRect(map_each(label.outline, [&](Point share) {
      const Point point = placed(share, geometry);
      return cv::Point2f(cv::Point2d(point.x, point.y));
    }));
    return Gaussian(
        {{box.center.x, box.center.y}, box.size.width, box.size.height, box.angle * std::numbers::pi / 180});
  };
  const auto of_detection = [&, scale = geometry.scale_factor()](const Detection& detection) {
    const auto [center, width, height, angle] = detection.rotated.value();
    return Gaussian({geometry.to_current(center), width * scale.x, height * scale.y, angle});
  };
  return [truths = map_each(labels, of_label), found = map_each(result.detections, of_detection)](
             std::size_t d, std::size_t l) { return prob_iou(found[d], truths[l]); };
}

Overlap mask_overlap(const std::vector<Label>& labels, const Result& result, const ScoreOptions& options) {
  if (result.detections.empty()) return {};
  std::vector<Mask> truths = label_masks(labels, result.geometry, options.mask_ratio, options.overlap_mask);
  for (Mask& mask : truths) mask = resized(mask, result.detections.front().mask.value().canvas());
  return [&result, areas = map_each(truths, std::mem_fn(&Mask::area)), truths](std::size_t d, std::size_t l) {
    const Mask& mask = result.detections[d].mask.value();
    const std::int64_t shared = shared_pixels(mask, truths[l]);
    return shared == 0 ? 0 : static_cast<double>(shared) / static_cast<double>(mask.area() + areas[l] - shared);
  };
}

/// COCO's object keypoint similarity.
Overlap pose_overlap(const std::vector<Label>& labels, const Result& result, std::span<const double> sigmas) {
  return [&, sigmas](std::size_t d, std::size_t l) {
    constexpr double kShareOfBox = 0.53;  // That a person covers.
    const Box content = result.geometry.content();
    const double area =
        kShareOfBox * labels[l].box.width() * content.width() * labels[l].box.height() * content.height();
    double sum = 0;
    double labelled = 0;
    for (std::size_t k = 0; k < sigmas.size(); ++k) {
      const std::optional<Point>& share = labels[l].keypoints[k];
      if (!share) continue;
      const Point truth = placed(*share, result.geometry);
      const Point found = result.geometry.to_current(result.detections[d].keypoints[k].position);
      sum += std::exp(-(std::pow(found.x - truth.x, 2) + std::pow(found.y - truth.y, 2)) /
                      (8 * sigmas[k] * sigmas[k] * area));
      ++labelled;
    }
    return labelled > 0 ? sum / labelled : 0;
  };
}

class ObjectScorer final : public Scorer {
 public:
  explicit ObjectScorer(const Exam& exam) : exam_(exam), task_(exam.model.head.task) {
    if (task_ == Task::segment) kinds_.emplace_back("Mask");
    if (task_ == Task::pose) kinds_.emplace_back("Pose");
  }

  Tally compare(const Sample& sample, const Result& result) override {
    const ScoreOptions& options = exam_.options;
    std::vector<Label> labels = sample.labels;
    if (options.classes)
      std::erase_if(labels, [&](const Label& label) { return std::ranges::count(*options.classes, label.label) == 0; });
    const auto class_of = [&](const auto& object) { return options.single_cls ? 0 : object.label; };
    const std::vector<int> truths = map_each(labels, class_of);
    const std::vector<int> found = map_each(result.detections, class_of);

    const Overlap of_boxes = task_ == Task::obb ? rotated_overlap(labels, result) : box_overlap(labels, result);
    std::vector<Pairing> pairings{find_hits(found, truths, of_boxes)};
    if (task_ == Task::segment) pairings.push_back(find_hits(found, truths, mask_overlap(labels, result, options)));
    if (task_ == Task::pose)
      pairings.push_back(find_hits(found, truths, pose_overlap(labels, result, exam_.dataset.keypoint_sigmas)));

    return [=, this, scores = map_each(result.detections, std::mem_fn(&Detection::score)),
            record = PictureRecord(result, labels, pairings, task_, options.keeps_verdicts),
            confusion = find_confusion(found, truths, of_boxes, exam_.model.head.classes)] {
      pictures_.push_back(record);
      for (const int label : truths) ++classes_[label].labels;
      for (const int label : std::set(truths.begin(), truths.end())) ++classes_[label].pictures;
      for (std::size_t kind = 0; kind < pairings.size(); ++kind) {
        for (std::size_t d = 0; d < found.size(); ++d)
          classes_[found[d]].guesses.at(kind).push_back({scores[d], pairings[kind].hits[d]});
      }
      for (const auto& [cell, count] : confusion) confusion_[cell] += count;
    };
  }

  Report report() const override {
    Report report{
        .count_names = {"Images", "Instances"}, .rows = {{"all", {std::ssize(pictures_), 0}}}, .confusion = confusion_};
    for (const auto& [label, record] : classes_) {
      if (record.labels == 0) continue;
      report.rows.push_back(
          {exam_.options.single_cls ? "item" : exam_.model.names[label], {record.pictures, record.labels}, {}, label});
      report.rows.front().counts.back() += record.labels;
    }
    for (std::size_t kind = 0; kind < kinds_.size(); ++kind) add_kind(kind, report);
    for (const PictureRecord& picture : pictures_)
      report.pictures.push_back(picture.report(report.curves.front().mean.best.conf));
    return report;
  }

 private:
  struct Record {
    std::int64_t pictures = 0;
    std::int64_t labels = 0;
    std::array<std::vector<Guess>, 2> guesses;  // By kind.
  };

  void add_kind(std::size_t kind, Report& report) const {
    const std::span of_classes = std::span(report.rows).subspan(1);
    std::vector<ClassGuesses> guesses;
    for (const Report::Row& row : of_classes)
      guesses.push_back({row.name, row.counts.back(), classes_.at(row.label).guesses.at(kind)});
    Measured measured = measure(std::move(guesses), exam_.options.conf);

    const std::string& name = kinds_[kind];
    report.value_names.insert(report.value_names.end(), {name + "(P", "R", "mAP50", "mAP50-95)"});
    for (std::size_t i = 0; const char* metric : {"precision", "recall", "mAP50", "mAP50-95"}) {
      report.metrics.emplace_back(fmt::format("metrics/{}({})", metric, name.front()), measured.mean.at(i));
      report.rows.front().values.push_back(measured.mean.at(i));
      for (std::size_t c = 0; c < of_classes.size(); ++c) of_classes[c].values.push_back(measured.classes[c].at(i));
      ++i;
    }
    report.headline = report.metrics.back().first;
    report.fitness += report.metrics.back().second;
    measured.curves.kind = name;
    report.curves.push_back(std::move(measured.curves));
  }

  const Exam& exam_;
  Task task_;
  std::vector<std::string> kinds_{"Box"};
  std::vector<PictureRecord> pictures_;
  std::map<int, Record> classes_;
  Confusion confusion_;
};

}  // namespace

std::unique_ptr<Scorer> make_object_scorer(const Exam& exam) { return std::make_unique<ObjectScorer>(exam); }

}  // namespace tercel
