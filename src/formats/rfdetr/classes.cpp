#include "formats/rfdetr/classes.h"
#include <algorithm>
#include <array>
#include <string_view>

namespace tercel {

std::string unused_slot_name(std::size_t slot) { return "unused" + std::to_string(slot); }

std::vector<std::string> coco_slot_names() {
  // clang-format off
  constexpr auto kNames = std::to_array<std::string_view>({
      "", "person", "bicycle", "car", "motorcycle", "airplane", "bus", "train", "truck", "boat",
      "traffic light", "fire hydrant", "", "stop sign", "parking meter", "bench", "bird", "cat", "dog", "horse",
      "sheep", "cow", "elephant", "bear", "zebra", "giraffe", "", "backpack", "umbrella", "",
      "", "handbag", "tie", "suitcase", "frisbee", "skis", "snowboard", "sports ball", "kite", "baseball bat",
      "baseball glove", "skateboard", "surfboard", "tennis racket", "bottle", "", "wine glass", "cup", "fork", "knife",
      "spoon", "bowl", "banana", "apple", "sandwich", "orange", "broccoli", "carrot", "hot dog", "pizza",
      "donut", "cake", "chair", "couch", "potted plant", "bed", "", "dining table", "", "",
      "toilet", "", "tv", "laptop", "mouse", "remote", "keyboard", "cell phone", "microwave", "oven",
      "toaster", "sink", "refrigerator", "", "book", "clock", "vase", "scissors", "teddy bear", "hair drier",
      "toothbrush"});
  // clang-format on
  std::vector<std::string> names;
  names.reserve(kNames.size());
  for (const std::string_view name : kNames)
    names.push_back(name.empty() ? unused_slot_name(names.size()) : std::string(name));
  return names;
}

bool is_coco(const std::vector<std::string>& names, std::size_t slots) {
  constexpr std::size_t kClasses = 80;
  const std::vector<std::string> coco = coco_slot_names();
  const auto is_known = [&](const std::string& name) { return std::ranges::count(coco, name) > 0; };
  return slots == coco.size() && (names.empty() || (names.size() == kClasses && std::ranges::all_of(names, is_known)));
}

}  // namespace tercel
