#pragma once

#include <array>
#include <string>
#include <vector>

#include <span>
#include "base/error.h"
#include "spec/model_info.h"
#include "values/value.h"

namespace tercel {

/// Calls `reader` if the key has a value, and names the key in what it throws.
template <class Reader>
void read_key(const Value& map, std::string_view key, Reader reader) {
  const Value* value = map.find(key);
  if (value == nullptr || (value->kind() == Value::Kind::scalar && value->text() == "None")) return;
  concerning(key, ErrorKind::argument, [&] { reader(*value); });
}

/// Reads Ultralytics' keys from a map, in any spelling. A list or map may also be a scalar that holds its Python
/// literal, as in an ONNX file. Keys that Tercel does not need are not looked at.
Metadata read_metadata(const Value& map);

/// From the text of such a map, which a model holds.
Metadata parse_metadata(std::string_view text, Value (*parse)(std::string_view));

/// Where the formats that are folders have it.
inline constexpr std::string_view kMetadataFile = "metadata.yaml";
/// Empty for no file.
Metadata read_metadata_file(const std::optional<fs::path>& yaml);

/// Reads the map of Tercel's own key `preprocess`, which has these fields. Those that it leaves out stay as they are.
void read_preprocess(const Value& map, Metadata& metadata);
std::vector<std::string> preprocess_fields();

/// The spellings of Tercel's own key, `preprocess`, in the order of their enumerations.
inline constexpr auto kFitNames = std::to_array<std::string_view>(
    {"letterbox", "rect", "stretch", "center_crop", "square_crop", "top_left", "shorter_side", "inside", "original",
     "at_most", "at_least", "line", "short_line"});
inline constexpr auto kInterpolationNames =
    std::to_array<std::string_view>({"nearest", "bilinear", "bilinear_antialiased", "bicubic", "area"});
inline constexpr auto kFilterNames =
    std::to_array<std::string_view>({"nearest", "box", "bilinear", "hamming", "bicubic", "lanczos"});
inline constexpr auto kLibraryNames = std::to_array<std::string_view>(
    {"ultralytics", "transformers", "paddle", "paddle_with_pillow", "timm", "rfdetr", "yolov5", "yolox"});

inline constexpr Arithmetic kTransformersArithmetic{.crops_round_down = true, .has_16_bit_weights = true};
inline constexpr Arithmetic kPaddleArithmetic{.crops_round_down = true,
                                              .sizes_round_to_nearest = true,
                                              .antialiases_bicubic = false,
                                              .scales_labels_in_double = true};
inline constexpr Arithmetic kPaddlePillowArithmetic{
    .crops_round_down = true, .sizes_round_to_nearest = true, .scales_labels_in_double = true};
inline constexpr Arithmetic kTimmArithmetic{.size_before_crop_rounds_down = true};
inline constexpr Arithmetic kRfDetrArithmetic{.resizes_floats = true};
inline constexpr Arithmetic kYolov5Arithmetic{.box_mapping = BoxMapping::centred};
inline constexpr Arithmetic kYoloxArithmetic{.box_mapping = BoxMapping::top_left};
/// In the order of `kLibraryNames`.
inline constexpr std::array kLibraries{
    Arithmetic(),    kTransformersArithmetic, kPaddleArithmetic, kPaddlePillowArithmetic,
    kTimmArithmetic, kRfDetrArithmetic,       kYolov5Arithmetic, kYoloxArithmetic};

// For values in 0..1.
inline constexpr std::array kImageNetMean{0.485F, 0.456F, 0.406F};
inline constexpr std::array kImageNetDeviation{0.229F, 0.224F, 0.225F};
inline constexpr Levels kImageNetLevels{{0.485F * 255, 0.456F * 255, 0.406F * 255},
                                        {0.229F * 255, 0.224F * 255, 0.225F * 255}};

/// From a mean and a deviation for values in 0..1, each one number or three.
Levels levels_of(std::span<const float> mean, std::span<const float> deviation);

inline bool resizes_as_paddle(const Metadata& metadata) {
  return metadata.resampling.arithmetic == kPaddleArithmetic ||
         metadata.resampling.arithmetic == kPaddlePillowArithmetic;
}

/// The lines of a dictionary or a list of labels, less the empty ones at its end. Blanks after a line's text are
/// dropped; a line of blanks alone is kept, since a space can be a symbol.
std::vector<std::string> lines_of(std::string_view text);
std::vector<std::string> read_lines(const fs::path& file, ErrorKind kind);

KeypointShape read_keypoint_shape(const Value& value);

/// The class names in a dataset's YAML, from `names` or else from `nc`.
std::vector<std::string> read_dataset_names(const Value& dataset);
std::vector<std::string> read_dataset_names(const fs::path& yaml);

}  // namespace tercel
