#include "media/live_streams.h"

#include <algorithm>
#include <utility>

#include <cmath>
#include "base/error.h"
#include "base/limits.h"
#include "base/text.h"
#include "fetch/url.h"

namespace tercel {
namespace {

using Seconds = std::chrono::duration<double>;

constexpr std::size_t kBufferedFrames = 30;
constexpr Seconds kFirstPause{0.25};
constexpr Seconds kLongestPause{4};
constexpr double kLongestJump = 30;  // Seconds by which a step of a stream's clock may exceed the wait for it.
constexpr int kTimeoutsToStart = 3;  // After which streams of which none has ever given a frame are given up.

bool is_outage(const Frame& frame) { return !frame.position; }

}  // namespace

LiveStreams::LiveStreams(ReadOptions options)
    : options_(std::move(options)), on_callers_stop_(options_.stop, [this] { stop_.request_stop(); }) {}

LiveStreams::~LiveStreams() { stop_.request_stop(); }

void LiveStreams::add(const std::string& location, std::string path, std::size_t input, ReadBytes reply) {
  if (streams_.size() == limits::kStreams)
    fail(ErrorKind::limit, "more than {} streams cannot be read at once", limits::kStreams);
  video_module();  // Now, so that its absence is no outage.
  streams_.push_back(
      {{location, options_.stream_timeout, stop_.get_token(), std::move(reply)}, std::move(path), input});
}

void LiveStreams::keep_reading(Stream& stream) {
  for (Seconds pause = kFirstPause; !stop_.stop_requested(); pause = std::min(2 * pause, kLongestPause)) {
    try {
      Connection connection = stream.connection;
      stream.connection.reply = nullptr;  // Only the first connection has one.
      stream.reader = video_module().connect(std::move(connection));
      stream.timestamp = NAN;
      while (std::optional<VideoPicture> picture = stream.reader->next()) {
        receive(stream, std::move(*picture));
        pause = kFirstPause;
      }
      report_damaged_end(stream);
      break;
    } catch (const std::exception&) {
      stream.reader.reset();
      if (stop_.stop_requested() || !report_outage(stream)) break;
    }
    std::unique_lock lock(mutex_);
    changed_.wait_for(lock, stop_.get_token(), pause, [] { return false; });
  }
  stream.reader.reset();
  const std::scoped_lock lock(mutex_);
  stream.has_ended = true;
  changed_.notify_all();
}

void LiveStreams::receive(Stream& stream, VideoPicture picture) {
  const Clock::time_point now = Clock::now();
  if (stream.received == 0) stream.first_arrival = now;
  if (++stream.received % options_.vid_stride != 0) return;
  if (!picture.convert) {
    ++stream.damaged;
    return;
  }
  const Seconds since_last = now - std::max(std::exchange(stream.last_arrival, now), start_);
  const double step = picture.time - std::exchange(stream.timestamp, picture.time);
  const bool is_steady = step > 0 && step < since_last.count() + kLongestJump;  // False for a NaN.
  stream.clock = stream.clock ? *stream.clock + (is_steady ? step : since_last.count()) : 0;
  const Arrival arrival{std::chrono::system_clock::now(), std::exchange(stream.damaged, 0),
                        std::exchange(stream.is_down, false) ? since_last.count() : 0, *stream.clock};
  const VideoFrame position{.number = stream.received / options_.vid_stride,
                            .time = Seconds(now - stream.first_arrival).count(),
                            .rate = divided(stream.reader->rate(), options_.vid_stride),
                            .arrival = arrival,
                            .pixel_aspect = picture.pixel_aspect};
  enqueue(stream, {stream.path, stream.input, position, converting(std::move(picture.convert), options_.format)});
}

void LiveStreams::enqueue(Stream& stream, Frame frame) {
  std::unique_lock lock(mutex_);
  if (!std::exchange(any_frame_came_, true) && options_.duration)
    deadline_ = Clock::now() + std::chrono::duration_cast<Clock::duration>(Seconds(*options_.duration));
  if (options_.stream_buffer || stream.reader->is_recording()) {
    if (!changed_.wait(lock, stop_.get_token(), [&] { return stream.waiting.size() < kBufferedFrames; })) return;
  } else if (const auto older = std::ranges::find_if_not(stream.waiting, is_outage); older != stream.waiting.end()) {
    const Arrival& missed = older->position.value().arrival.value();
    Arrival& arrival = frame.position.value().arrival.value();
    arrival.dropped += missed.dropped + 1;
    arrival.gap += missed.gap;
    stream.waiting.erase(older);
  }
  stream.waiting.push_back(std::move(frame));
  changed_.notify_all();
}

void LiveStreams::report_damaged_end(Stream& stream) {
  if (stream.damaged == 0) return;
  const Error error(ErrorKind::input, fmt::format("it ends with {}", plural(stream.damaged, "damaged frame")));
  const std::scoped_lock lock(mutex_);
  report(stream, error);
}

void LiveStreams::report(Stream& stream, const Error& error) {
  stream.waiting.push_back(
      {.path = stream.path, .input = stream.input, .decode = [error]() -> Image { throw Error(error); }});
  changed_.notify_all();
}

bool LiveStreams::report_outage(Stream& stream) {
  const Error cause = current_error("the stream is down", ErrorKind::input);
  const std::scoped_lock lock(mutex_);
  const bool is_mistake = cause.kind() != ErrorKind::input && streams_.size() == 1;
  const bool gives_up =
      !any_frame_came_ && (is_mistake || Clock::now() - start_ >= kTimeoutsToStart * options_.stream_timeout);
  const bool is_news = !std::exchange(stream.is_down, true) && std::ranges::none_of(stream.waiting, is_outage);
  if (is_news || gives_up)
    report(stream, {cause.kind(), fmt::format("{}; {}", cause.what(), gives_up ? "giving up" : "trying again")});
  return !gives_up;
}

LiveStreams::Stream* LiveStreams::next_with_frame() {
  for (std::size_t i = 0; i < streams_.size(); ++i) {
    const std::size_t index = (turn_ + i) % streams_.size();
    if (streams_[index].waiting.empty()) continue;
    turn_ = index + 1;
    return &streams_[index];
  }
  return nullptr;
}

bool LiveStreams::all_have_ended() const {
  return std::ranges::all_of(streams_, [](const Stream& stream) { return stream.has_ended && stream.waiting.empty(); });
}

bool LiveStreams::have_ended() const {
  const std::scoped_lock lock(mutex_);
  return stop_.stop_requested() || all_have_ended();
}

std::optional<Frame> LiveStreams::take(bool may_wait) {
  if (threads_.empty()) {
    start_ = Clock::now();
    for (Stream& stream : streams_) threads_.emplace_back([this, &stream] { keep_reading(stream); });
  }
  std::unique_lock lock(mutex_);
  Stream* stream = nullptr;
  const auto is_settled = [&] {
    stream = next_with_frame();
    return stream != nullptr || !may_wait || all_have_ended();
  };
  if (deadline_) {
    changed_.wait_until(lock, stop_.get_token(), *deadline_, is_settled);
  } else {
    changed_.wait(lock, stop_.get_token(), is_settled);
  }
  if (deadline_ && Clock::now() >= *deadline_) {
    lock.unlock();
    stop_.request_stop();
    return std::nullopt;
  }
  if (stream == nullptr) return std::nullopt;
  Frame frame = std::move(stream->waiting.front());
  stream->waiting.pop_front();
  changed_.notify_all();
  return frame;
}

}  // namespace tercel
