#pragma once

#include <functional>
#include <memory>

#include "base/pixels.h"
#include "sinks/options.h"
#include "sinks/render/text_forms.h"

namespace tercel {

/// One result on its way through the sinks, with what they pass on to each other.
struct Delivery {
  Result result;
  Names names;           ///< Borrowed.
  Image drawing;         ///< Empty until a sink has drawn the result.
  std::string saved_as;  ///< The stem of its saved files, if the input's own was taken.
  std::optional<ZoneReport> zones;

  /// A picture that is blurred gets no marks.
  const Image& drawn(const SaveOptions& options) {
    if (!drawing.empty()) return drawing;
    drawing = options.is_blurred ? copy_as_bgr(result.image) : draw(result, names, options.drawing);
    if (zones && !options.is_blurred)
      drawing = draw_zones(drawing, zones->zones, zones->counts, {.line_width = options.drawing.line_width});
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

  /// Sees each result in order, on the driver's thread, before any sink prepares it.
  virtual void observe(Delivery& /*delivery*/) {}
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
