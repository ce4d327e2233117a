#include "calibration/calibrate.h"

#include <cmath>
#include <map>

#include "calibration/evenly.h"
#include "calibration/histogram.h"
#include "calibration/rounded_weights.h"
#include "cpu/plan/make_plan.h"
#include "passes/passes.h"

namespace tercel {
namespace {

using cpu::Extent;
using cpu::Tensors;
using Choice = std::vector<std::size_t>;  // Of layers, in order.

void check_stop(const CalibrationOptions& options) {
  if (options.stop.stop_requested()) fail(ErrorKind::stopped, "the calibration was stopped");
}

/// A network that gives some of its values, on our own back end.
class Probed {
 public:
  Probed(const GraphModel& whole, std::span<const Probe> probes, const CalibrationOptions& options)
      : options_(options) {
    GraphModel model = with_probes(whole, probes);
    lines_as_maps(model);
    const Inference inference = infer_shapes(model);
    if (const std::optional<std::string> obstacle = cpu::obstacle_to_plan(model, inference))
      fail(ErrorKind::model, "it cannot be calibrated, since Tercel's own back end lacks {}", *obstacle);
    plan_ = cpu::make_plan(model, inference, {options.threads, options.usual_size});
  }

  /// Calls `visit(probe, values)` for each probe, on several threads.
  void run(const Tensor& input, const std::function<void(std::size_t, const Tensor&)>& visit) {
    check_stop(options_);
    cpu::Workspace workspace(arena_, options_.threads);
    const Tensors outputs = plan_.run({&input, 1}, workspace);
    workspace.for_each(std::ssize(outputs), 0, [&](Extent probe, float* /*scratch*/) { visit(probe, outputs[probe]); });
  }

 private:
  const CalibrationOptions& options_;
  cpu::Plan plan_;
  cpu::Arena arena_;
};

/// For each channel, of tensors that have them last.
class Means {
 public:
  void add(const Tensor& tensor, auto function) {
    sums_.resize(tensor.shape().back());
    for (std::span rest = tensor.elements<const float>(); !rest.empty(); rest = rest.subspan(sums_.size()), ++count_) {
      for (std::size_t channel = 0; channel < sums_.size(); ++channel) sums_[channel] += function(rest[channel]);
    }
  }

  std::vector<double> values() const {
    std::vector<double> means = sums_;
    for (double& mean : means) mean /= std::max(count_, 1.0);
    return means;
  }

 private:
  std::vector<double> sums_;
  double count_ = 0;
};

float on_grid(float value, Calibration::Grid grid) {
  constexpr float kRounder = 0x1.8p23F;  // A sum with it has no fraction.
  const auto zero = static_cast<float>(grid.zero);
  return (std::clamp(value / grid.step, -zero, 255 - zero) + kRounder - kRounder) * grid.step;
}

class Calibrator {
 public:
  Calibrator(const GraphModel& model, const Examples& examples, const CalibrationOptions& options)
      : model_(model), examples_(examples), options_(options), survey_(survey(model)) {
    if (survey_.layers.empty()) fail(ErrorKind::model, "it has no float32 layer that would gain from 8 bits");
  }

  Calibration run() {
    Choice chosen = measure_inputs();
    const Choice harmful = find_harmful(chosen);
    std::erase_if(chosen, [&](std::size_t layer) { return std::ranges::count(harmful, layer) > 0; });
    Calibration calibration = calibration_of(chosen);
    for (const std::size_t layer : harmful) calibration.kept_in_floats.push_back(survey_.layers[layer].node);
    return calibration;
  }

 private:
  /// Sets `settings_` and `usable_`, and gives the layers that can have a grid.
  Choice measure_inputs() {
    std::vector<Probe> inputs(survey_.layers.size());
    std::ranges::transform(survey_.layers, inputs.begin(), &Survey::Layer::input);
    Probed network(model_, inputs, options_);
    std::vector<Histogram> histograms(inputs.size());
    for (std::size_t i = 0; i < examples_.count; ++i) {
      const Tensor input = examples_.make(i);
      if (input.type() == ElementType::undefined) continue;
      network.run(input, [&](std::size_t layer, const Tensor& x) { histograms[layer].add(x.elements<const float>()); });
      usable_.push_back(i);
    }
    if (usable_.empty()) fail(ErrorKind::input, "none of the pictures to calibrate on can be used");

    Choice finite;
    // The readers of one value have one grid, as a family has, and so count from the first of them.
    Choice places;
    std::map<std::string, std::size_t> first_readers;
    for (const Probe& input : inputs) places.push_back(first_readers.emplace(input.value, places.size()).first->second);
    for (const Survey::Family& family : survey_.families) {
      Histogram all;
      for (const std::size_t layer : family.layers) all += histograms[layer];
      for (const std::size_t layer : family.layers) {
        histograms[layer] = all;
        places[layer] = family.layers.front();
      }
    }
    for (const Histogram& histogram : histograms) {
      if (histogram.is_finite()) finite.push_back(settings_.size());
      settings_.push_back({histogram.best_grid(cut_weight(places[settings_.size()]), options_.is_symmetric)});
    }
    correct_biases(network);
    return finite;
  }

