#include "sinks/saved_video.h"

#include <cmath>

#include "base/log.h"

namespace tercel {

void SavedVideo::start_file(const Result& result) {
  if (closing_.valid()) closing_.get();
  if (writer_) {
    closing_ =
        std::async(std::launch::async, [writer = *std::move(writer_), handler = WarningScope::current()]() mutable {
          const WarningScope scope(handler);
          writer.close();
        });
    writer_.reset();
  }
  source_ = result.frame.value().file;
  VideoOptions video = VideoOptions::like(result.frame.value());
  video.quality = options_.quality;
  if (!FileIdentity::of(video.sound)) video.sound.clear();
  const std::string stem =
      options_.split_every ? folder_.claim_stem(fmt::format("{}_{:04}", stem_, ++files_), result.path, true) : stem_;
  writer_.emplace(folder_.video(stem), std::move(video));
}

void SavedVideo::write(const Result& result, const Image& drawn) {
  constexpr double kRounding = 1e-3;  // Seconds.
  const double time = result.frame.value().own_time();
  if (!writer_) origin_ = time;
  const double stretch = options_.split_every ? std::floor((time - origin_ + kRounding) / *options_.split_every) : 0;
  if (std::exchange(stretch_, stretch) != stretch || !writer_) start_file(result);
  writer_.value().write(drawn, time);
}

void SavedVideo::close() {
  if (writer_) writer_->close();
  if (closing_.valid()) closing_.get();
}

}  // namespace tercel
