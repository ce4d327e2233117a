#pragma once

#include <string>
#include <vector>

namespace tercel {

/// A name for each of the slots of a model that was trained on COCO. They are its category ids, which have gaps.
std::vector<std::string> coco_slot_names();

/// Whether these are the slots of such a model, and the names none or its 80.
bool is_coco(const std::vector<std::string>& names, std::size_t slots);

/// The name of a slot that stands for no class.
std::string unused_slot_name(std::size_t slot);

}  // namespace tercel
