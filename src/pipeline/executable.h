#pragma once

#include <condition_variable>
#include <map>
#include <memory>
#include <mutex>
#include <span>

#include "pipeline/contest.h"
#include "pipeline/request_pool.h"

namespace tercel {

/// A compiled model that threads share. It bounds how many passes run at once, and gets faster as it is used: once a
/// run has proved to be long it holds its contest, and it compiles the shapes that recur where that pays. The thread
/// whose pass sets either off does the work, and also builds a wider engine for a shape that is out of range.
class Executable {
 public:
  /// Compiles it in the setup that the cache recalls, or else in the contest's first. Unless it `adapts`, that is all.
  Executable(Compiler compiler, Contest contest, bool adapts);

  const Signature& signature() const { return signature_; }
  Setup setup() const;
  /// The runtime, its version, the device and the precision, as they are now.
  std::string runtime() const;
  Placement placement() const;
  /// In any setup that it may change to.
  int most_streams() const { return most_streams_; }

  /// Waits for a free stream, and gives a request for an input of this shape. Releasing it frees the stream.
  std::shared_ptr<Request> acquire(const Shape& input) const;

  /// Does now all that use would set off for these shapes, and nothing of the kind afterwards.
  void warm_up(std::span<const Shape> inputs) const;

 private:
  struct Compiled {
    std::unique_ptr<Program> program;
    RequestPool requests{*program};
  };

  struct ShapeUse {
    std::size_t passes = 0;
    bool is_claimed = false;  ///< It is being compiled, or has been, or could not be.
    std::shared_ptr<Compiled> compiled;
  };

  struct Lease;
  using Lock = std::unique_lock<std::mutex>;

  // Each of these is entered and left with the lock, and lets go of it while it waits, compiles or measures.
  void take_all_streams(Lock& lock) const;
  void release_all_streams() const;
  void settle_contest(const Shape& input, Lock& lock) const;
  void widen_engine(const Shape& input, Lock& lock) const;
  void specialise(const Shape& input, Lock& lock) const;
  std::shared_ptr<Compiled> program_for(const Shape& input, Lock& lock) const;

  Setup general_setup(const Setup& winner) const;
  bool has_open_shape() const;
  bool can_specialise() const;
  bool makes_room_for(const ShapeUse& use) const;
  void count_pass(const Shape& input) const;

  const Compiler compiler_;
  const Contest contest_;
  const bool adapts_;
  Signature signature_;
  int most_streams_ = 1;

  mutable std::mutex mutex_;
  mutable std::condition_variable changed_;
  mutable Setup setup_;
  mutable std::shared_ptr<Compiled> general_;
  mutable std::map<Shape, ShapeUse> shapes_;
  mutable bool contest_is_due_;
  mutable bool is_warm_ = false;
  mutable bool is_exclusive_ = false;  // One thread has all the streams, or waits for them.
  mutable int running_ = 0;            // Threads that hold a stream, to run or to compile.
  mutable std::size_t passes_ = 0;
  mutable double busy_milliseconds_ = 0;
};

}  // namespace tercel
