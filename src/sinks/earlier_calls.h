#pragma once

#include <cstdint>
#include <map>
#include <memory>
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

  /// What the calls share of a file that each of them writes whole. The first one makes it.
  template <class State>
  std::shared_ptr<State> state_of(const fs::path& file) {
    const std::scoped_lock lock(mutex_);
    std::shared_ptr<void>& state = states_[file];
    if (!state) state = std::make_shared<State>();
    return std::static_pointer_cast<State>(state);
  }

 private:
  mutable std::mutex mutex_;
  std::map<fs::path, std::string> owners_;
  std::set<fs::path> written_;
  std::map<fs::path, std::shared_ptr<void>> states_;
  Sequence sequence_;
};

/// A new one if `earlier` is null.
template <class State>
std::shared_ptr<State> state_of(EarlierCalls* earlier, const fs::path& file) {
  return earlier != nullptr ? earlier->state_of<State>(file) : std::make_shared<State>();
}

}  // namespace tercel
