#pragma once

#include <array>
#include <optional>
#include <string_view>

#include "tercel/options.h"

namespace tercel {

/// In the order of Task.
inline constexpr auto kTaskNames = std::to_array<std::string_view>(
    {"detect", "segment", "pose", "obb", "classify", "semantic", "depth", "ocr", "embed"});

/// Whether its result is one vector for the whole picture.
constexpr bool gives_vector(Task task) { return task == Task::classify || task == Task::embed; }

/// Whether its results are detections.
constexpr bool finds_objects(Task task) { return !gives_vector(task) && task != Task::semantic && task != Task::depth; }

std::optional<Task> find_task(std::string_view name);

/// As `find_task`, but an unknown name is an Error of kind `argument` that lists the known ones.
Task parse_task(std::string_view name);

}  // namespace tercel
