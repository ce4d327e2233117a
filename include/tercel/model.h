#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <iterator>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "tercel/api.h"
#include "tercel/options.h"
#include "tercel/region.h"
#include "tercel/result.h"
#include "tercel/source.h"
#include "tercel/tracker.h"

namespace tercel {

class Dispatcher;
struct ModelParts;

/// The results of one call, in the source's order: a lazy range that can be read once. A few pictures are worked on
/// ahead of the reader. It keeps its Model alive, and destroying it ends the work.
class TERCEL_API Results {
 public:
  class Iterator {
   public:
    using value_type = Result;
    using difference_type = std::ptrdiff_t;

    Iterator() = default;
    explicit Iterator(Results& results) : results_(&results) {}

    /// The result may be moved from.
    Result& operator*() const { return results_->current_; }
    Result* operator->() const { return &results_->current_; }
    Iterator& operator++();
    void operator++(int) { ++*this; }
    bool operator==(std::default_sentinel_t /*end*/) const { return results_ == nullptr; }

   private:
    Results* results_ = nullptr;
  };

  Results(Results&& other) noexcept;
  Results& operator=(Results&& other) noexcept;
  ~Results();

  /// Waits for the next result. Gives nothing at the end, or once the call has been stopped.
  std::optional<Result> next();

  Iterator begin() { return ++Iterator(*this); }
  static std::default_sentinel_t end() { return {}; }

 private:
  friend class Model;
  explicit Results(std::unique_ptr<Dispatcher> dispatcher);

  std::unique_ptr<Dispatcher> dispatcher_;
  Result current_;
};

/// A trained model, with its weights. It is immutable and cheap to copy, and any number of threads may use it at once.
class TERCEL_API Model {
 public:
  /// Opens a model's file or folder, an http(s) URL, "hf://OWNER/NAME[/FILE]", or an official name such as
  /// "yolo11n.pt", which is downloaded if there is no such file. It is compiled before this returns. Throws Error.
  static Model load(const std::filesystem::path& location, const LoadOptions& options = {});

  /// Opens the content of an ONNX file or a checkpoint. The bytes are not needed afterwards.
  static Model load(std::span<const std::uint8_t> bytes, const LoadOptions& options = {});

  /// As `load`, but it is compiled only when something needs that. Until then it starts no thread.
  static Model open(const std::filesystem::path& location, const LoadOptions& options = {});

  /// The same weights under other options, such as another device, as `open` would give them. Only a model that is too
  /// large to hold, or whose runtime opens it by name, is read again, and that throws if its file has changed.
  Model with(const LoadOptions& options) const;

  /// Throws for options that are out of range. An input that fails gives a Result with an `error`, and the rest go on.
  Results predict(Source source, const PredictOptions& options = {}) const;

  /// As `predict`, with a Tracker for each video or stream. `conf` is 0.1 by default, since weak boxes continue tracks.
  Results track(Source source, const PredictOptions& options = {}, const TrackerOptions& tracker = {}) const;

  /// Predicts one picture on the calling thread; of a video, the first frame. Throws if it fails.
  Result predict_one(Input picture, const PredictOptions& options = {}) const;

  /// Predicts each region as a picture of its own, at full resolution and in batches, on the calling thread. There is a
  /// result for each, whose `input` is its index, in the coordinates of the whole picture. A tilted region is
  /// straightened for a classifier or a text recogniser, and other models get its upright bounds.
  std::vector<Result> predict_regions(const Image& picture, const std::vector<Region>& regions,
                                      const PredictOptions& options = {}) const;

  /// The first pictures of a size are slower, while the runtime sets memory aside or builds an engine. This does that
  /// work now, for pictures of these sizes under these options.
  void warmup(const std::vector<Size>& pictures, const PredictOptions& options = {}) const;

  Task task() const;
  /// The class names, by label.
  const std::vector<std::string>& names() const;
  /// The input's size unless `imgsz` says otherwise.
  Size imgsz() const;
  /// Of its input: 3, or 1 for a grey model, or the bands of a multispectral one.
  int channels() const;
  /// The runtime, its version, the device and the precision, for people to read.
  std::string runtime() const;

 protected:
  explicit Model(ModelParts parts);

 private:
  friend const ModelParts& parts_of(const Model& model);

  std::shared_ptr<const ModelParts> parts_;
};

}  // namespace tercel
