#pragma once

#include "bindings/call_source.h"
#include "bindings/interpreter.h"
#include "bindings/session.h"
#include "bindings/snapshot.h"

namespace tercel::python {

/// The names that a program has given to classes, by label.
using Renamed = std::map<std::size_t, std::string>;

Renamed to_renamed(const nb::dict& new_names);
/// The model's names, with those in their place.
std::vector<std::string> names_of(const Model& model, const Renamed& renamed);

/// One `predict` or `track` from Python. Its session must outlive it.
class PythonCall {
 public:
  /// With `keeps_errors`, an input that fails is a result with an `error`. Otherwise it raises if it was named
  /// outright, and is passed over with a warning if it is one of a folder's, or a live stream.
  PythonCall(Session& session, Mode mode, const nb::dict& keys, CallSource source, bool keeps_errors,
             const nb::dict& new_names);

  /// What a `Results` is made from. None at the end. One that `waits` is saved and printed only by `publish`.
  nb::object next(bool waits);
  /// Saves and prints what the program has made of the waiting result, or for null that result as it is.
  void publish(const Snapshot* changed);
  /// Ends it early, and makes its files whole.
  void close();
  nb::str folder() const { return to_path(folder_.native()); }

 private:
  // These run without the GIL.
  void start(Session& session, Mode mode, const Arguments& keys, Renamed renamed);
  /// False if the result is passed over.
  bool deliver(Result& result);
  void finish();

  nb::dict describe(Result result);

  CallSource source_;
  const bool keeps_errors_;
  Channel channel_;
  // Of the model.
  Task task_ = Task::detect;
  HeadLayout head_;
  PixelFormat colors_ = PixelFormat::rgb;
  std::vector<std::string> names_;

  bool is_inline_ = false;
  bool writes_jsonl_ = false;
  fs::path folder_;
  std::vector<std::size_t> pending_;
  std::optional<Result> waiting_;
  std::optional<Error> passed_over_;
  bool has_delivered_ = false;
  Owned<Driver> driver_;  // Null once it has ended. Last, so that its threads end before what they use is gone.
};

}  // namespace tercel::python
