#pragma once

#include <cstdint>
#include <cstring>
#include <optional>
#include <string_view>
#include <vector>

namespace tercel {

/// A table of a FlatBuffer, read where it lies. Every offset is checked, and one that leaves the buffer is an Error of
/// kind `model`. Fields are numbered from 0 in the schema's order, where a union counts twice: its type, then its
/// table.
class FlatTable {
 public:
  /// An absent table, all of whose fields have their defaults.
  FlatTable() = default;
  /// Borrows the buffer.
  static FlatTable root(std::string_view buffer) { return FlatTable(buffer, 0).follow(0); }

  bool exists() const { return !buffer_.empty(); }
  bool has(int field) const { return find(field).has_value(); }

  template <class T>
  T number(int field, T fallback = {}) const {
    const std::optional<std::size_t> at = find(field);
    return at ? read<T>(*at) : fallback;
  }

  bool flag(int field, bool fallback = false) const { return number<std::uint8_t>(field, fallback ? 1 : 0) != 0; }

  /// A string, or a vector of bytes.
  std::string_view text(int field) const { return elements(field, 1); }
  std::vector<std::string_view> texts(int field) const;

  /// A vector of `T`, converted.
  template <class T, class As = T>
  std::vector<As> numbers(int field) const {
    const std::string_view bytes = elements(field, sizeof(T));
    std::vector<As> values(bytes.size() / sizeof(T));
    for (std::size_t i = 0; i < values.size(); ++i) values[i] = read<T>(offset_of(bytes) + i * sizeof(T));
    return values;
  }

  FlatTable table(int field) const;
  std::vector<FlatTable> tables(int field) const;

 private:
  FlatTable(std::string_view buffer, std::size_t start) : buffer_(buffer), start_(start) {}

  template <class T>
  T read(std::size_t at) const {
    T value;
    std::memcpy(&value, range(at, sizeof(T)).data(), sizeof(T));  // NOLINT(bugprone-suspicious-stringview-data-usage)
    return value;
  }

  std::string_view range(std::size_t at, std::size_t count) const;
  std::size_t offset_of(std::string_view part) const { return part.data() - buffer_.data(); }
  std::size_t target(std::size_t at) const { return at + read<std::uint32_t>(at); }
  FlatTable follow(std::size_t at) const { return {buffer_, target(at)}; }
  std::optional<std::size_t> find(int field) const;
  std::string_view vector_at(std::size_t at, std::size_t element_size) const;
  std::string_view elements(int field, std::size_t element_size) const;

  std::string_view buffer_;
  std::size_t start_ = 0;
};

}  // namespace tercel
