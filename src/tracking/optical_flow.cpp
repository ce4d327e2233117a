// The camera's motion from corners that Lucas and Kanade's method follows, on the grey frame at half size.

#include <algorithm>
#include <complex>
#include <opencv2/imgproc.hpp>
#include <opencv2/video/tracking.hpp>
#include <span>
#include <vector>

#include "base/pixels.h"
#include "geometry/opencv_view.h"
#include "tracking/camera_motion.h"

namespace tercel::tracking {
namespace {

using Complex = std::complex<double>;

struct Move {
  Complex from;
  Complex to;
};

/// to = factor * from + shift.
struct Similarity {
  Complex factor = 1;
  Complex shift;

  bool explains(const Move& move) const {
    constexpr double kTolerance = 3;  // Pixels.
    return std::norm(factor * move.from + shift - move.to) <= kTolerance * kTolerance;
  }
};

Similarity least_squares(std::span<const Move> moves) {
  const auto count = static_cast<double>(moves.size());
  Move mean;
  for (const auto& [from, to] : moves) mean = {mean.from + from / count, mean.to + to / count};
  Complex product;
  double spread = 0;
  for (const auto& [from, to] : moves) {
    product += (to - mean.to) * std::conj(from - mean.from);
    spread += std::norm(from - mean.from);
  }
  const Complex factor = spread > 0 ? product / spread : 1;
  return {factor, mean.to - factor * mean.from};
}

/// RANSAC, with a fixed seed so that a video always gives the same tracks.
Similarity fit_to_most(std::vector<Move> moves) {
  constexpr int kMostTrials = 2000;
  constexpr double kRisk = 0.01;  // That no trial took two points of the background.
  const auto count = static_cast<int>(moves.size());
  cv::RNG random;
  Similarity best;
  std::ptrdiff_t most = 0;
  for (int trial = 0; trial < kMostTrials && std::pow(1 - std::pow(1.0 * most / count, 2), trial) > kRisk; ++trial) {
    const Similarity guess = least_squares(std::array{moves[random(count)], moves[random(count)]});
    const std::ptrdiff_t explained =
        std::ranges::count_if(moves, [&](const Move& move) { return guess.explains(move); });
    if (explained > most) std::tie(best, most) = std::pair(guess, explained);
  }
  std::erase_if(moves, [&](const Move& move) { return !best.explains(move); });
  return least_squares(moves);
}

class OpticalFlow final : public CameraMotion {
 public:
  Transform follow(const Image& frame) override {
    const Image gray = to_gray(frame.format() == PixelFormat::bands ? band_of(frame, 0) : frame, Luma::rounded);
    cv::Mat half;
    cv::resize(read_only_mat(gray), half, {std::max(gray.width() / 2, 1), std::max(gray.height() / 2, 1)});
    std::vector<cv::Mat> pyramid;
    cv::buildOpticalFlowPyramid(half, pyramid, {kWindow, kWindow}, kLevels);

    const std::vector<Move> moves = moves_to(pyramid);
    const auto [factor, shift] = moves.size() < kFewestPoints ? Similarity() : fit_to_most(moves);
    cv::goodFeaturesToTrack(half, corners_, kMostCorners, kLeastQuality, 0);
    pyramid_ = std::move(pyramid);
    return {factor.real(), -factor.imag(), 2 * shift.real(), factor.imag(), factor.real(), 2 * shift.imag()};
  }

 private:
  static constexpr int kWindow = 21;
  static constexpr int kLevels = 3;
  static constexpr int kMostCorners = 400;
  static constexpr double kLeastQuality = 0.01;
  static constexpr std::size_t kFewestPoints = 5;

  std::vector<Move> moves_to(const std::vector<cv::Mat>& pyramid) const {
    if (corners_.empty() || pyramid_.front().size() != pyramid.front().size()) return {};
    std::vector<cv::Point2f> arrivals;
    std::vector<std::uint8_t> found;
    cv::calcOpticalFlowPyrLK(pyramid_, pyramid, corners_, arrivals, found, cv::noArray(), {kWindow, kWindow}, kLevels);
    std::vector<Move> moves;
    for (std::size_t i = 0; i < found.size(); ++i) {
      if (found[i] != 0) moves.push_back({{corners_[i].x, corners_[i].y}, {arrivals[i].x, arrivals[i].y}});
    }
    return moves;
  }

  std::vector<cv::Mat> pyramid_;  // Of the frame before, like the corners.
  std::vector<cv::Point2f> corners_;
};

class OpenCvMotion final : public MotionModule {
 public:
  std::string version() const override { return "OpenCV " CV_VERSION; }
  std::unique_ptr<CameraMotion> create() const override { return std::make_unique<OpticalFlow>(); }
};

}  // namespace
}  // namespace tercel::tracking

TERCEL_MODULE(tercel::tracking::OpenCvMotion)
