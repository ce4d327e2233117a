#pragma once

#include <cstddef>
#include <map>
#include <span>
#include <string>

#include "tercel/result.h"
#include "tercel/zones.h"

// A Result as text, in Ultralytics' forms.

namespace tercel {

using Names = std::span<const std::string>;

/// A classifier's results are cut to this many classes.
inline constexpr std::size_t kTopClasses = 5;

/// For the console: "4 persons, 1 bus", "(no detections)" or "cat 0.91, dog 0.09".
std::string summary(const Result& result, Names names);

/// For the console: the milliseconds of each stage, in Ultralytics' words.
std::string speed_line(const Speed& mean);

/// A line for each detection, normalised by the picture's size. Empty if there is none. An embedding is one line
/// of its values.
std::string label_file(const Result& result, Names names, bool with_confidence);

/// What was read, with a newline after each line of text.
std::string plain_text(const Result& result);

struct RowStyle {
  bool normalize = false;  ///< Coordinates are divided by the picture's size.
  int decimals = 5;
};

/// A JSON array with a row for each detection or class.
std::string json_rows(const Result& result, Names names, const RowStyle& style);

/// The zones of a result's source, as they stand after it.
struct ZoneReport {
  std::string source;
  std::vector<Zone> zones;
  std::vector<ZoneCount> counts;
  std::vector<ZoneEvent> events;  ///< Of this result.
};

/// What a line of `jsonl=` says besides the result. What is empty or 0 is left out.
struct LineNotes {
  std::string path;  ///< In place of the result's.
  std::string id;
  std::size_t entry = 0;
  std::string saved_as;
  const ZoneReport* zones = nullptr;
};

/// One line of `jsonl=`, with its newline. Bytes that are not UTF-8 become U+FFFD.
std::string json_line(const Result& result, Names names, const LineNotes& notes = {});

/// A line of the MOT Challenge's text format for each track.
std::string mot_rows(const Result& result, std::int64_t frame);

/// How a dataset numbers a picture and its classes.
struct CocoIds {
  std::string_view picture;                       ///< As JSON. If it is empty, the file's stem stands for it.
  const std::map<int, std::int64_t>& categories;  ///< By label. Any other is the label + 1,
  bool is_coco;                                   ///< or COCO's own number.
};

/// An object of COCO's results format for each detection, with commas between them.
std::string coco_rows(const Result& result, const CocoIds& ids);

/// The corners of a line of text or a rotated box. Nothing for any other detection.
inline std::optional<Quad> four_corners(const Detection& detection) {
  return !detection.corners && detection.rotated ? detection.rotated->corners() : detection.corners;
}

}  // namespace tercel
