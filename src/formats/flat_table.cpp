#include "formats/flat_table.h"

#include "formats/model_file.h"

namespace tercel {
namespace {

constexpr std::size_t kOffsetBytes = sizeof(std::uint32_t);

}  // namespace

std::string_view FlatTable::range(std::size_t at, std::size_t count) const {
  if (at > buffer_.size() || count > buffer_.size() - at) refuse_damaged();
  return buffer_.substr(at, count);
}

// A table starts with the distance back to its index, which holds its own size, the table's, and each field's place.
std::optional<std::size_t> FlatTable::find(int field) const {
  if (!exists()) return std::nullopt;
  const std::size_t index = start_ - read<std::int32_t>(start_);
  const std::size_t entry = sizeof(std::uint16_t) * (2 + field);
  const std::size_t place = entry < read<std::uint16_t>(index) ? read<std::uint16_t>(index + entry) : 0;
  return place == 0 ? std::nullopt : std::optional(start_ + place);
}

std::string_view FlatTable::vector_at(std::size_t at, std::size_t element_size) const {
  return range(target(at) + kOffsetBytes, read<std::uint32_t>(target(at)) * element_size);
}

std::string_view FlatTable::elements(int field, std::size_t element_size) const {
  const std::optional<std::size_t> at = find(field);
  return at ? vector_at(*at, element_size) : "";
}

std::vector<std::string_view> FlatTable::texts(int field) const {
  const std::string_view offsets = elements(field, kOffsetBytes);
  std::vector<std::string_view> texts(offsets.size() / kOffsetBytes);
  for (std::size_t i = 0; i < texts.size(); ++i) texts[i] = vector_at(offset_of(offsets) + i * kOffsetBytes, 1);
  return texts;
}

FlatTable FlatTable::table(int field) const {
  const std::optional<std::size_t> at = find(field);
  return at ? follow(*at) : FlatTable();
}

std::vector<FlatTable> FlatTable::tables(int field) const {
  const std::string_view offsets = elements(field, kOffsetBytes);
  std::vector<FlatTable> tables(offsets.size() / kOffsetBytes);
  for (std::size_t i = 0; i < tables.size(); ++i) tables[i] = follow(offset_of(offsets) + i * kOffsetBytes);
  return tables;
}

}  // namespace tercel
