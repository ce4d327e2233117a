#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <string_view>

namespace tercel {

/// A bound that an environment variable can move. The variable is read once, when the bound is first needed.
class Limit {
 public:
  /// `highest` is what the code's arithmetic and the stack can bear.
  constexpr Limit(const char* variable, const char* unit, std::size_t usual, std::size_t highest) noexcept
      : variable_(variable), unit_(unit), usual_(usual), highest_(highest) {}

  /// Throws if the variable is not a number in range.
  std::size_t value() const;

  /// From now on it is at most this, unless the variable is set.
  void lower_usual_to(std::size_t most) const;

  /// Refuses an `amount` that is more than the limit.
  void check(std::size_t amount, std::string_view subject) const {
    if (amount > value()) refuse(subject);
  }
  /// "SUBJECT passes the limit of 64 levels of nesting, which TERCEL_MAX_NESTING sets".
  [[noreturn]] void refuse(std::string_view subject) const;

 private:
  const char* variable_;
  const char* unit_;
  std::size_t usual_;
  std::size_t highest_;
  mutable std::atomic<std::size_t> value_ = 0;  // 0 until it is read.
};

/// The most that a file may ask for. Each is checked before memory is set aside for it.
namespace limits {

inline constexpr std::size_t kMebi = std::size_t{1} << 20;
inline constexpr std::size_t kGibi = kMebi << 10;
inline constexpr std::size_t kTebi = kGibi << 10;

inline const Limit kPixels{"TERCEL_MAX_PIXELS", "pixels", 256 * kMebi, kGibi};
inline const Limit kPictureBytes{"TERCEL_MAX_PICTURE_BYTES", "bytes", 2 * kGibi, kTebi};
inline const Limit kTextBytes{"TERCEL_MAX_TEXT_BYTES", "bytes", kGibi, kTebi};
/// Of a pickle or of metadata, out of a model's archive.
inline const Limit kUnpackedBytes{"TERCEL_MAX_UNPACKED_BYTES", "bytes", 256 * kMebi, kTebi};
/// Of a download, and of weights that are read whole.
inline const Limit kFileBytes{"TERCEL_MAX_FILE_BYTES", "bytes", 8 * kGibi, kTebi};
inline const Limit kTensorBytes{"TERCEL_MAX_TENSOR_BYTES", "bytes", 8 * kGibi, kTebi};
/// From an inference server. gRPC counts them in an int.
inline const Limit kReplyBytes{"TERCEL_MAX_REPLY_BYTES", "bytes", kGibi, 2 * kGibi - 1};
/// Of all compiled models together.
inline const Limit kCacheBytes{"TERCEL_MAX_CACHE_BYTES", "bytes", 2 * kGibi, kTebi};
/// Of lists and maps, modules, subgraphs and functions.
inline const Limit kNesting{"TERCEL_MAX_NESTING", "levels of nesting", 64, 256};
inline const Limit kNodes{"TERCEL_MAX_NODES", "nodes", 250'000, 100'000'000};
/// In one JSON file, YAML file or pickle, with aliases written out.
inline const Limit kValues{"TERCEL_MAX_VALUES", "values", 2'000'000, 1'000'000'000};
/// Of all loops together, in one run of a graph on Tercel's own back end.
inline const Limit kLoopIterations{"TERCEL_MAX_LOOP_ITERATIONS", "iterations", 2'000'000, kTebi};
/// That a download waits to connect, or for its next byte.
inline const Limit kStallSeconds{"TERCEL_MAX_STALL_SECONDS", "seconds", 30, 86'400};
/// Of one picture.
inline const Limit kTiles{"TERCEL_MAX_TILES", "tiles", 20'000, 1'000'000};
/// Of all masks of one picture, each counted by its box.
inline const Limit kMaskPixels{"TERCEL_MAX_MASK_PIXELS", "pixels", 16 * kGibi, kTebi};

// A checkpoint's tensors may take this many times the size of its file, and the spare bytes besides.
inline constexpr std::size_t kWeightGrowth = 16;
inline constexpr std::size_t kSpareWeightBytes = 256 * kMebi;
inline constexpr std::size_t kDatasetGrowth = 100;      // As a zip archive is unpacked.
inline constexpr std::size_t kHeldBytes = 512 * kMebi;  // Of a model that is copied, so that it can be sped up.
inline constexpr std::size_t kModuleEntries = 1000;     // Attributes, children or tensors of one pickled module.
inline constexpr int kBands = 512;                      // Of a multispectral picture.
inline constexpr int kClasses = 1'000'000;
inline constexpr int kInputSide = 1 << 14;  // Of a model's input, in pixels.
inline constexpr float kUnclipRatio = 100;
inline constexpr int kBatch = 1 << 12;
inline constexpr std::size_t kStreams = 1 << 10;  // That are read at once, each by a thread.
inline constexpr std::size_t kZones = 1000;
inline constexpr std::size_t kZonePoints = 1000;  // Of one zone.
inline constexpr double kZoneReach = 1e6;         // Of a coordinate, in pixels.
inline constexpr int kThreads = 1 << 10;
inline constexpr int kJpegScans = 1000;  // Each scan of a progressive JPEG is a pass over the whole picture.

}  // namespace limits
}  // namespace tercel
