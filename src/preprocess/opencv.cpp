#include <opencv2/imgproc.hpp>

#include "geometry/opencv_view.h"
#include "preprocess/resampler.h"

namespace tercel {

Image resized_by_opencv(const Image& image, Size size, Interpolation interpolation) {
  int filter = cv::INTER_CUBIC;
  if (interpolation == Interpolation::nearest) filter = cv::INTER_NEAREST;
  if (interpolation == Interpolation::area) filter = cv::INTER_AREA;
  Image resized = like(image, size);
  cv::resize(read_only_mat(image), as_mat(resized), {size.width, size.height}, 0, 0, filter);
  return resized;
}

}  // namespace tercel
