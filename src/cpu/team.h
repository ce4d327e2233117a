#pragma once

#include <functional>
#include <memory>

#include "cpu/extent.h"

namespace tercel::cpu {

/// The calling thread, and helpers that it borrows from the process's one pool. Helpers wait busily between loops, and
/// sleep once the team ends. While it lasts, all its threads treat subnormal floats as zero, which are slow otherwise.
class Team {
 public:
  /// It gets fewer threads if other teams hold the rest, or if the system starts no more.
  explicit Team(int threads);
  Team(const Team&) = delete;
  Team& operator=(const Team&) = delete;
  ~Team();

  int size() const { return size_; }

  /// `member` is under `size()`, and no two tasks run at once with the same.
  using Task = std::function<void(Extent index, int member)>;

  /// Runs the task for each index under `count`. Each member starts on a range of its own, so that it meets the same
  /// part of a map in every layer, and then helps the others. What a task throws is thrown here.
  void for_each(Extent count, const Task& task);

  struct Board;

 private:
  std::shared_ptr<Board> board_;
  int size_ = 1;
  unsigned float_mode_;
};

}  // namespace tercel::cpu
