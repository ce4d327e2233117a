#include "sinks/render/pixel_maps.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <opencv2/imgproc.hpp>

#include "geometry/opencv_view.h"
#include "media/picture.h"
#include "sinks/render/text_forms.h"

namespace tercel {

std::map<int, double> label_shares(const PixelMap<std::uint16_t>& semantic) {
  std::map<int, double> shares;
  if (semantic.empty()) return shares;
  std::vector<std::uint32_t> counts(kNoLabel + 1);
  for (const std::uint16_t label : semantic.values) ++counts[label];
  for (std::uint16_t label = 0; label < kNoLabel; ++label) {
    if (counts[label] > 0) shares[label] = counts[label] / static_cast<double>(semantic.values.size());
  }
  return shares;
}

std::vector<std::pair<int, double>> largest_shares(const PixelMap<std::uint16_t>& semantic) {
  const std::map<int, double> all = label_shares(semantic);
  std::vector<std::pair<int, double>> shares(all.begin(), all.end());
  std::ranges::stable_sort(shares, std::greater(), &std::pair<int, double>::second);
  shares.resize(std::min(shares.size(), kTopClasses));
  return shares;
}

std::pair<float, float> value_range(const PixelMap<float>& map) {
  float least = std::numeric_limits<float>::infinity();
  float greatest = -least;
  for (const float value : map.values) {
    if (!std::isfinite(value)) continue;
    least = std::min(least, value);
    greatest = std::max(greatest, value);
  }
  return least <= greatest ? std::pair(least, greatest) : std::pair(0.0F, 0.0F);
}

std::vector<std::uint16_t> stored_labels(const PixelMap<std::uint16_t>& semantic, std::size_t classes) {
  std::vector<std::uint16_t> values = semantic.values;
  if (classes > kMostByteLabels) return values;
  for (std::uint16_t& label : values)
    label = static_cast<std::uint8_t>(classes == 1 ? label + 1 : label);  // kNoLabel wraps to 0, or is cut to 255.
  return values;
}

std::uint16_t label_stored_as(std::int32_t stored, std::size_t classes) {
  const std::int64_t label = classes == 1 ? stored - std::int64_t{1} : stored;
  return label >= 0 && std::cmp_less(label, std::min<std::size_t>(classes, kNoLabel)) ? label : kNoLabel;
}

std::string label_picture(const Result& result, std::size_t classes) {
  if (result.semantic.empty() && result.depth.empty()) return {};
  std::vector<std::uint16_t> values = stored_labels(result.semantic, classes);
  for (const float metres : result.depth.values) values.push_back(cv::saturate_cast<std::uint16_t>(metres * 1000));
  if (!result.depth.empty() || classes > kMostByteLabels) return encode_png(values, result.size());

  Image labels(result.size(), PixelFormat::gray);
  std::ranges::copy(values, labels.mutable_row(0));
  return encode_png(labels);
}

Image false_colors(const PixelMap<float>& map, bool reversed) {
  auto [least, greatest] = value_range(map);
  if (reversed) std::swap(least, greatest);
  const double scale = least == greatest ? 0 : 255 / (double{greatest} - least);
  cv::Mat levels;
  cv::Mat(map.values).reshape(1, map.size.height).convertTo(levels, CV_8U, scale, -least * scale);
  Image colored(map.size, PixelFormat::bgr);
  cv::applyColorMap(levels, as_mat(colored), cv::COLORMAP_TURBO);
  return colored;
}

Image draw_feature_map(const FeatureMap& map) {
  constexpr int kColumns = 8;
  constexpr int kTileSide = 160;  // Pixels, of the longer one.
  constexpr int kGap = 4;
  const Size size = map.channels.at(0).size;
  const double scale = static_cast<double>(kTileSide) / std::max(size.width, size.height);
  const cv::Size tile(std::max(cvRound(size.width * scale), 1), std::max(cvRound(size.height * scale), 1));
  const auto count = static_cast<int>(map.channels.size());

  Image sheet({std::min(count, kColumns) * (tile.width + kGap) + kGap,
               (count + kColumns - 1) / kColumns * (tile.height + kGap) + kGap},
              PixelFormat::bgr);
  cv::Mat canvas = as_mat(sheet);
  canvas = cv::Scalar::all(255);
  for (int i = 0; i < count; ++i) {
    Image colored = false_colors(map.channels[i]);
    const cv::Point corner(kGap + i % kColumns * (tile.width + kGap), kGap + i / kColumns * (tile.height + kGap));
    cv::resize(as_mat(colored), canvas({corner, tile}), tile, 0, 0, scale < 1 ? cv::INTER_AREA : cv::INTER_NEAREST);
  }
  return sheet;
}

}  // namespace tercel
