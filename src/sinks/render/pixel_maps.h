#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <utility>

#include "tercel/result.h"

// What is shown and saved of results that have a value for each pixel.

namespace tercel {

/// The part of the picture that each label has, for those that have any.
std::map<int, double> label_shares(const PixelMap<std::uint16_t>& semantic);

/// The five largest of those, largest first.
std::vector<std::pair<int, double>> largest_shares(const PixelMap<std::uint16_t>& semantic);

/// The least and the greatest of its finite values; zeros if it has none.
std::pair<float, float> value_range(const PixelMap<float>& map);

/// Labels as Ultralytics holds them: with 255 for none, but 1 and 0 for a model with one class, and with kNoLabel past
/// `kMostByteLabels` classes.
std::vector<std::uint16_t> stored_labels(const PixelMap<std::uint16_t>& semantic, std::size_t classes);
std::uint16_t label_stored_as(std::int32_t stored, std::size_t classes);
inline constexpr std::size_t kMostByteLabels = 255;

/// A PNG as Ultralytics' datasets hold them: stored labels, or depth in 16-bit millimetres. Empty for another task.
std::string label_picture(const Result& result, std::size_t classes);

/// BGR, from blue for the least value to red for the greatest; the other way round if `reversed`.
Image false_colors(const PixelMap<float>& map, bool reversed = false);

/// The channels side by side, each in its own range.
Image draw_feature_map(const FeatureMap& map);

}  // namespace tercel