  /// Early in a network the largest values are mere edges, and late they stand for objects. The two ends of this scale
  /// gave YOLO11n the least drift.
  double cut_weight(std::size_t layer) const {
    constexpr double kFirst = 0.5;
    constexpr double kLast = 50;
    return kFirst * std::pow(kLast / kFirst, static_cast<double>(layer) / static_cast<double>(survey_.layers.size()));
  }

  void correct_biases(Probed& network) {
    constexpr std::size_t kMostAveraged = 64;
    std::vector<std::array<Means, 2>> means(settings_.size());  // Before and after the rounding.
    for (const std::size_t example : evenly(usable_, kMostAveraged)) {
      network.run(examples_.make(example), [&](std::size_t layer, const Tensor& x) {
        means[layer][0].add(x, std::identity());
        means[layer][1].add(x, [grid = settings_[layer].input](float value) { return on_grid(value, grid); });
      });
    }
    for (std::size_t i = 0; i < settings_.size(); ++i) {
      settings_[i].shifts = RoundedWeights(survey_.layers[i]).mean_losses(means[i][0].values(), means[i][1].values());
    }
  }

  Calibration calibration_of(std::span<const std::size_t> chosen) const {
    Calibration calibration{.is_symmetric = options_.is_symmetric, .pictures = usable_.size()};
    for (const std::size_t layer : chosen) calibration.layers[survey_.layers[layer].output] = settings_[layer];
    for (const Survey::Family& family : survey_.families) {
      // TensorRT, which takes the symmetric ones, finds out for itself what it can store as bytes.
      if (options_.is_symmetric || !std::ranges::includes(chosen, family.layers)) continue;
      for (const std::string& map : family.sources) calibration.maps[map] = settings_[family.layers.front()].input;
    }
    return calibration;
  }

  /// Those that make the results drift by themselves. A run of layers drifts at least as far as its worst, so halving
  /// the worst runs finds them in few trials.
  Choice find_harmful(std::span<const std::size_t> candidates) const {
    constexpr double kMostDrift = 0.02;
    constexpr int kMostTrials = 60;
    std::multimap<double, std::span<const std::size_t>, std::greater<>> runs;  // By their drift.
    constexpr std::size_t kMostTried = 16;
    const std::vector<std::size_t> examples = evenly(usable_, kMostTried);
    int trials = 0;
    const auto try_out = [&](std::span<const std::size_t> layers) {
      check_stop(options_);
      if (!layers.empty()) runs.emplace(options_.drift_of(calibration_of(layers), examples), layers);
      ++trials;
    };
    Choice harmful;
    for (try_out(candidates); !runs.empty() && runs.begin()->first > kMostDrift;) {
      const std::span worst = runs.extract(runs.begin()).mapped();
      if (worst.size() == 1) harmful.push_back(worst.front());
      if (worst.size() == 1 || trials >= kMostTrials) continue;
      try_out(worst.first(worst.size() / 2));
      try_out(worst.subspan(worst.size() / 2));
    }
    std::ranges::sort(harmful);
    return harmful;
  }

  const GraphModel& model_;
  const Examples& examples_;
  const CalibrationOptions& options_;
  const Survey survey_;
  std::vector<Calibration::Layer> settings_;  // For each layer.
  std::vector<std::size_t> usable_;           // Of the examples.
};

}  // namespace

Calibration calibrate(GraphModel model, const Examples& examples, const CalibrationOptions& options) {
  convert_opset(model, std::max(model.opset(), kQuantisedOpset));
  return Calibrator(model, examples, options).run();
}

}  // namespace tercel
