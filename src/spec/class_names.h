#pragma once

#include <span>
#include <string>
#include <vector>

namespace tercel {

/// The labels of the classes with this name, whatever its case unless one has it exactly. If no class is named so,
/// digits are a label. Throws an Error of kind `argument` that suggests what was meant.
std::vector<int> labels_named(const std::string& name, std::span<const std::string> names);

/// `labels`, with those of each of `wanted`.
std::vector<int> with_named(std::vector<int> labels, std::span<const std::string> wanted,
                            std::span<const std::string> names);

}  // namespace tercel
