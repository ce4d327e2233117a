#pragma once

#include <opencv2/core/mat.hpp>

#include "tercel/image.h"

namespace tercel {

/// The pixels of a picture that owns them, as an OpenCV matrix. Nothing is copied.
inline cv::Mat as_mat(Image& image) {
  return {image.height(), image.width(), CV_8UC(image.channels()), image.mutable_row(0),
          static_cast<std::size_t>(image.row_stride())};
}

}  // namespace tercel
