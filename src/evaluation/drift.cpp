#include "evaluation/drift.h"

#include <fmt/core.h>
#include <cmath>
#include <map>
#include <numeric>

#include "base/error.h"
#include "base/text.h"
#include "geometry/overlap.h"
#include "spec/task.h"

namespace tercel {
namespace {

constexpr double kLeastOverlap = 0.5;  // Of twins.

double overlap_of(const Detection& a, const Detection& b) {
  if (a.box == b.box) return 1;  // Also without an area.
  return a.rotated && b.rotated ? prob_iou(Gaussian(*a.rotated), Gaussian(*b.rotated)) : iou(a.box, b.box);
}

double mask_loss(const Mask& a, const Mask& b) {
  const auto shared = static_cast<double>(shared_pixels(a, b));
  const double either = static_cast<double>(a.area() + b.area()) - shared;
  return either > 0 ? 1 - shared / either : 0;
}

/// The share of the longer text that lies between what the two start and end with.
double text_loss(const std::string& a, const std::string& b) {
  const auto [from_a, from_b] = std::ranges::mismatch(a, b);
  const auto [to_a, to_b] =
      std::mismatch(a.rbegin(), std::reverse_iterator(from_a), b.rbegin(), std::reverse_iterator(from_b));
  const auto between = static_cast<double>(std::max(to_a.base() - from_a, to_b.base() - from_b));
  return a == b ? 0 : between / static_cast<double>(std::max(a.size(), b.size()));
}

/// How far the keypoints have moved on average, as a share of the box's diagonal.
double add_keypoints(const Detection& a, const Detection& b, Drift& drift) {
  constexpr float kSure = 0.5F;
  Spread moves;
  for (std::size_t i = 0; i < std::min(a.keypoints.size(), b.keypoints.size()); ++i) {
    const Point from = a.keypoints[i].position;
    const Point to = b.keypoints[i].position;
    if (a.keypoints[i].confidence.value_or(1) > kSure) moves.add(std::hypot(to.x - from.x, to.y - from.y));
  }
  drift.keypoints += moves;
  return std::min(moves.mean() / std::max(std::hypot(a.box.width(), a.box.height()), 1.0), 1.0);
}

/// `masks` is their loss, if they have any.
void add_twins(const Detection& a, const Detection& b, std::optional<double> masks, Drift& drift) {
  const double shift = b.score - a.score;
  drift.score.add(std::abs(shift));
  drift.score_gain += shift;
  drift.overlap_loss.add(1 - overlap_of(a, b));
  drift.position.add(std::max({std::abs(a.box.x1 - b.box.x1), std::abs(a.box.y1 - b.box.y1),
                               std::abs(a.box.x2 - b.box.x2), std::abs(a.box.y2 - b.box.y2)}));
  if (masks) drift.mask_loss.add(*masks);
  drift.changed += a.text != b.text ? 1 : 0;
  drift.difference.add(std::max({std::abs(shift), 1 - overlap_of(a, b), masks.value_or(0), add_keypoints(a, b, drift),
                                 text_loss(a.text.value_or(""), b.text.value_or(""))}));
}

/// The mean of `loss` over two maps.
template <class T>
double mean_loss(const PixelMap<T>& a, const PixelMap<T>& b, auto loss) {
  if (a.size != b.size) return 1;
  return std::transform_reduce(a.values.begin(), a.values.end(), b.values.begin(), 0.0, std::plus(), loss) /
         static_cast<double>(a.values.size());
}

double relative_gap(double a, double b) {
  const double loss = a == b ? 0 : std::abs(a - b) / std::max(std::abs(a), std::abs(b));
  return loss < 1 ? loss : 1;  // Also for a NaN.
}

/// 1 for vectors of different lengths.
double cosine_distance(std::span<const float> first, std::span<const float> second) {
  if (first.size() != second.size()) return 1;
  if (std::ranges::equal(first, second)) return 0;
  const auto dot = [](std::span<const float> a, std::span<const float> b) {
    return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
  };
  const double cosine = dot(first, second) / std::sqrt(dot(first, first) * dot(second, second));
  return std::isnan(cosine) ? 1 : std::max(1 - cosine, 0.0);
}

}  // namespace

Drift& Drift::operator+=(const Drift& other) {
  for (const auto count : {&Drift::pictures, &Drift::lost, &Drift::added, &Drift::changed})
    this->*count += other.*count;
  for (const auto spread : {&Drift::difference, &Drift::score, &Drift::overlap_loss, &Drift::position,
                            &Drift::mask_loss, &Drift::keypoints}) {
    this->*spread += other.*spread;
  }
  score_gain += other.score_gain;
  return *this;
}

DriftMeter::DriftMeter(float conf, const std::vector<std::string>& first_names,
                       const std::vector<std::string>& second_names)
    : conf_(conf) {
  if (first_names == second_names) return;
  std::map<std::string, int> labels;
  for (int label = 0; const std::string& name : first_names) labels.emplace(lowercase(name), label++);
  for (const std::string& name : second_names) {
    const auto found = labels.find(lowercase(name));
    labels_.push_back(found != labels.end() ? found->second : -1);
  }
  if (std::ranges::count(labels_, -1) == std::ssize(labels_)) labels_.clear();
}

/// The pairs that are most alike, in place and in score, are made first. So a weak duplicate takes no strong twin.
void DriftMeter::add_detections(const Result& first, const Result& second, Drift& drift) const {
  struct Pair {
    double likeness;
    std::size_t a;
    std::size_t b;
  };
  const std::vector<Detection>& firsts = first.detections;
  const std::vector<Detection>& seconds = second.detections;
  std::vector<Pair> pairs;
  for (std::size_t a = 0; a < firsts.size(); ++a) {
    for (std::size_t b = 0; b < seconds.size(); ++b) {
      const bool may_pair =
          firsts[a].label == in_first(seconds[b].label) && std::max(firsts[a].score, seconds[b].score) > conf_;
      if (const double overlap = may_pair ? overlap_of(firsts[a], seconds[b]) : 0; overlap >= kLeastOverlap)
        pairs.push_back({overlap - std::abs(firsts[a].score - seconds[b].score), a, b});
    }
  }
  std::ranges::stable_sort(pairs, std::greater(), &Pair::likeness);

  std::array<std::vector<bool>, 2> is_paired{std::vector<bool>(firsts.size()), std::vector<bool>(seconds.size())};
  for (const auto& [likeness, a, b] : pairs) {
    if (is_paired[0][a] || is_paired[1][b]) continue;
    is_paired[0][a] = is_paired[1][b] = true;
    std::optional<double> masks;
    if (firsts[a].mask && seconds[b].mask)
      masks = mask_loss(first.original_mask(firsts[a]), second.original_mask(seconds[b]));
    add_twins(firsts[a], seconds[b], masks, drift);
  }
  for (std::size_t side = 0; side < 2; ++side) {
    for (std::size_t i = 0; const Detection& alone : side == 0 ? firsts : seconds) {
      if (is_paired[side][i++] || alone.score <= conf_) continue;
      ++(side == 0 ? drift.lost : drift.added);
      drift.difference.add(alone.score);
    }
  }
}

Drift DriftMeter::between(const Result& first, const Result& second) const {
  Drift drift{.pictures = 1};
  add_detections(first, second, drift);
  if (!first.probabilities.empty() && !second.probabilities.empty()) {
    double shared = 0;  // The probability that both give to the same classes.
    for (int label = 0; const float probability : second.probabilities) {
      const auto twin = static_cast<std::size_t>(in_first(label++));
      if (twin < first.probabilities.size()) shared += std::min(probability, first.probabilities[twin]);
    }
    const auto total_of = [](const Result& result) {
      return std::reduce(result.probabilities.begin(), result.probabilities.end(), 0.0);
    };
    drift.difference.add(relative_gap(shared, std::max(total_of(first), total_of(second))));
    drift.changed = first.top(1).front() != in_first(second.top(1).front()) ? 1 : 0;
  }
  if (!first.semantic.empty())
    drift.difference.add(
        mean_loss(first.semantic, second.semantic, [&](int a, int b) { return a != in_first(b) ? 1 : 0; }));
  if (!first.embedding.empty()) drift.difference.add(cosine_distance(first.embedding, second.embedding));
  if (!first.depth.empty()) drift.difference.add(mean_loss(first.depth, second.depth, relative_gap));
  return drift;
}

std::vector<std::string> describe(const Drift& drift, Task task) {
  const Spread& difference = drift.difference;
  if (task == Task::classify) {
    return {fmt::format("The best class changes in {} of {}", drift.changed, plural(drift.pictures, "picture")),
            fmt::format("Probabilities shift by {:.4f} on average, and {:.4f} at most", difference.mean(),
                        difference.largest)};
  }
  if (task == Task::embed) {
    return {fmt::format("The vectors' cosine distance is {:.2g} on average, and {:.2g} at most", difference.mean(),
                        difference.largest)};
  }
  if (!finds_objects(task)) {
    return {fmt::format("{} {:.2f}% on average, and {:.2f}% in the worst picture",
                        task == Task::depth ? "Depths shift by" : "The pixels with another class are",
                        100 * difference.mean(), 100 * difference.largest)};
  }

  std::vector<std::string> lines;
  lines.push_back(fmt::format("Detections: {} matched, {} lost, {} added", drift.matched(), drift.lost, drift.added));
  if (drift.matched() == 0) return lines;
  lines.push_back(fmt::format("Scores shift by {:.4f} on average, {:+.4f} with their signs, and {:.4f} at most",
                              drift.score.mean(), drift.score_gain / static_cast<double>(drift.matched()),
                              drift.score.largest));
  lines.push_back(fmt::format("Boxes move by {:.2f} px on average, and {:.2f} at most; their mean IoU is {:.4f}",
                              drift.position.mean(), drift.position.largest, 1 - drift.overlap_loss.mean()));
  if (drift.mask_loss.count > 0)
    lines.push_back(fmt::format("The masks' mean IoU is {:.4f}", 1 - drift.mask_loss.mean()));
  if (drift.keypoints.count > 0)
    lines.push_back(fmt::format("Keypoints move by {:.2f} px on average, and {:.2f} at most", drift.keypoints.mean(),
                                drift.keypoints.largest));
  if (task == Task::ocr) lines.push_back(fmt::format("The text changes in {}", plural(drift.changed, "line")));
  return lines;
}

}  // namespace tercel
