#include "publish/saver.h"

#include <utility>

#include "base/error.h"
#include "base/pixels.h"
#include "media/frame.h"
#include "media/picture.h"
#include "output/crop.h"
#include "output/pixel_maps.h"

namespace tercel {

Rendered render(Result result, Names names, const SaveSettings& settings) {
  Rendered rendered{.names = names};
  try {
    if (result.image.format() == PixelFormat::bands) result.image = copy_as_bgr(result.image);
    for (const FeatureMap& map : std::exchange(result.feature_maps, {})) {
      rendered.features.push_back({fmt::format("stage{}_{}", map.layer, map.type), encode_png(draw_feature_map(map))});
    }
    if (settings.labels) rendered.label_picture = label_picture(result, names.size());
    const bool saves_drawing = settings.drawn || (settings.frames && result.frame);
    if (!result.error && (saves_drawing || settings.shown)) {
      const Image drawing = draw(result, names, settings.drawing);
      if (saves_drawing) rendered.drawn = encode_jpeg(drawing);
      if (settings.shown) rendered.shown = drawing;
    }
    if (settings.labels) rendered.labels = label_file(result, names, settings.label_confidences);
    for (const Detection& detection : result.detections) {
      const Image part = settings.crops ? crop(result.image, detection) : Image();
      if (!part.empty()) rendered.crops.push_back({detection.label, encode_jpeg(part, {.full_chroma = true})});
    }
  } catch (const std::exception&) {
    result.error = current_error(fmt::format("{}: its results cannot be saved", result.path), ErrorKind::output);
  }
  result.image = {};
  rendered.result = std::move(result);
  return rendered;
}

std::string Saver::save(const Rendered& rendered) {
  const Result& result = rendered.result;
  if (result.error) return {};
  Outputs& outputs = outputs_of(result);
  const std::string& stem = outputs.stem;
  if (settings_.mot) add_tracks(stem, result);

  const std::optional<std::int64_t> number = result.frame ? std::optional(result.frame->number) : std::nullopt;
  if (result.frame && !is_page(*result.frame)) {
    if (settings_.drawn) add_to_video(outputs, rendered, result.frame->rate);
    if (settings_.frames) folder_.write(folder_.frame(stem, *number), rendered.drawn);
  } else if (settings_.drawn) {
    folder_.write(folder_.picture(stem, number), rendered.drawn);
  }

  for (const auto& [layer, png] : rendered.features) folder_.write(folder_.features(stem, number, layer), png);
  if (!rendered.label_picture.empty()) {
    folder_.write(folder_.labels(stem, number).replace_extension(".png"), rendered.label_picture);
    ++label_files_;
  } else if (!rendered.labels.empty()) {
    folder_.write(folder_.labels(stem, number), rendered.labels);
    ++label_files_;
  } else if (settings_.labels) {
    folder_.remove(folder_.labels(stem, number));  // An earlier run's would pass for this one's.
  }
  for (const auto& [label, jpeg] : rendered.crops)
    folder_.write(folder_.new_crop(rendered.names[label], stem, number), jpeg);
  return outputs.has_own_stem ? "" : stem;
}

Saver::Outputs& Saver::outputs_of(const Result& result) {
  if (const auto found = outputs_.find(result.input); found != outputs_.end()) return found->second;
  const bool is_stream = result.frame && result.frame->arrival;
  if (!is_stream) finish_videos();
  if (!is_stream && result.frame)
    std::erase_if(track_files_, [&](const auto& open) { return !sequence_ || open.first != sequence_->file; });
  const std::string wanted = is_stream ? stem_of_stream(result.path) : stem_of_file(result.path);
  std::string stem = folder_.claim_stem(wanted, result.path, result.frame.has_value());
  const bool has_own_stem = stem == wanted;
  return outputs_[result.input] = {std::move(stem), has_own_stem};
}

void Saver::start_sequence() {
  sequence_ = earlier_ != nullptr && continues_tracks_ ? earlier_->sequence() : EarlierCalls::Sequence();
  if (sequence_->file.parent_path() == folder_.path()) return;
  int number = 1;
  while (earlier_ != nullptr && !earlier_->is_first_to_write(folder_.tracks_of_pictures(number))) ++number;
  sequence_ = {folder_.tracks_of_pictures(number)};
}

// Pictures are the frames of one sequence.
void Saver::add_tracks(const std::string& stem, const Result& result) {
  if (!result.frame && !sequence_) start_sequence();
  const fs::path path = result.frame ? folder_.tracks(stem) : sequence_->file;
  const bool keeps_lines = !result.frame && sequence_->frames > 0;
  if (!track_files_.contains(path)) track_files_.emplace(path, folder_.open_lines(path, keeps_lines));
  const std::int64_t frame =
      result.frame ? result.frame->number : sequence_->frames + static_cast<std::int64_t>(result.input) + 1;
  concerning(path.string(), ErrorKind::output, [&] { track_files_.at(path).append_whole(mot_rows(result, frame)); });
  if (!result.frame && earlier_ != nullptr) earlier_->set_sequence({path, frame});
}

void Saver::add_to_video(Outputs& outputs, const Rendered& rendered, FrameRate rate) const {
  const fs::path target = folder_.video(outputs.stem);
  concerning(target.string(), ErrorKind::output, [&] {
    if (!outputs.video) {
      auto video = std::make_unique<Video>(target);
      video->writer = video_module().create(video->partial.path(), rendered.result.size(), rate);
      outputs.video = std::move(video);
    }
    outputs.video->writer->write(rendered.drawn);
  });
}

void Saver::finish_videos() {
  std::exception_ptr failure;
  for (auto& [input, outputs] : std::exchange(outputs_, {})) {
    try {
      finish_video(outputs);
    } catch (const Error&) {
      if (!failure) failure = std::current_exception();
    }
  }
  if (failure) std::rethrow_exception(failure);
}

void Saver::finish_video(Outputs& outputs) {
  const std::unique_ptr<Video> video = std::move(outputs.video);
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

}  // namespace tercel
