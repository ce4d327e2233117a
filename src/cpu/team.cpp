#include "cpu/team.h"

#include <pthread.h>
#ifdef __x86_64__
#include <xmmintrin.h>
#endif

#include <atomic>
#include <condition_variable>
#include <mutex>
#include <thread>
#include <vector>

#include "base/cores.h"
#include "base/stopwatch.h"

namespace tercel::cpu {
namespace {

#ifdef __x86_64__
unsigned flush_subnormals() {
  constexpr unsigned kInResultsAndOperands = 0x8040;
  const unsigned before = _mm_getcsr();
  _mm_setcsr(before | kInResultsAndOperands);
  return before;
}
void restore_float_mode(unsigned mode) { _mm_setcsr(mode); }
#else  // Arm computes subnormals at full speed.
unsigned flush_subnormals() { return 0; }
void restore_float_mode(unsigned /*mode*/) {}
#endif

/// A thread of the pool.
struct Helper {
  std::mutex mutex;
  std::condition_variable called;
  std::function<void()> work;

  void give(std::function<void()> next) {
    const std::scoped_lock lock(mutex);
    work = std::move(next);
    called.notify_one();
  }

  [[noreturn]] void serve() {
    flush_subnormals();
    while (true) {
      std::unique_lock lock(mutex);
      called.wait(lock, [this] { return work != nullptr; });
      const std::function<void()> current = std::exchange(work, nullptr);
      lock.unlock();
      current();
    }
  }
};

class HelperPool {
 public:
  /// It is never destroyed, as its threads never end. A forked process has none of them, and so gets a new one.
  static HelperPool& of_process() {
    static HelperPool* pool = [] {
      pthread_atfork(nullptr, nullptr, [] { pool = new HelperPool; });
      return new HelperPool;
    }();
    return *pool;
  }

  std::vector<Helper*> borrow(int wanted) {
    const std::scoped_lock lock(mutex_);
    try {
      while (std::ssize(idle_) < wanted && std::ssize(all_) < std::max(wanted, cores_ - 1)) {
        auto helper = std::make_unique<Helper>();
        all_.reserve(all_.size() + 1);
        std::thread(&Helper::serve, helper.get()).detach();
        idle_.push_back(all_.emplace_back(std::move(helper)).get());
      }
    } catch (const std::system_error&) {  // NOLINT(bugprone-empty-catch): fewer threads give the same result.
    }
    const auto first = idle_.end() - std::min<std::ptrdiff_t>(wanted, std::ssize(idle_));
    std::vector<Helper*> lent(first, idle_.end());
    idle_.erase(first, idle_.end());
    return lent;
  }

  void give_back(const std::vector<Helper*>& helpers) {
    const std::scoped_lock lock(mutex_);
    idle_.insert(idle_.end(), helpers.begin(), helpers.end());
  }

 private:
  std::mutex mutex_;
  const int cores_ = available_cores();
  std::vector<std::unique_ptr<Helper>> all_;
  std::vector<Helper*> idle_;
};

}  // namespace

/// What a team shares. The leader never waits for a helper that has not joined a loop, so a helper that the system has
/// set aside delays nothing.
struct Team::Board {
  struct alignas(64) Range {  // A cache line each.
    std::atomic<Extent> next;
    Extent end = 0;
  };

  explicit Board(std::vector<Helper*> lent) : helpers(std::move(lent)), ranges(helpers.size() + 1) {}

  void take_tasks(int member) {
    try {
      for (std::size_t turn = 0; turn < ranges.size(); ++turn) {
        Range& range = ranges[(member + turn) % ranges.size()];
        if (range.next >= range.end) continue;  // Only reading leaves its cache line shared.
        for (Extent index = range.next++; index < range.end; index = range.next++) (*task)(index, member);
      }
    } catch (...) {
      const std::scoped_lock lock(mutex);
      failure = std::current_exception();
    }
  }

  void announce() {
    ++round;
    if (sleepers == 0) return;
    const std::scoped_lock lock(mutex);
    announced.notify_all();
  }

  void wait_past(std::uint64_t seen) {
    constexpr double kBusyMilliseconds = 1;  // Longer than most steps that run on one thread.
    for (const Stopwatch watch; watch.elapsed() < kBusyMilliseconds; std::this_thread::yield()) {
      if (round != seen) return;
    }
    std::unique_lock lock(mutex);
    ++sleepers;
    announced.wait(lock, [&] { return round != seen; });
    --sleepers;
  }

  void help(int member) {
    for (std::uint64_t seen = round; !has_ended; seen = round) {
      ++inside;
      if (is_open) take_tasks(member);
      --inside;
      wait_past(seen);
    }
  }

  const std::vector<Helper*> helpers;
  std::vector<Range> ranges;
  const Task* task = nullptr;
  alignas(64) std::atomic<std::uint64_t> round = 0;  // Counts the loops, and the team's end.
  std::atomic<bool> is_open = false;                 // A helper may read `ranges` and `task` if it is inside meanwhile.
  std::atomic<bool> has_ended = false;
  alignas(64) std::atomic<int> inside = 0;
  std::atomic<int> sleepers = 0;
  std::mutex mutex;
  std::condition_variable announced;
  std::exception_ptr failure;
};

Team::Team(int threads) {
  if (threads > 1) {
    board_ = std::make_shared<Board>(HelperPool::of_process().borrow(threads - 1));
    for (Helper* helper : board_->helpers) helper->give([board = board_, member = size_++] { board->help(member); });
  }
  float_mode_ = flush_subnormals();
}

Team::~Team() {
  restore_float_mode(float_mode_);
  if (!board_) return;
  board_->has_ended = true;
  board_->announce();
  HelperPool::of_process().give_back(board_->helpers);
}

void Team::for_each(Extent count, const Task& task) {
  if (size_ == 1 || count <= 1) {
    for (Extent index = 0; index < count; ++index) task(index, 0);
    return;
  }
  Board& board = *board_;
  board.task = &task;
  for (int member = 0; member < size_; ++member) {
    board.ranges[member].next.store(divide_up(count * member, size_), std::memory_order_relaxed);
    board.ranges[member].end = divide_up(count * (member + 1), size_);
  }
  board.is_open = true;
  board.announce();
  board.take_tasks(0);
  board.is_open = false;
  while (board.inside > 0) std::this_thread::yield();
  if (board.failure) std::rethrow_exception(std::exchange(board.failure, nullptr));
}

}  // namespace tercel::cpu
