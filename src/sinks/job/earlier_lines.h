#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "sinks/job/job_record.h"
#include "sinks/job/line_name.h"
#include "tercel/source.h"

// The lines that a job's earlier runs wrote, and which of this run's inputs they belong to.

namespace tercel {

/// The lines of one input: a picture's line, or a video's.
struct EarlierInput {
  LineName name;
  std::string_view text;
  std::string saved_as;         ///< The stem of its files, if that is not its own.
  std::int64_t last_frame = 0;  ///< 0 for a picture.
  bool has_results = false;
  bool is_finished = true;  ///< False if it failed or was cut off.
};

/// The views point into `text`. What follows its last newline was cut off, and is left out.
std::vector<EarlierInput> read_earlier_inputs(std::string_view text, const JobRecord& record);

/// For each input, the one of `earlier` that is the same, or null. None is given twice.
std::vector<const EarlierInput*> match_inputs(std::span<const Input> inputs, std::span<const EarlierInput> earlier,
                                              const JobRecord& record);

}  // namespace tercel
