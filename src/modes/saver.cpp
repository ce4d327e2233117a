#include "modes/saver.h"

#include <utility>

#include "base/error.h"
#include "base/pixels.h"
#include "media/picture.h"
#include "output/crop.h"
#include "output/pixel_maps.h"

namespace tercel {

Rendered render(Result result, Names names, const SaveSettings& settings) {
  Rendered rendered;
  try {
    if (result.image.format() == PixelFormat::bands) result.image = copy_as_bgr(result.image);
    for (const FeatureMap& map : std::exchange(result.feature_maps, {})) {
      rendered.features.push_back({fmt::format("stage{}_{}", map.layer, map.type), encode_png(draw_feature_map(map))});
    }
    if (settings.labels) rendered.label_picture = label_picture(result, names.size());
    if (!result.error && (settings.drawn || (settings.frames && result.frame))) {
      rendered.drawn = encode_jpeg(draw(result, names, settings.drawing));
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

void Saver::save(const Rendered& rendered) {
  const Result& result = rendered.result;
  if (result.error) return;
  if (input_ != result.input) {
    finish_video();
    input_ = result.input;
    stem_ = folder_.claim_stem(result.path, result.frame.has_value());
  }

  std::optional<std::int64_t> number;
  if (result.frame) {
    number = result.frame->number;
    if (settings_.drawn) add_to_video(rendered, result.frame->rate);
    if (settings_.frames) folder_.write(folder_.frame(stem_, *number), rendered.drawn);
  } else if (settings_.drawn) {
    folder_.write(folder_.picture(stem_), rendered.drawn);
  }

  for (const auto& [layer, png] : rendered.features) folder_.write(folder_.features(stem_, number, layer), png);
  if (!rendered.label_picture.empty()) {
    folder_.write(folder_.labels(stem_, number).replace_extension(".png"), rendered.label_picture);
    ++label_files_;
  } else if (!rendered.labels.empty()) {
    folder_.write(folder_.labels(stem_, number), rendered.labels);
    ++label_files_;
  } else if (settings_.labels) {
    folder_.remove(folder_.labels(stem_, number));  // An earlier run's would pass for this one's.
  }
  for (const auto& [label, jpeg] : rendered.crops) folder_.write(folder_.new_crop(names_[label], stem_, number), jpeg);
}

void Saver::add_to_video(const Rendered& rendered, FrameRate rate) {
  const fs::path target = folder_.video(stem_);
  concerning(target.string(), ErrorKind::output, [&] {
    if (!video_) {
      auto video = std::make_unique<Video>(target);
      video->writer = video_module().create(video->partial.path(), rendered.result.size(), rate);
      video_ = std::move(video);
    }
    video_->writer->write(rendered.drawn);
  });
}

void Saver::finish_video() {
  const std::unique_ptr<Video> video = std::move(video_);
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
