#pragma once

#include <future>

#include "sinks/run_folder.h"
#include "tercel/video_writer.h"

namespace tercel {

/// The drawn frames of one input: one file, or with `split_every` a numbered one for each stretch.
class SavedVideo {
 public:
  /// It borrows the folder and the options.
  SavedVideo(RunFolder& folder, std::string stem, const SaveOptions& options)
      : folder_(folder), stem_(std::move(stem)), options_(options) {}

  void write(const Result& result, const Image& drawn);
  void close();

 private:
  void start_file(const Result& result);

  RunFolder& folder_;
  const std::string stem_;
  const SaveOptions& options_;
  std::shared_ptr<const fs::path> source_;  // A download lasts as long as this does, and the writers need its sound.
  std::optional<VideoWriter> writer_;
  int files_ = 0;
  double origin_ = 0;          // The first frame's time.
  double stretch_ = 0;         // The number of the one that is being written, from 0.
  std::future<void> closing_;  // Of the file before, so that a stream loses no frames meanwhile.
};

}  // namespace tercel
