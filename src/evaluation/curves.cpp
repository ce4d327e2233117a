#include "evaluation/curves.h"

#include <algorithm>
#include <functional>
#include <numeric>

namespace tercel {
namespace {

using Values = std::vector<double>;

constexpr int kCurvePoints = 1000;
constexpr int kAreaPoints = 101;

double grid_point(int index, int points) { return index == points - 1 ? 1 : index * (1.0 / (points - 1)); }

/// A line through points whose x never falls. Where several share an x, the last counts.
struct Line {
  Values x;
  Values y;
  double before = 0;  ///< To the left of them all.

  double operator()(double at) const {
    const std::size_t next = std::ranges::upper_bound(x, at) - x.begin();
    if (next == 0) return before;
    if (next == x.size()) return y.back();
    return y[next - 1] + (y[next] - y[next - 1]) / (x[next] - x[next - 1]) * (at - x[next - 1]);
  }

  /// For x from 0 to `end`.
  Values sampled(int points, double end = 1) const {
    Values values(points);
    for (int i = 0; i < points; ++i) values[i] = (*this)(end * grid_point(i, points));
    return values;
  }
};

/// Precision by recall, after each guess.
Line accumulate(const ClassGuesses& of_class, std::size_t threshold) {
  Line line;
  for (double right = 0; const Guess& guess : of_class.guesses) {
    right += guess.hits[threshold] ? 1 : 0;
    line.x.push_back(right / static_cast<double>(of_class.labels));
    line.y.push_back(right / static_cast<double>(line.x.size()));
  }
  return line;
}

/// From (0, 1) to (1, 0), and never rising.
Line envelope(Line line) {
  line.x.insert(line.x.end(), {line.x.back(), 1});
  line.y.insert(line.y.end(), {0, 0});
  line.x.insert(line.x.begin(), 0);
  line.y.insert(line.y.begin(), 1);
  std::inclusive_scan(line.y.rbegin(), line.y.rend(), line.y.rbegin(), std::ranges::max);
  return line;
}

double area_under(const Line& line) {
  const Values y = line.sampled(kAreaPoints);
  return (std::accumulate(y.begin(), y.end(), 0.0) - (y.front() + y.back()) / 2) / (kAreaPoints - 1);
}

Curves flat_curves(std::string name) {
  const Values zeros(kCurvePoints);
  return {std::move(name), 0, zeros, zeros, zeros, zeros};
}

Curves curves_of(const ClassGuesses& of_class) {
  Curves curves = flat_curves(of_class.name);
  if (of_class.guesses.empty()) return curves;
  const Line steps = accumulate(of_class, 0);
  Values minus_scores;  // Which rise.
  for (const Guess& guess : of_class.guesses) minus_scores.push_back(-guess.score);
  curves.precision = Line{minus_scores, steps.y, 1}.sampled(kCurvePoints, -1);
  curves.recall = Line{minus_scores, steps.x, 0}.sampled(kCurvePoints, -1);
  std::ranges::transform(curves.precision, curves.recall, curves.f1.begin(),
                         [](double p, double r) { return p + r > 0 ? 2 * p * r / (p + r) : 0; });
  const Line best = envelope(steps);
  curves.precision_by_recall = best.sampled(kCurvePoints);
  curves.area = area_under(best);
  return curves;
}

Curves mean_of(const std::vector<Curves>& classes) {
  Curves mean = flat_curves("all classes");
  const auto count = static_cast<double>(classes.size());
  for (const Curves& curves : classes) {
    mean.area += curves.area / count;
    for (const auto part : {&Curves::precision, &Curves::recall, &Curves::f1, &Curves::precision_by_recall}) {
      for (int i = 0; i < kCurvePoints; ++i) (mean.*part)[i] += (curves.*part)[i] / count;
    }
  }
  return mean;
}

/// A moving average over a tenth of the range, with the ends repeated.
Values smoothed(const Values& values) {
  constexpr int kReach = kCurvePoints / 20;
  Values smooth(kCurvePoints);
  for (int i = 0; i < kCurvePoints; ++i) {
    for (int j = i - kReach; j <= i + kReach; ++j) smooth[i] += values[std::clamp(j, 0, kCurvePoints - 1)];
    smooth[i] /= 2 * kReach + 1;
  }
  return smooth;
}

/// Gives its place on the curves.
int note_best(Curves& curves, double least_conf) {
  const Values f1 = smoothed(curves.f1);
  const auto best = static_cast<int>(std::ranges::max_element(f1) - f1.begin());
  curves.best = {std::max(grid_point(best, kCurvePoints), least_conf), curves.f1[best]};
  return best;
}

}  // namespace

Measured measure(std::vector<ClassGuesses> classes, double conf) {
  Measured measured;
  CurveSet& set = measured.curves;
  for (ClassGuesses& of_class : classes) {
    std::ranges::stable_sort(of_class.guesses, std::greater{}, &Guess::score);
    set.classes.push_back(curves_of(of_class));
  }
  set.mean = mean_of(set.classes);
  const int best = note_best(set.mean, conf);
  set.mean.f1 = smoothed(set.mean.f1);

  for (std::size_t c = 0; c < classes.size(); ++c) {
    Curves& curves = set.classes[c];
    note_best(curves, conf);
    curves.areas.resize(kThresholds);
    for (std::size_t t = 0; t < kThresholds && !classes[c].guesses.empty(); ++t)
      curves.areas[t] = area_under(envelope(accumulate(classes[c], t)));
    const double areas = std::accumulate(curves.areas.begin(), curves.areas.end(), 0.0);
    const Accuracy& accuracy = measured.classes.emplace_back(
        Accuracy{curves.precision[best], curves.recall[best], curves.area, areas / kThresholds});
    for (std::size_t i = 0; i < accuracy.size(); ++i)
      measured.mean[i] += accuracy[i] / static_cast<double>(classes.size());
  }
  return measured;
}

}  // namespace tercel
