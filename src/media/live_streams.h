#pragma once

#include <condition_variable>
#include <deque>
#include <exception>
#include <memory>
#include <mutex>
#include <thread>
#include <vector>

#include "media/frame.h"
#include "media/video.h"

namespace tercel {

/// Reads each stream on a thread of its own, which connects again whenever it fails, and hands out their frames in
/// turn. An outage is one Frame that throws its cause. One thread adds and takes.
class LiveStreams {
 public:
  explicit LiveStreams(ReadOptions options);
  LiveStreams(const LiveStreams&) = delete;
  LiveStreams& operator=(const LiveStreams&) = delete;
  ~LiveStreams();

  /// `path` is for its results, and `reply` as in a Connection. Reading starts with the first `take`.
  void add(const std::string& location, std::string path, std::size_t input, ReadBytes reply);

  /// Nothing once they `have_ended`, or without `may_wait` if none has a frame.
  std::optional<Frame> take(bool may_wait);
  bool have_ended() const;

 private:
  using Clock = std::chrono::steady_clock;

  struct Stream {
    Connection connection;
    std::string path;
    std::size_t input;
    // Its own thread's.
    std::unique_ptr<StreamReader> reader;
    std::int64_t received = 0;
    std::int64_t damaged = 0;  // Since the latest frame.
    Clock::time_point first_arrival;
    Clock::time_point last_arrival;
    double timestamp = 0;  // The latest frame's, as the stream gave it.
    std::optional<double> clock;
    bool is_down = false;
    // Under the lock.
    std::deque<Frame> waiting;
    bool has_ended = false;
  };

  void keep_reading(Stream& stream);
  void receive(Stream& stream, VideoPicture picture);
  void enqueue(Stream& stream, Frame frame);
  /// No later frame can carry the count of those that were dropped last.
  void report_damaged_end(Stream& stream);
  /// Under the lock.
  void report(Stream& stream, const Error& error);
  /// Of the exception being handled. False if there is no point in trying again.
  bool report_outage(Stream& stream);
  Stream* next_with_frame();
  bool all_have_ended() const;

  const ReadOptions options_;
  std::stop_source stop_;
  std::stop_callback<std::function<void()>> on_callers_stop_;
  mutable std::mutex mutex_;
  std::condition_variable_any changed_;
  std::deque<Stream> streams_;
  std::size_t turn_ = 0;
  Clock::time_point start_;
  bool any_frame_came_ = false;
  std::optional<Clock::time_point> deadline_;  // From the first frame on, with a `duration`.
  std::vector<std::jthread> threads_;          // Last, so that they are joined while the rest still exists.
};

}  // namespace tercel
