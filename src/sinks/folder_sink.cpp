// The run folder's files: drawn pictures and videos, labels, crops, feature maps and tracks.

#include "base/error.h"
#include "base/text.h"
#include "media/frame.h"
#include "media/picture.h"
#include "media/video.h"
#include "sinks/outputs.h"
#include "sinks/render/crop.h"
#include "sinks/render/pixel_maps.h"

namespace tercel {
namespace {

/// The content of one result's files. What is not asked for is empty.
struct Encoded {
  std::string drawn;
  std::string labels;
  std::string label_picture;
  std::vector<std::pair<std::string, std::string>> features;  ///< A layer's name, and a PNG.
  std::vector<std::pair<int, std::string>> crops;             ///< A label, and a JPEG.
};

Encoded encode(Delivery& delivery, const SaveOptions& options) {
  const Result& result = delivery.result;
  Encoded encoded;
  if (options.drawn || (options.frames && result.frame)) encoded.drawn = encode_jpeg(delivery.drawn(options.drawing));
  if (options.labels) {
    encoded.label_picture = label_picture(result, delivery.names.size());
    encoded.labels = label_file(result, delivery.names, options.label_confidences);
  }
  for (const FeatureMap& map : result.feature_maps)
    encoded.features.emplace_back(fmt::format("stage{}_{}", map.layer, map.type), encode_png(draw_feature_map(map)));
  for (const Detection& detection : result.detections) {
    const Image part = options.crops ? crop(result.image, detection) : Image();
    if (!part.empty()) encoded.crops.emplace_back(detection.label, encode_jpeg(part, {.full_chroma = true}));
  }
  return encoded;
}

class FolderSink final : public Sink {
 public:
  FolderSink(RunFolder folder, SaveOptions options, const RunFacts& run, Console& console)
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
    console_.line(fmt::format("Results saved to {}", folder_.path().string()));
    if (options_.labels)
      console_.line(fmt::format("{} saved to {}", plural(label_files_, "label"), folder_.labels_folder().string()));
  }

 private:
  struct Video {
    fs::path target;
    TemporaryFile partial;
    std::unique_ptr<VideoWriter> writer;

    explicit Video(fs::path file) : target(std::move(file)), partial(target.parent_path()) {}
  };

  struct InputFiles {
    std::string stem;
    bool has_own_stem = true;
    std::unique_ptr<Video> video;
  };

  void save(Delivery& delivery, const Encoded& encoded);
  InputFiles& files_of(const Result& result);
  void start_sequence();
  void add_tracks(const std::string& stem, const Result& result);
  void add_to_video(InputFiles& files, const Result& result, const std::string& jpeg) const;
  /// Completes the videos that are being written, and gives them their names. Throws for the first that fails.
  void finish_videos();
  static void finish_video(InputFiles& files);

  RunFolder folder_;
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
    if (options_.drawn) add_to_video(files, result, encoded.drawn);
    if (options_.frames) folder_.write(folder_.frame(stem, *number), encoded.drawn);
  } else if (options_.drawn) {
    folder_.write(folder_.picture(stem, number), encoded.drawn);
  }

  for (const auto& [layer, png] : encoded.features) folder_.write(folder_.features(stem, number, layer), png);
  if (!encoded.label_picture.empty()) {
    folder_.write(folder_.labels(stem, number).replace_extension(".png"), encoded.label_picture);
    ++label_files_;
  } else if (!encoded.labels.empty()) {
    folder_.write(folder_.labels(stem, number), encoded.labels);
    ++label_files_;
  } else if (options_.labels) {
    folder_.remove(folder_.labels(stem, number));  // An earlier run's would pass for this one's.
  }
  for (const auto& [label, jpeg] : encoded.crops)
    folder_.write(folder_.new_crop(delivery.names[label], stem, number), jpeg);
}

FolderSink::InputFiles& FolderSink::files_of(const Result& result) {
  if (const auto found = by_input_.find(result.input); found != by_input_.end()) return found->second;
  const bool is_stream = result.frame && result.frame->arrival;
  if (!is_stream) finish_videos();
  if (!is_stream && result.frame)
    std::erase_if(track_files_, [&](const auto& open) { return !sequence_ || open.first != sequence_->file; });
  const std::string wanted = is_stream ? stem_of_stream(result.path) : stem_of_file(result.path);
  std::string stem = folder_.claim_stem(wanted, result.path, result.frame.has_value());
  const bool has_own_stem = stem == wanted;
  return by_input_[result.input] = {std::move(stem), has_own_stem};
}

void FolderSink::start_sequence() {
  sequence_ = earlier_ != nullptr && continues_tracks_ ? earlier_->sequence() : EarlierCalls::Sequence();
  if (sequence_->file.parent_path() == folder_.path()) return;
  int number = 1;
  while (earlier_ != nullptr && !earlier_->is_first_to_write(folder_.tracks_of_pictures(number))) ++number;
  sequence_ = {folder_.tracks_of_pictures(number)};
}

// Pictures are the frames of one sequence.
void FolderSink::add_tracks(const std::string& stem, const Result& result) {
  if (!result.frame && !sequence_) start_sequence();
  const fs::path path = result.frame ? folder_.tracks(stem) : sequence_->file;
  const bool keeps_lines = !result.frame && sequence_->frames > 0;
  if (!track_files_.contains(path)) track_files_.emplace(path, folder_.open_lines(path, keeps_lines));
  const std::int64_t frame =
      result.frame ? result.frame->number : sequence_->frames + static_cast<std::int64_t>(result.input) + 1;
  concerning(path.string(), ErrorKind::output, [&] { track_files_.at(path).append_whole(mot_rows(result, frame)); });
  if (!result.frame && earlier_ != nullptr) earlier_->set_sequence({path, frame});
}

void FolderSink::add_to_video(InputFiles& files, const Result& result, const std::string& jpeg) const {
  const fs::path target = folder_.video(files.stem);
  concerning(target.string(), ErrorKind::output, [&] {
    if (!files.video) {
      auto video = std::make_unique<Video>(target);
      video->writer = video_module().create(video->partial.path(), result.size(), result.frame.value().rate);
      files.video = std::move(video);
    }
    files.video->writer->write(jpeg);
  });
}

void FolderSink::finish_videos() {
  std::exception_ptr failure;
  for (auto& [input, files] : std::exchange(by_input_, {})) {
    try {
      finish_video(files);
    } catch (const Error&) {
      if (!failure) failure = std::current_exception();
    }
  }
  if (failure) std::rethrow_exception(failure);
}

void FolderSink::finish_video(InputFiles& files) {
  const std::unique_ptr<Video> video = std::move(files.video);
  if (!video) return;
  concerning(video->target.string(), ErrorKind::output, [&] {
    try {
      video->writer->finish();
    } catch (const Error& error) {
      // On a full disk, hours of frames are worth keeping. They play without an index, under a name that says so.
      const fs::path kept = video->target.string() + ".incomplete";
      video->partial.rename(kept);
      fail(error.kind(), "{}; the frames so far are in {}", error.what(), kept.filename().string());
    }
    video->partial.rename(video->target);
  });
}

}  // namespace

std::unique_ptr<Sink> folder_sink(RunFolder folder, const SaveOptions& options, const RunFacts& run, Console& console) {
  return std::make_unique<FolderSink>(std::move(folder), options, run, console);
}

}  // namespace tercel
