#pragma once

#include <stop_token>

#include <span>
#include "base/file.h"
#include "spec/recipe.h"
#include "tercel/source.h"

namespace tercel {

/// The files to calibrate on, and others on which to judge the result.
struct PictureFiles {
  /// `location` is a dataset, whose training pictures are taken if it has them, or any source but a stream. Throws an
  /// Error that names it.
  explicit PictureFiles(const fs::path& location);

  std::vector<fs::path> used;    ///< Spread over all that there are, if those are many. Some may be videos.
  std::vector<fs::path> others;  ///< A dataset's further ones.
  std::shared_ptr<TemporaryFolder> unpacked;

  /// It changes if they do.
  std::string stamps() const;
  /// How many of these pictures are among the used ones, or are copies of them.
  std::size_t count_used(std::span<const fs::path> pictures) const;
};

/// The pictures among the files, and frames from all over the videos. There are about `most` at the most.
std::vector<Input> stills_of(std::span<const fs::path> files, std::size_t most, const std::stop_token& stop);

inline constexpr std::size_t kMostCalibrated = 300;  ///< Pictures. More do not move the grids.

struct Example {
  Tensor input;
  ImageInfo geometry;
};

/// A still as a network's input, in each place of a batch. Throws an Error that names it.
Example example_of(const Input& still, const Recipe& recipe, int batch);

}  // namespace tercel
