// For semantic and depth. The labels' maps are brought to the model's input, and its padding does not count.

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "base/error.h"
#include "evaluation/label_masks.h"
#include "evaluation/map_files.h"
#include "evaluation/scorer.h"
#include "geometry/shapes.h"

namespace tercel {
namespace {

/// Calls `visit` with each predicted pixel that shows the picture, and with the nearest one of the labels.
template <class Found, class Truth>
void for_each_pixel(const PixelMap<Found>& found, const PixelMap<Truth>& truth, const ImageInfo& geometry, auto visit) {
  const Rect content = round_to_rect(geometry.content());
  const Size picture = geometry.original_size();
  const auto nearest = [](int index, int target, int source) {
    return std::min(static_cast<int>(index * (1 / (static_cast<double>(target) / source))), source - 1);
  };
  std::vector<int> columns(content.width);
  for (int x = 0; x < content.width; ++x)
    columns[x] = nearest(nearest(x, content.width, picture.width), picture.width, truth.size.width);
  for (int y = 0; y < content.height; ++y) {
    const int row = nearest(nearest(y, content.height, picture.height), picture.height, truth.size.height);
    for (int x = 0; x < content.width; ++x) visit(found.at(content.x + x, content.y + y), truth.at(columns[x], row));
  }
}

class SemanticScorer final : public Scorer {
 public:
  explicit SemanticScorer(const Exam& exam)
      : exam_(exam), classes_(std::max(exam.model.head.classes, 2)), totals_(classes_) {}

  Tally compare(const Sample& sample, const Result& result) override {
    std::vector<Counts> counts(classes_);
    const auto visit = [&](std::uint16_t label, std::uint16_t truth) {
      if (truth >= classes_) return;
      const std::size_t found = is_binary() ? static_cast<std::size_t>(label != kNoLabel) : label;
      ++counts[truth].labelled;
      if (found < classes_) ++counts[found].predicted;
      if (found == truth) ++counts[truth].shared;
    };
    for_each_pixel(result.semantic, sample.label_file.extension() != ".png" ? filled(sample) : read(sample.label_file),
                   result.geometry, visit);
    return [this, counts = std::move(counts)] {
      ++pictures_;
      for (std::size_t c = 0; c < classes_; ++c) {
        totals_[c] = {totals_[c].labelled + counts[c].labelled, totals_[c].predicted + counts[c].predicted,
                      totals_[c].shared + counts[c].shared, totals_[c].pictures + (counts[c].labelled > 0 ? 1 : 0)};
      }
    };
  }

  Report report() const override {
    Report report{.headline = "metrics/mIoU", .count_names = {"Images", "Pixels"}, .value_names = {"mIoU", "PixAcc"}};
    Counts all;
    double sum = 0;
    for (std::size_t c = 0; c < classes_; ++c) {
      const auto [labelled, predicted, shared, pictures] = totals_[c];
      all = {.labelled = all.labelled + labelled, .shared = all.shared + shared};
      if (labelled == 0 || (is_binary() && c == 0)) continue;
      const int label = is_binary() ? 0 : static_cast<int>(c);
      report.rows.push_back({exam_.model.names[label],
                             {pictures, labelled},
                             {share(shared, labelled + predicted - shared), share(shared, labelled)},
                             label});
      sum += report.rows.back().values.front();
    }
    report.fitness = report.rows.empty() ? 0 : sum / static_cast<double>(report.rows.size());
    const double accuracy = share(all.shared, all.labelled);
    report.metrics = {{"metrics/mIoU", report.fitness}, {"metrics/pixel_acc", accuracy}};
    report.rows.insert(report.rows.begin(), {"all", {pictures_, all.labelled}, {report.fitness, accuracy}});
    return report;
  }

 private:
  struct Counts {
    std::int64_t labelled = 0;
    std::int64_t predicted = 0;
    std::int64_t shared = 0;
    std::int64_t pictures = 0;
  };

  static double share(std::int64_t part, std::int64_t whole) {
    return whole == 0 ? 0 : static_cast<double>(part) / static_cast<double>(whole);
  }

  /// Then 0 is the background, and 1 the class.
  bool is_binary() const { return exam_.model.head.classes == 1; }

  PixelMap<std::uint16_t> read(const fs::path& file) const {
    constexpr int kIgnoredClass = 255;
    const std::map<int, int>& mapping = exam_.dataset.label_mapping;
    const std::optional<std::vector<int>>& wanted = exam_.options.classes;
    PixelMap<std::uint16_t> map = read_class_map(file);
    const auto label_of = [&](int value) -> int {
      const int label = mapping.contains(value) ? mapping.at(value) : value;
      if (label == kIgnoredClass && std::cmp_less_equal(classes_, kIgnoredClass)) return kNoLabel;
      if (std::cmp_greater_equal(label, std::max(exam_.dataset.classes, classes_)))
        fail(ErrorKind::input, "{}: it holds {}, which is neither a class nor {}", file.string(), value, kIgnoredClass);
      return wanted && !is_binary() && std::ranges::count(*wanted, label) == 0 ? kNoLabel : label;
    };
    std::vector<std::optional<std::uint16_t>> labels(std::ranges::max(map.values) + 1);
    for (std::uint16_t& value : map.values) {
      std::optional<std::uint16_t>& label = labels[value];
      if (!label) label = label_of(value);
      value = *label;
    }
    return map;
  }

