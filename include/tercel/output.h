#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "tercel/api.h"
#include "tercel/result.h"
#include "tercel/zones.h"

// What the command line makes of a result. Each function is safe from any thread, and throws Error.

namespace tercel {

// NOLINTBEGIN(readability-redundant-member-init)

struct DrawOptions {
  /// In pixels; it also sets the size of the text. By default it suits the picture.
  std::optional<int> line_width{};
  bool boxes = true;  ///< Without them there are no labels either.
  bool labels = true;
  bool confidences = true;
  bool masks = true;
  bool probabilities = true;
  bool limbs = true;         ///< Between a person's keypoints.
  bool by_instance = false;  ///< Each track or detection has a colour of its own, and not that of its class.
  std::optional<int> keypoint_radius{};  ///< In pixels, as is the next.
  std::optional<int> font_size{};
  std::string font{};                   ///< A family to try before the usual one.
  std::optional<std::uint32_t> ink{};   ///< Of labels, as 0xRRGGBB. By default it suits their background.
  std::vector<std::uint32_t> colors{};  ///< By label, in place of the usual ones.
};

// NOLINTEND(readability-redundant-member-init)

/// A BGR copy of `result.image`, which `keep_image` gives, with the result drawn on it. `names` are the model's.
TERCEL_API Image draw(const Result& result, std::span<const std::string> names, const DrawOptions& options = {});

/// A BGR copy of the picture, with the zones and what a ZoneCounter has counted in them. Without `labels` it leaves
/// out the counts.
TERCEL_API Image draw_zones(const Image& picture, std::span<const Zone> zones, std::span<const ZoneCount> counts,
                            const DrawOptions& options = {});

/// As .jpg or .png, whole or not at all. It makes the folders that it needs. `quality` is a JPEG's, from 1 to 100.
TERCEL_API void save_picture(const Image& picture, const std::filesystem::path& file, int quality = 95);

/// The result's line of `jsonl=`, without the newline.
TERCEL_API std::string to_json(const Result& result, std::span<const std::string> names);

}  // namespace tercel
