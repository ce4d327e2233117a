#pragma once

#include <cstddef>
#include <cstdint>

/// The most that a file may ask for. Each is checked before memory is set aside for it.
namespace tercel::limits {

inline constexpr std::int64_t kPixels = std::int64_t{1} << 28;  // 268 megapixels.
inline constexpr std::size_t kPictureBytes = std::size_t{1} << 31;
inline constexpr std::size_t kTextBytes = std::size_t{1} << 30;
inline constexpr std::size_t kMetadataBytes = std::size_t{1} << 26;  // Unpacked from a model.
inline constexpr std::size_t kDownloadBytes = std::size_t{1} << 33;
inline constexpr std::size_t kTensorBytes = std::size_t{1} << 33;
inline constexpr std::size_t kHeldBytes = std::size_t{1}
                                          << 29;  // Of a model that is copied, so that it can be sped up.
inline constexpr std::size_t kCacheBytes = std::size_t{1} << 31;  // Of all compiled models together.
inline constexpr int kNesting = 64;                               // Of lists and maps in metadata, and of subgraphs.
inline constexpr std::size_t kValues = 1'000'000;                 // In one JSON or YAML file, with aliases written out.
inline constexpr std::size_t kNodeVisits = 1'000'000;  // By shape inference, as it expands functions and loops.
inline constexpr std::size_t kPickleObjects = 2'000'000;
inline constexpr std::size_t kPickleBytes = std::size_t{1} << 28;
// A checkpoint's tensors may take this many times the size of its file, and the spare bytes besides.
inline constexpr std::size_t kWeightGrowth = 16;
inline constexpr std::size_t kSpareWeightBytes = std::size_t{1} << 28;
inline constexpr std::size_t kDatasetGrowth = 100;  // As a zip archive is unpacked.
inline constexpr int kReplyBytes = 1 << 30;         ///< From an inference server.
inline constexpr std::size_t kImportedNodes = 100'000;
inline constexpr std::size_t kModuleEntries = 1000;  // Attributes, children or tensors of one pickled module.
inline constexpr int kBands = 512;                   // Of a multispectral picture.
inline constexpr int kClasses = 1'000'000;
inline constexpr int kInputSide = 1 << 14;  // Of a model's input, in pixels.
inline constexpr float kUnclipRatio = 100;
inline constexpr int kBatch = 1 << 12;
inline constexpr std::size_t kTiles = 20'000;     // Of one picture.
inline constexpr std::size_t kStreams = 1 << 10;  // That are read at once, each by a thread.
inline constexpr int kThreads = 1 << 10;
inline constexpr int kJpegScans = 1000;  // Each scan of a progressive JPEG is a pass over the whole picture.

}  // namespace tercel::limits
