#pragma once

#include "keys/settings.h"

// The values of keys that are more than a number or a word.

namespace tercel {

/// Labels and names, as in "0,2", "person,car" or a list.
void read_classes(const Value& value, std::optional<std::vector<int>>& labels, std::vector<std::string>& names);

/// A number, or a map from classes to numbers in which '*' stands for the rest.
void read_conf(const Value& value, PredictOptions& options);

Blur read_blur(const Value& value);

}  // namespace tercel
