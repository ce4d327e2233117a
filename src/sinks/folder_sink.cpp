// The run folder's files: drawn pictures and videos, labels, crops, feature maps and tracks.

#include "base/error.h"
#include "base/text.h"
#include "media/frame.h"
#include "media/picture.h"
#include "sinks/outputs.h"
#include "sinks/render/crop.h"
#include "sinks/render/pixel_maps.h"
#include "sinks/saved_video.h"

namespace tercel {
namespace {

/// The content of one result's files. What is not asked for is empty.
struct Encoded {
  Image video_frame;
  std::string drawn;
  bool is_png = false;
  std::string labels;
  std::string label_picture;
  std::vector<std::pair<std::string, std::string>> features;  ///< A layer's name, and a PNG.
  std::vector<std::pair<int, std::string>> crops;             ///< A label, and a JPEG.
};

Encoded encode(Delivery& delivery, const SaveOptions& options) {
  const Result& result = delivery.result;
  Encoded encoded;
  const int quality = options.quality.value_or(JpegQuality().quality);
  const bool is_of_video = result.frame && !is_page(*result.frame);
  if (options.drawn && is_of_video) encoded.video_frame = delivery.drawn(options);
  if (is_of_video ? options.frames : options.drawn) {
    encoded.is_png = options.is_blurred && !stays_jpeg(result);
    encoded.drawn =
        encoded.is_png ? encode_png(delivery.drawn(options)) : encode_jpeg(delivery.drawn(options), {quality});
  }
  if (options.labels) {
    encoded.label_picture = label_picture(result, delivery.names.size());
    encoded.labels = label_file(result, delivery.names, options.label_confidences);
  }
  for (const FeatureMap& map : result.feature_maps)
    encoded.features.emplace_back(fmt::format("stage{}_{}", map.layer, map.type), encode_png(draw_feature_map(map)));
  for (const Detection& detection : result.detections) {
    const Image part = options.crops ? crop(result.image, detection) : Image();
    if (!part.empty()) encoded.crops.emplace_back(detection.label, encode_jpeg(part, {quality, /*full_chroma=*/true}));
  }
  return encoded;
}

class FolderSink final : public Sink {
 public:
  FolderSink(std::shared_ptr<RunFolder> folder, SaveOptions options, const RunFacts& run, Console& console)
      : folder_(std::move(folder)),
        options_(std::move(options)),
        continues_tracks_(run.tracker && run.tracker->persist),
        earlier_(run.earlier),
        console_(console) {}

  Commit prepare(Delivery& delivery) override {
    if (delivery.result.error) return nullptr;
    return [this, &delivery, encoded = encode(delivery, options_)] { save(delivery, encoded); };
  }

  bool is_slow() const override { return options_.drawn || options_.frames || options_.crops; }
  void close() override { finish_videos(); }

  void finish(const Totals& totals) override {
    if (totals.pictures == 0) return;
    console_.line(fmt::format("Results saved to {}", folder_->path().string()));
    if (options_.labels)
      console_.line(fmt::format("{} saved to {}", plural(label_files_, "label"), folder_->labels_folder().string()));
  }

 private:
  struct InputFiles {
    std::string stem;
    bool has_own_stem = true;
    std::unique_ptr<SavedVideo> video;
  };

  void save(Delivery& delivery, const Encoded& encoded);
  InputFiles& files_of(const Result& result);
  void start_sequence();
  void add_tracks(const std::string& stem, const Result& result);
  /// Completes the videos that are being written. Throws for the first that fails.
  void finish_videos();

