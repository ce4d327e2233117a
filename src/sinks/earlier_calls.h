#pragma once

#include <cstdint>
#include <map>
#include <mutex>
#include <set>
#include <string>

#include "base/file.h"

namespace tercel {

/// What one model's calls from a program have written, so that a later call replaces none of it. It is safe to share
/// between threads.
class EarlierCalls {
 public:
  /// Takes a name in a run folder for an input. False if another input has it.
  bool claim(const fs::path& name, std::string_view input) {
    const std::scoped_lock lock(mutex_);
    return owners_.try_emplace(name, input).first->second == input;
  }

  /// Notes that a call writes this file. False if an earlier one did.
  bool is_first_to_write(const fs::path& file) {
    const std::scoped_lock lock(mutex_);
    return written_.insert(file).second;
  }

  /// The MOT file that pictures were last tracked into, and how many frames it has.
  struct Sequence {
    fs::path file;
    std::int64_t frames = 0;
  };

  Sequence sequence() const {
    const std::scoped_lock lock(mutex_);
    return sequence_;
  }

  void set_sequence(Sequence sequence) {
    const std::scoped_lock lock(mutex_);
    sequence_ = std::move(sequence);
  }

 private:
  mutable std::mutex mutex_;
  std::map<fs::path, std::string> owners_;
  std::set<fs::path> written_;
  Sequence sequence_;
};

}  // namespace tercel
