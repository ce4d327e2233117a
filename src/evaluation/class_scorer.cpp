#include <algorithm>

#include "evaluation/scorer.h"

namespace tercel {
namespace {

class ClassScorer final : public Scorer {
 public:
  Tally compare(const Sample& sample, const Result& result) override {
    return [this, truth = sample.labels.at(0).label, top = result.top(5)] {
      ++pictures_;
      first_ += top.at(0) == truth ? 1 : 0;
      among_five_ += std::ranges::count(top, truth);
      ++confusion_[{top.at(0), truth}];
    };
  }

  Report report() const override {
    const double top1 = static_cast<double>(first_) / static_cast<double>(pictures_);
    const double top5 = static_cast<double>(among_five_) / static_cast<double>(pictures_);
    return {.metrics = {{"metrics/accuracy_top1", top1}, {"metrics/accuracy_top5", top5}},
            .fitness = (top1 + top5) / 2,
            .headline = "metrics/accuracy_top1",
            .count_names = {"Images"},
            .value_names = {"top1_acc", "top5_acc"},
            .rows = {{"all", {pictures_}, {top1, top5}}},
            .confusion = confusion_};
  }

 private:
  std::int64_t pictures_ = 0;
  std::int64_t first_ = 0;
  std::int64_t among_five_ = 0;
  Confusion confusion_;
};

}  // namespace

std::unique_ptr<Scorer> make_class_scorer(const Exam& /*exam*/) { return std::make_unique<ClassScorer>(); }

}  // namespace tercel
