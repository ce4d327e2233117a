#include "media/web_input.h"

#include "base/text.h"
#include "fetch/download.h"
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

bool is_stream(const Response& response, std::string_view start) {
  if (lowercase(response.header("content-type")).starts_with("multipart/") || start.starts_with("#EXTM3U")) return true;
  const bool is_file = !response.header("content-length").empty() ||
                       lowercase(response.header("content-disposition")).starts_with("attachment");
  return !is_file && is_open_ended(start);
}

}  // namespace

std::unique_ptr<TemporaryFile> download_unless_stream(const std::string& url, const std::stop_token& stop) {
  return download({.url = url, .kind = ErrorKind::input, .stop = stop, .is_unwanted = is_stream});
}

}  // namespace tercel
