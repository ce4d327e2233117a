#pragma once

#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

namespace tercel {

enum class Hash : std::uint8_t { sha1, sha256 };

/// Of the parts one after another, in hexadecimal.
std::string hex_digest(Hash hash, const std::vector<std::string_view>& parts);

/// SHA-256 of the parts and their lengths, in hexadecimal. A weaker hash would let one model pass for another.
std::string fingerprint(std::initializer_list<std::string_view> parts);

std::string to_base64(std::string_view bytes);

/// So many random bytes from the system, up to 256, as hexadecimal digits.
std::string random_hex(std::size_t bytes);

}  // namespace tercel
