#pragma once

#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "publish/job_record.h"
#include "tercel/source.h"

namespace tercel {

/// Where `jsonl=` goes. A file has one writer at a time, and holds only whole lines unless that is killed in a write.
/// Errors name the file.
class JsonlFile {
 public:
  /// "-" is standard output. What a file holds stays until `start_anew` or `resume`.
  JsonlFile(std::string location, const JobKeys& keys);

  bool is_standard_output() const { return is_standard_output_; }
  void start_anew();
  /// Goes on from an earlier run, and returns which inputs that finished. Its lines for the others go.
  std::vector<bool> resume(std::span<const Input> inputs);

  void write(std::string_view line) const;
  /// Says that no input is left half done.
  void mark_end();

 private:
  std::string name() const { return location_ == "-" ? "standard output" : location_; }
  void keep_only(std::span<const std::string_view> parts, std::string_view all);

  std::string location_;
  std::optional<File> file_;
  bool is_standard_output_ = false;
  fs::path path_;  // With links resolved. Empty for a pipe or a device, which has no record.
  JobRecord job_;
};

}  // namespace tercel
