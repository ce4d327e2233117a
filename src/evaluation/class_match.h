#pragma once

#include <string>
#include <vector>

namespace tercel {

/// The model's label for each class of a dataset, or -1 for one that it lacks. Names match whatever their case, and an
/// underscore counts as a space. It warns of what does not fit, and throws if no name does. `has_spare` allows the
/// model one more class, for the background.
std::vector<int> match_classes(const std::vector<std::string>& of_dataset, const std::vector<std::string>& of_model,
                               bool by_name, bool has_spare = false);

}  // namespace tercel
