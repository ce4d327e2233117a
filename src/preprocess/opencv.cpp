#include <opencv2/imgproc.hpp>

#include "geometry/opencv_view.h"
#include "preprocess/resampler.h"

namespace tercel {

Image resized_by_opencv(const Image& image, Size size, Interpolation interpolation) {
  Image resized = like(image, size);
  if (interpolation != Interpolation::bicubic) {
    const int filter = interpolation == Interpolation::area ? cv::INTER_AREA : cv::INTER_NEAREST;
    cv::resize(read_only_mat(image), as_mat(resized), {size.width, size.height}, 0, 0, filter);
    return resized;
  }
  // Python's OpenCV has exact bicubic weights. A build without IPP rounds them for bytes, but not for wider values.
  cv::Mat wide;
  read_only_mat(image).convertTo(wide, CV_16U);
  cv::resize(wide, wide, {size.width, size.height}, 0, 0, cv::INTER_CUBIC);
  wide.convertTo(as_mat(resized), CV_8U);
  return resized;
}

}  // namespace tercel
