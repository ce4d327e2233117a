#include "media/codecs/motion_jpeg.h"

#include <algorithm>
#include <optional>
#include <string_view>

#include "base/text.h"

namespace tercel {
namespace {

using namespace std::string_view_literals;

constexpr int kStartOfImage = 0xD8;
constexpr int kEndOfImage = 0xD9;
constexpr int kApp1 = 0xE1;
constexpr int kApp2 = 0xE2;

/// What the markers of one JPEG say.
struct Outline {
  int width = 0;
  int height = 0;
  int components = 0;
  bool announces_attachments = false;
};

int byte_at(std::string_view bytes, std::size_t at) { return static_cast<unsigned char>(bytes[at]); }
int word_at(std::string_view bytes, std::size_t at) { return byte_at(bytes, at) * 256 + byte_at(bytes, at + 1); }

/// Not a stuffed zero, a restart or a fill byte, which stand among the coded data.
bool starts_segment(int marker) { return marker >= 0xC0 && marker != 0xFF && (marker < 0xD0 || marker > kEndOfImage); }

bool is_frame_header(int marker) {
  return marker >= 0xC0 && marker <= 0xCF && marker != 0xC4 && marker != 0xC8 && marker != 0xCC;
}

/// By the index of the Multi-Picture Format, or in XMP.
bool announces_attachments(int marker, std::string_view segment) {
  const auto mentions = [&](std::string_view name) { return segment.find(name) != std::string_view::npos; };
  if (marker == kApp2) return segment.starts_with("MPF\0"sv);
  return marker == kApp1 && (mentions("Container:Directory") || mentions("hdrgm:"));
}

/// Takes the JPEG that `rest` starts with, after any padding. One that is cut short ends where the next one starts.
std::optional<Outline> take_jpeg(std::string_view& rest) {
  rest.remove_prefix(std::min(rest.find_first_not_of("\0\xFF\r\n "sv), rest.size()));
  if (!rest.starts_with("\xD8\xFF")) return std::nullopt;  // The signature's first byte went with the padding.

  Outline outline;
  while (true) {
    rest.remove_prefix(std::min(rest.find('\xFF'), rest.size()));
    if (rest.size() < 4) break;
    const int marker = byte_at(rest, 1);
    if (marker == kStartOfImage || marker == kEndOfImage) {
      if (marker == kEndOfImage) rest.remove_prefix(2);
      return outline;
    }
    if (!starts_segment(marker)) {
      rest.remove_prefix(1);
      continue;
    }
    const std::string_view segment = rest.substr(4, std::max(word_at(rest, 2) - 2, 0));
    rest.remove_prefix(4 + segment.size());
    outline.announces_attachments |= announces_attachments(marker, segment);
    if (is_frame_header(marker) && segment.size() >= 6) {
      outline.height = word_at(segment, 1);
      outline.width = word_at(segment, 3);
      outline.components = byte_at(segment, 5);
    }
  }
  rest = {};
  return outline;
}

bool is_preview_or_map(const Outline& other, const Outline& photo) {
  return other.components < photo.components || (2 * other.width <= photo.width && 2 * other.height <= photo.height);
}

}  // namespace

int count_jpeg_frames(std::span<const std::uint8_t> bytes) {
  constexpr int kMostAttachments = 3;  // Of a photo that does not announce them.
  std::string_view rest = as_text(bytes);
  const std::optional<Outline> first = take_jpeg(rest);
  if (!first || first->announces_attachments) return 1;

  int followers = 0;
  int peers = 0;
  for (; const std::optional<Outline> next = take_jpeg(rest); ++followers)
    peers += is_preview_or_map(*next, *first) ? 0 : 1;
  // A phone's portrait mode appends the photo without its blur, and then data of its own.
  const bool is_video = followers > kMostAttachments || peers > 1 || (peers == 1 && followers == 1 && rest.empty());
  return is_video ? 1 + followers : 1;
}

}  // namespace tercel
