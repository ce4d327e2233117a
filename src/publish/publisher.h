#pragma once

#include <map>
#include <memory>
#include <optional>
#include <span>

#include "media/display.h"
#include "publish/jsonl_file.h"
#include "publish/predictors.h"
#include "publish/run_log.h"
#include "publish/saver.h"

namespace tercel {

/// Takes the results of one `predict` or `track` to where its keys say: files, the console and the screen.
class Publisher {
 public:
  /// Opens the outputs. All but `inputs` must outlive it. `earlier` is null except for a program's calls.
  Publisher(const PredictSettings& settings, const Predictors& predictors, std::span<const Input> inputs,
            Console& console, EarlierCalls* earlier = nullptr);

  /// Of a list with an item for each input, those that `skip_done` leaves to do.
  template <class Item>
  std::vector<Item> pending(std::vector<Item> items) const {
    std::size_t kept = 0;
    for (std::size_t i = 0; i < items.size(); ++i) {
      if (!done_[i]) std::swap(items[kept++], items[i]);
    }
    items.erase(items.begin() + static_cast<std::ptrdiff_t>(kept), items.end());
    return items;
  }

  /// In the results' order, and always from one thread if they are shown.
  void publish(const Rendered& rendered);
  /// From a window.
  bool is_dismissed() const { return is_dismissed_; }

  /// Makes what was saved so far whole.
  void close();
  /// For a run that ended without an exception: prints its totals.
  void finish(double seconds);

  std::size_t failed_inputs() const { return log_.failed_inputs(); }
  /// Empty if nothing is saved.
  fs::path folder() const { return saver_ ? saver_->folder().path() : fs::path(); }

 private:
  /// Returns which inputs an earlier run finished.
  std::vector<bool> open_outputs(std::span<const Input> inputs);
  void start_jsonl();
  void note_hidden_names(std::span<const Input> inputs);
  void show(const Rendered& rendered);

  const PredictSettings& settings_;
  const Predictors& predictors_;
  Console& console_;
  EarlierCalls* earlier_;
  ProtectedFiles protected_;
  std::optional<JsonlFile> jsonl_;
  std::optional<Saver> saver_;
  std::optional<std::unique_ptr<Display>> display_;  // Null if there is no screen.
  bool is_dismissed_ = false;
  std::vector<bool> done_;
  std::map<std::size_t, LineNotes> notes_;  // By a result's `input`, for those whose path does not say all.
  RunLog log_;
};

}  // namespace tercel
