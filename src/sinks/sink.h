#pragma once

#include <functional>
#include <memory>

#include "sinks/render/draw.h"
#include "sinks/render/text_forms.h"

namespace tercel {

/// One result on its way through the sinks, with what they pass on to each other.
struct Delivery {
  Result result;
  Names names;           ///< Borrowed.
  Image drawing;         ///< Empty until a sink has drawn the result.
  std::string saved_as;  ///< The stem of its saved files, if the input's own was taken.

  const Image& drawn(const DrawOptions& options) {
    if (drawing.empty()) drawing = draw(result, names, options);
    return drawing;
  }
};

/// What a run came to.
struct Totals {
  std::size_t pictures = 0;  ///< And frames, without those that failed.
  std::size_t failed_inputs = 0;
  Speed mean;
  double seconds = 0;
  bool is_complete = true;  ///< False if it was stopped before the source's end.
};

/// A place where results go. Errors are of kind `output`, and name the file.
class Sink {
 public:
  using Commit = std::function<void()>;

  virtual ~Sink() = default;

  /// Does the slow part for one result, such as drawing, on any thread. What it throws becomes the result's `error`.
  /// The returned function does the rest: the driver calls those on one thread, in the results' order, and keeps the
  /// delivery alive until then, less its pictures. It may be null.
  virtual Commit prepare(Delivery& delivery) = 0;
  /// Whether `prepare` is worth threads of its own.
  virtual bool is_slow() const { return false; }
  /// False ends the run.
  virtual bool wants_more() const { return true; }

  /// Makes what it has written so far whole, however the run ends.
  virtual void close() {}
  /// After `close`, for a run that ended without an exception.
  virtual void finish(const Totals& /*totals*/) {}
};

/// Each result goes through them in order. They finish in reverse.
using Sinks = std::vector<std::unique_ptr<Sink>>;

}  // namespace tercel
