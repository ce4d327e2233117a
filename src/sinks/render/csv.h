#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "sinks/render/text_forms.h"
#include "tercel/options.h"

namespace tercel {

/// Text as a field of a CSV file. What a spreadsheet would take for a formula gets a quote in front.
std::string csv_text(std::string_view text);

/// Rounded, or empty.
std::string csv_number(std::optional<double> value, int decimals);

/// The two fields `frame` and `time`, which are empty for a picture.
std::string csv_moment(const Result& result);

/// For `csv=`: the first line, and a line for each detection or class.
std::string csv_heading(Task task, int keypoints);
std::string csv_rows(const Result& result, Names names, Task task);

}  // namespace tercel
