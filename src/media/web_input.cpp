#include "media/web_input.h"

#include <algorithm>
#include <utility>

#include "base/error.h"
#include "base/limits.h"
#include "base/stopwatch.h"
#include "base/text.h"
#include "fetch/transfer.h"
#include "media/picture.h"

namespace tercel {
namespace {

using namespace std::string_view_literals;

bool contains(std::string_view text, std::string_view part) { return text.find(part) != std::string_view::npos; }

/// Whether a container is in the form that a writer uses when it does not know the end.
bool is_open_ended(std::string_view start) {
  constexpr std::size_t kTransportPacket = 188;
  constexpr std::size_t kMatroskaHeader = 256;
  if (start.starts_with("\x1a\x45\xdf\xa3")) {  // Matroska, whose segment then has all bits of its size set.
    const std::string_view header = start.substr(0, kMatroskaHeader);
    return contains(header, "\x18\x53\x80\x67\x01\xff\xff\xff\xff\xff\xff\xff") ||
           contains(header, "\x18\x53\x80\x67\xff");
  }
  if (start.size() >= 8 && start.substr(4, 4) == "ftyp") return contains(start, "mvex") && !contains(start, "mehd");
  if (start.starts_with("\xff\xd8\xff")) return is_moving_picture(as_bytes(start));
  const bool is_transport_stream = start.size() > kTransportPacket && start[0] == 'G' &&
                                   start[kTransportPacket] == 'G' && !start.starts_with("GIF8");
  const bool is_elementary = start.starts_with("\0\0\1"sv) || start.starts_with("\0\0\0\1"sv);
  const bool is_asf = start.starts_with("\x30\x26\xb2\x75");
  return is_transport_stream || is_elementary || is_asf || start.starts_with("FLV") || start.starts_with("OggS") ||
         trim(start).starts_with("--");  // The boundary of a multipart reply that does not say so.
}

bool is_multipart(const Response& response) {
  return lowercase(response.header("content-type")).starts_with("multipart/");
}

bool is_declared_file(const Response& response) {
  return !response.header("content-length").empty() ||
         lowercase(response.header("content-disposition")).starts_with("attachment");
}

/// A reply of no stated length is live if it is in a stream's form and takes its time. A recording comes at once.
bool is_live(Transfer& transfer, std::string& start) {
  constexpr double kMillisecondsForRecording = 1000;
  constexpr std::size_t kMoreThanAnyCamera = 16 * limits::kMebi;  // In that time.
  const Stopwatch watch;
  while (!transfer.has_ended() && start.size() < kMoreThanAnyCamera) {
    if (watch.elapsed() > kMillisecondsForRecording) return is_open_ended(start);
    start += transfer.receive();
  }
  return false;
}

ReadBytes reader_of(std::shared_ptr<Transfer> transfer, std::string start) {
  transfer->stop_timing();
  return [transfer = std::move(transfer), waiting = std::move(start),
          taken = std::size_t{0}](std::span<std::uint8_t> room) mutable -> std::optional<std::size_t> {
    if (taken == waiting.size()) {
      if (transfer->has_ended()) return std::nullopt;
      waiting = transfer->receive();
      taken = 0;
    }
    const std::size_t count = std::min(room.size(), waiting.size() - taken);
    std::ranges::copy(as_bytes(waiting).subspan(std::exchange(taken, taken + count), count), room.begin());
    return count;
  };
}

}  // namespace

WebInput open_web_input(const std::string& url, const std::stop_token& stop) {
  constexpr std::string_view kPlaylist = "#EXTM3U";
  const Download wanted{.url = url, .kind = ErrorKind::input, .stop = stop, .may_be_camera = true};
  auto transfer = std::make_shared<Transfer>(wanted);
  std::string start;
  while (start.size() < kPlaylist.size() && !transfer->has_ended()) start += transfer->receive();
  if (transfer->status() / 100 != 2) fail(ErrorKind::input, "the server answered with status {}", transfer->status());
  if (start.starts_with(kPlaylist)) return {};

  const Response response = transfer->responses().back();
  if (is_multipart(response) || (!is_declared_file(response) && is_live(*transfer, start)))
    return {.stream = reader_of(std::move(transfer), std::move(start))};
  return {save_body(*transfer, std::move(start), wanted)};
}

}  // namespace tercel
