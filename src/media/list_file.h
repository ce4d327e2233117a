#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace tercel {

/// The entries of a text list: one to a line, without surrounding spaces or double quotes. Blank lines do not count.
std::vector<std::string> parse_text_list(std::string_view text);

/// The cells of a CSV list that are not empty, less a first cell "source". They are separated by commas or, where
/// the first row has none, by tabs or semicolons.
std::vector<std::string> parse_csv_list(std::string_view text);

}  // namespace tercel
