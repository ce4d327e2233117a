#include "formats/native/native.h"

#include <array>
#include <cstring>

#include "base/text.h"

namespace tercel {

ModelFile copy_of(std::string_view format, std::string_view bytes, Metadata metadata, std::string_view weights) {
  const auto copies =
      std::make_shared<std::array<std::string, 2>>(std::array{std::string(bytes), std::string(weights)});
  return {.format = format,
          .bytes = as_bytes((*copies)[0]),
          .metadata = std::move(metadata),
          .weights = as_bytes((*copies)[1]),
          .owner = copies};
}

Shape traced_input(const Metadata& metadata) {
  const int channels = metadata.channels.value_or(3);
  if (metadata.is_dynamic) return {kDynamic, channels, kDynamic, kDynamic};
  if (!metadata.imgsz) return {metadata.batch, channels, kDynamic, kDynamic};
  return {metadata.batch, channels, metadata.imgsz->height, metadata.imgsz->width};
}

std::uint64_t header_number(std::string_view content, std::size_t at) {
  std::uint64_t number = 0;
  if (content.size() < at + sizeof number) refuse_damaged();
  std::memcpy(&number, &content[at], sizeof number);
  return number;
}

}  // namespace tercel