  const std::shared_ptr<RunFolder> folder_;
  const SaveOptions options_;
  const bool continues_tracks_;  // Tracked pictures then go on with the MOT file of an earlier call.
  EarlierCalls* earlier_;
  Console& console_;
  std::optional<EarlierCalls::Sequence> sequence_;  // Of the tracked pictures, with the frames before this run.
  std::map<std::size_t, InputFiles> by_input_;      // Of the file at hand, or of each stream.
  std::map<fs::path, File> track_files_;
  std::size_t label_files_ = 0;
};

void FolderSink::save(Delivery& delivery, const Encoded& encoded) {
  const Result& result = delivery.result;
  InputFiles& files = files_of(result);
  const std::string& stem = files.stem;
  if (!files.has_own_stem) delivery.saved_as = stem;
  if (options_.mot) add_tracks(stem, result);

  const std::optional<std::int64_t> number = result.frame ? std::optional(result.frame->number) : std::nullopt;
  if (result.frame && !is_page(*result.frame)) {
    if (options_.drawn && !files.video) files.video = std::make_unique<SavedVideo>(*folder_, stem, options_);
    if (options_.drawn) files.video->write(result, encoded.video_frame);
    if (options_.frames) folder_->write(folder_->frame(stem, *number), encoded.drawn);
  } else if (options_.drawn) {
    folder_->write(folder_->picture(stem, number).replace_extension(encoded.is_png ? ".png" : ".jpg"), encoded.drawn);
  }
  if (encoded.is_png) folder_->remove(folder_->picture(stem, number));  // An earlier run's is not blurred.
  if (options_.text) folder_->write(folder_->text(stem, number), plain_text(result));

  for (const auto& [layer, png] : encoded.features) folder_->write(folder_->features(stem, number, layer), png);
  if (!encoded.label_picture.empty()) {
    folder_->write(folder_->labels(stem, number).replace_extension(".png"), encoded.label_picture);
    ++label_files_;
  } else if (!encoded.labels.empty()) {
    folder_->write(folder_->labels(stem, number), encoded.labels);
    ++label_files_;
  } else if (options_.labels) {
    folder_->remove(folder_->labels(stem, number));  // An earlier run's would pass for this one's.
  }
  for (const auto& [label, jpeg] : encoded.crops)
    folder_->write(folder_->new_crop(delivery.names[label], stem, number), jpeg);
}

FolderSink::InputFiles& FolderSink::files_of(const Result& result) {
  if (const auto found = by_input_.find(result.input); found != by_input_.end()) return found->second;
  const bool is_stream = result.frame && result.frame->arrival;
  if (!is_stream) finish_videos();
  if (!is_stream && result.frame)
    std::erase_if(track_files_, [&](const auto& open) { return !sequence_ || open.first != sequence_->file; });
  const std::string wanted = is_stream ? stem_of_stream(result.path) : stem_of_file(result.path);
  std::string stem = folder_->claim_stem(wanted, result.path, result.frame.has_value());
  const bool has_own_stem = stem == wanted;
  return by_input_[result.input] = {std::move(stem), has_own_stem};
}

void FolderSink::start_sequence() {
  sequence_ = earlier_ != nullptr && continues_tracks_ ? earlier_->sequence() : EarlierCalls::Sequence();
  if (sequence_->file.parent_path() == folder_->path()) return;
  int number = 1;
  while (earlier_ != nullptr && !earlier_->is_first_to_write(folder_->tracks_of_pictures(number))) ++number;
  sequence_ = {folder_->tracks_of_pictures(number)};
}

// Pictures are the frames of one sequence.
void FolderSink::add_tracks(const std::string& stem, const Result& result) {
  if (!result.frame && !sequence_) start_sequence();
  const fs::path path = result.frame ? folder_->tracks(stem) : sequence_->file;
  const bool keeps_lines = !result.frame && sequence_->frames > 0;
  if (!track_files_.contains(path)) track_files_.emplace(path, folder_->open_lines(path, keeps_lines));
  const std::int64_t frame =
      result.frame ? result.frame->number : sequence_->frames + static_cast<std::int64_t>(result.input) + 1;
  concerning(path.string(), ErrorKind::output, [&] { track_files_.at(path).append_whole(mot_rows(result, frame)); });
  if (!result.frame && earlier_ != nullptr) earlier_->set_sequence({path, frame});
}

void FolderSink::finish_videos() {
  std::exception_ptr failure;
  for (auto& [input, files] : std::exchange(by_input_, {})) {
    try {
      if (files.video) files.video->close();
    } catch (const Error&) {
      if (!failure) failure = std::current_exception();
    }
  }
  if (failure) std::rethrow_exception(failure);
}

}  // namespace

std::unique_ptr<Sink> folder_sink(std::shared_ptr<RunFolder> folder, const SaveOptions& options, const RunFacts& run,
                                  Console& console) {
  return std::make_unique<FolderSink>(std::move(folder), options, run, console);
}

}  // namespace tercel