  /// What no polygon covers is the class after the dataset's last.
  PixelMap<std::uint16_t> filled(const Sample& sample) const {
    PixelMap<std::uint16_t> map{sample.size};
    map.values.assign(static_cast<std::size_t>(map.size.width) * map.size.height,
                      is_binary() ? 0 : exam_.dataset.classes);
    const std::vector<Mask> masks = label_masks(sample.labels, ImageInfo(sample.size), 1, true);
    for (std::size_t i = 0; i < masks.size(); ++i) {
      const Rect region = masks[i].region();
      for (int y = region.y; y < region.bottom(); ++y) {
        for (int x = region.x; x < region.right(); ++x) {
          if (masks[i].at(x, y))
            map.values[static_cast<std::size_t>(y) * map.size.width + x] = is_binary() ? 1 : sample.labels[i].label;
        }
      }
    }
    return map;
  }

  const Exam& exam_;
  std::size_t classes_;
  std::vector<Counts> totals_;
  std::int64_t pictures_ = 0;
};

/// The lower of two in the middle, as PyTorch has it.
float median(std::vector<float> values) {
  const auto middle = values.begin() + (std::ssize(values) - 1) / 2;
  std::ranges::nth_element(values, middle);
  return *middle;
}

class DepthScorer final : public Scorer {
 public:
  explicit DepthScorer(const Exam& exam) : dataset_(exam.dataset) {}

  Tally compare(const Sample& sample, const Result& result) override {
    std::vector<float> found;
    std::vector<float> truths;
    for_each_pixel(result.depth, read_depth_map(sample.label_file, dataset_.depth_scale), result.geometry,
                   [&](float depth, float truth) {
                     if (std::isnan(truth) || truth <= kNearest || truth >= dataset_.max_depth) return;
                     found.push_back(std::max(kNearest, depth));
                     truths.push_back(truth);
                   });
    if (truths.empty())
      fail(ErrorKind::input, "{}: it has no depth between {} and {} m", sample.label_file.string(), kNearest,
           dataset_.max_depth);
    return [this, errors = errors_of(found, truths)] {
      ++pictures_;
      for (std::size_t i = 0; i < errors.size(); ++i) sums_.at(i) += errors.at(i);
    };
  }

  Report report() const override {
    Report report{.headline = "metrics/delta1",
                  .count_names = {"Images"},
                  .value_names = {"delta1", "delta2", "delta3", "abs_rel", "rmse", "silog"},
                  .rows = {{"all", {pictures_}}}};
    for (std::size_t i = 0; i < sums_.size(); ++i) {
      report.rows.front().values.push_back(sums_.at(i) / static_cast<double>(pictures_));
      report.metrics.emplace_back("metrics/" + report.value_names[i], report.rows.front().values.back());
    }
    report.fitness = report.metrics.front().second;
    return report;
  }

 private:
  using Errors = std::array<double, 6>;  // In the order of the report.

  static constexpr float kNearest = 0.001F;  // Metres.

  /// After scaling the prediction to the labels' median.
  Errors errors_of(const std::vector<float>& found, const std::vector<float>& truths) const {
    const double scale = median(truths) / median(found);
    const double weight = 1.0 / static_cast<double>(truths.size());
    Errors errors{};
    auto& [delta1, delta2, delta3, relative, squared, log_squared] = errors;
    double log_mean = 0;
    for (std::size_t i = 0; i < truths.size(); ++i) {
      const double depth = std::clamp<double>(found[i] * scale, kNearest, dataset_.max_depth);
      const double factor = std::max(depth / truths[i], truths[i] / depth);
      const double log_error = std::log(depth / truths[i]);
      delta1 += factor < 1.25 ? weight : 0;
      delta2 += factor < 1.25 * 1.25 ? weight : 0;
      delta3 += factor < 1.25 * 1.25 * 1.25 ? weight : 0;
      relative += weight * std::abs(depth - truths[i]) / truths[i];
      squared += weight * std::pow(depth - truths[i], 2);
      log_squared += weight * log_error * log_error;
      log_mean += weight * log_error;
    }
    return {delta1,
            delta2,
            delta3,
            relative,
            std::sqrt(squared),
            100 * std::sqrt(std::max(log_squared - log_mean * log_mean, 0.0))};
  }

  const Dataset& dataset_;
  Errors sums_{};
  std::int64_t pictures_ = 0;
};

}  // namespace

std::unique_ptr<Scorer> make_semantic_scorer(const Exam& exam) { return std::make_unique<SemanticScorer>(exam); }

std::unique_ptr<Scorer> make_depth_scorer(const Exam& exam) { return std::make_unique<DepthScorer>(exam); }

}  // namespace tercel
