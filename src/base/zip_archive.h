#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/limits.h"

struct zip;

namespace tercel {

/// Reads a zip archive in memory. Failures are Errors of kind `model` that give the cause alone.
class ZipArchive {
 public:
  /// Borrows the bytes.
  explicit ZipArchive(std::span<const std::uint8_t> bytes);

  std::vector<std::string> names() const;
  /// Unpacked, in bytes. Nothing if there is no such entry.
  std::optional<std::size_t> size(const std::string& name) const;
  /// Fills `out`, which has the entry's size, and checks its checksum.
  void read(const std::string& name, std::span<std::uint8_t> out) const;
  std::string read(const std::string& name, const Limit& limit) const;

 private:
  std::shared_ptr<zip> archive_;
};

}  // namespace tercel
