#pragma once

#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "sinks/job/earlier_lines.h"

namespace tercel {

/// Where `jsonl=` goes. A file has one writer at a time, and holds only whole lines unless that is killed in a write.
/// Errors name the file.
class JsonlFile {
 public:
  /// "-" is standard output. What a file holds stays until `start_anew`, `resume` or `append`, one of which must
  /// follow.
  JsonlFile(std::string location, Job job);

  bool is_standard_output() const { return is_standard_output_; }
  bool has_lines() const { return !path_.empty() && file_.value().size() > 0; }
  void start_anew();

  struct Resumed {
    std::vector<bool> done;          ///< For each input, whether an earlier run finished it.
    std::vector<EarlierInput> kept;  ///< Those whose lines stay, without their `text`.
  };
  /// Goes on from earlier runs. Only the lines of an input that is to be tried again go.
  Resumed resume(std::span<const Input> inputs);

  /// Goes on after the lines that it has, whatever they were made with.
  void append();

  /// How this input's lines name it. Nothing for a pipe or a device, whose job cannot be continued.
  std::optional<LineName> name_of(const Input& input) const;
  void write(std::string_view line) const;
  /// Says that no input is left half done.
  void mark_end();

 private:
  std::string name() const { return location_ == "-" ? "standard output" : location_; }
  Resumed continue_from(JobRecord earlier, std::span<const Input> inputs);
  void keep_only(std::span<const EarlierInput> parts, std::string_view all);
  void drop_record();

  std::string location_;
  Job job_;
  std::optional<File> file_;
  bool is_standard_output_ = false;
  fs::path path_;  // With links resolved. Empty for a pipe or a device, which has no record.
  JobRecord record_;
};

}  // namespace tercel
