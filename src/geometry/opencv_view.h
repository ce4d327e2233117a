#pragma once

#include <opencv2/core/mat.hpp>

#include "tercel/image.h"

namespace tercel {

/// The pixels of a picture that owns them, as an OpenCV matrix. Nothing is copied.
inline cv::Mat as_mat(Image& image) {
  return {image.height(), image.width(), CV_8UC(image.channels()), image.mutable_row(0),
          static_cast<std::size_t>(image.row_stride())};
}

/// Those of any picture, for OpenCV to read.
inline cv::Mat read_only_mat(const Image& image) {
  const bool is_upside_down = image.row_stride() < 0;  // Which a matrix cannot be.
  if (is_upside_down) return read_only_mat(image.clone()).clone();
  return {image.height(), image.width(), CV_8UC(image.channels()),
          const_cast<std::uint8_t*>(image.row(0)),  // NOLINT(cppcoreguidelines-pro-type-const-cast)
          static_cast<std::size_t>(image.row_stride())};
}

/// A new picture with the same channels.
inline Image like(const Image& image, Size size) {
  return image.format() == PixelFormat::bands ? Image::with_bands(size, image.channels()) : Image(size, image.format());
}

}  // namespace tercel
