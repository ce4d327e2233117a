// The detections of a validation, as label files and as COCO's predictions.json.

#include "base/error.h"
#include "sinks/val_files.h"

namespace tercel {
namespace {

void clip_to_picture(Result& result) {
  for (Detection& found : result.detections) {
    found.box = clamp(found.box, result.size());
    for (Keypoint& keypoint : found.keypoints) keypoint.position = clamp(keypoint.position, result.size());
  }
}

class DetectionsSink final : public Sink {
 public:
  DetectionsSink(RunFolder& folder, SaveOptions options, bool as_json, const Dataset& dataset)
      : folder_(folder), options_(std::move(options)), dataset_(dataset), target_(folder.path() / "predictions.json") {
    if (!as_json) return;
    json_.emplace(File::create(partial_.emplace(folder.path()).path()));
    write("[");
  }

  Commit prepare(Delivery& delivery) override {
    return [this, &delivery] {
      if (!delivery.result.error && !delivery.result.detections.empty()) save(delivery.result, delivery.names);
    };
  }

  /// The JSON gets its name only when it is whole.
  void finish(const Totals& totals) override {
    if (!partial_ || !totals.is_complete || totals.pictures == 0) return;
    write("\n]\n");
    concerning(target_.string(), ErrorKind::output, [&] { partial_->rename(target_); });
  }

 private:
  void save(Result& result, Names names) {
    clip_to_picture(result);
    const CocoIds ids{dataset_.samples[result.input].id, dataset_.categories, dataset_.is_coco};
    if (json_) write((std::exchange(has_rows_, true) ? ",\n" : "\n") + coco_rows(result, ids));
    if (!options_.labels) return;
    const std::string stem = folder_.claim_stem(stem_of_file(result.path), result.path, false);
    folder_.write(folder_.labels(stem, {}), label_file(result, names, options_.label_confidences));
  }

  void write(std::string_view text) const {
    concerning(target_.string(), ErrorKind::output, [&] { json_.value().write(text); });
  }

  RunFolder& folder_;
  const SaveOptions options_;
  const Dataset& dataset_;
  const fs::path target_;
  std::optional<TemporaryFile> partial_;
  std::optional<File> json_;
  bool has_rows_ = false;
};

}  // namespace

std::unique_ptr<Sink> detections_sink(RunFolder& folder, const SaveOptions& options, bool as_json,
                                      const Dataset& dataset) {
  return std::make_unique<DetectionsSink>(folder, options, as_json, dataset);
}

}  // namespace tercel
