#pragma once

#include <map>
#include <memory>
#include <optional>
#include <variant>
#include <vector>

#include "base/stopwatch.h"
#include "publish/publisher.h"

namespace tercel {

/// A program's array of pixels, which it lends for as long as the call lasts.
struct LentPixels {
  const std::uint8_t* first = nullptr;
  Size size;
  int channels = 3;
  Strides strides;
  bool is_rgb = false;  ///< And not BGR.
  std::string name;
};

/// What a program gives as the source of one call.
struct Pictures {
  /// Locations, arrays and encoded pictures.
  std::vector<std::variant<std::string, LentPixels, Bytes>> items;
  /// Or else, if it has elements, pictures that go into the network as they are: NCHW float32, RGB from 0 to 1.
  Tensor planes;
  /// An input that fails is a result with an `error`. Otherwise it is thrown if it was named outright, and passed over
  /// with a warning if it is one of a folder's, or a live stream.
  bool keeps_errors = false;
};

/// The names that a program has given to classes, by label.
using Renamed = std::map<std::size_t, std::string>;

/// One `predict` or `track` of a Session.
class Call {
 public:
  /// Finds the files. `start` must follow.
  Call(PredictSettings settings, Pictures pictures, Console& console, std::stop_token stop);

  /// What suits its source.
  Performance performance() const;
  /// Opens the outputs. Without `trackers` it only predicts. `folder` is that of an earlier call, or empty.
  void start(std::shared_ptr<const Predictors> predictors, const std::shared_ptr<Trackers>& trackers,
             const Renamed& renamed, const fs::path& folder, std::shared_ptr<EarlierCalls> earlier);

  /// False if `receive` takes no longer than one pass.
  bool may_wait() const { return run_.has_value(); }
  /// The next result, on any thread. Nothing at the end.
  std::optional<Result> receive();
  /// Saves, prints and shows it, on the program's thread. Nothing if it is passed over.
  std::optional<Result> publish(Result result);
  /// In place of that, for a program that may change a result first: it gives the result as `publish` would, and
  /// `publish_changed` then takes what the program has made of it. Empty `names` are the call's own.
  Result preview(Result result) const;
  void publish_changed(Result result, Names names);
  /// At the end: makes the files whole and prints the totals. Throws if every input failed.
  void finish();
  /// In place of that, to end early.
  void close();

  const PredictSettings& settings() const { return settings_; }
  const Predictors& predictors() const { return *predictors_; }
  /// Empty if it saves nothing.
  fs::path folder() const { return publisher_->folder(); }
  /// Which of the program's items a result comes from.
  std::size_t item_of(const Result& result) const { return origins_.at(result.input).item; }

 private:
  struct Origin {
    std::size_t item = 0;
    bool must_succeed = true;
  };

  void add(std::size_t item, const std::string& location);
  /// Returns whether a failure of its input is to be thrown.
  bool note_origin(const Result& result);
  void rename(const Renamed& renamed);

  PredictSettings settings_;
  Pictures pictures_;
  Console& console_;
  std::vector<Input> inputs_;
  std::vector<Origin> origins_;  // Of each input.
  std::shared_ptr<const Predictors> predictors_;
  std::vector<std::string> own_names_;  // Empty unless a class is renamed.
  Names names_;
  std::shared_ptr<EarlierCalls> earlier_;
  std::optional<Publisher> publisher_;
  std::optional<Work> single_;  // Until it is done: for one picture in memory, which needs no threads.
  std::optional<Run> run_;
  std::optional<Error> passed_over_;
  bool has_delivered_ = false;
  Stopwatch watch_;
};

}  // namespace tercel
