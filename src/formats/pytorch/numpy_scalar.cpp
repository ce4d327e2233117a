#include "formats/pytorch/numpy_scalar.h"

#include <cstring>

#include "base/text.h"

namespace tercel::pickle {
namespace {

constexpr std::size_t kLongestScalar = 1024;  // Bytes.

/// Protocol 2 has no bytes. It stores text with one character for each, and a call that encodes that as Latin-1.
std::string bytes_of(const Object& object) {
  const std::string_view text = (object.class_name() == "encode" ? object.argument(0) : object).text;
  if (text.size() > kLongestScalar) return {};
  if (object.kind == Object::Kind::text) return std::string(text);
  std::string bytes;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const bool is_pair = static_cast<unsigned char>(text[i]) >= 0x80 && i + 1 < text.size();
    bytes += is_pair ? static_cast<char>((text[i] & 0x03) << 6 | (text[i + 1] & 0x3F)) : text[i];
    i += static_cast<std::size_t>(is_pair);
  }
  return bytes;
}

template <typename Stored, typename Wide>
std::optional<Scalar> widened(std::string_view bytes) {
  if (bytes.size() != sizeof(Stored)) return std::nullopt;
  Stored value;
  std::memcpy(&value, bytes.data(), bytes.size());
  return static_cast<Wide>(value);
}

std::string from_utf32(std::string_view bytes) {
  std::u32string characters(bytes.size() / sizeof(char32_t), 0);
  std::memcpy(characters.data(), bytes.data(), characters.size() * sizeof(char32_t));
  std::erase(characters, 0);  // NumPy pads with zeros.
  return to_utf8(characters);
}

}  // namespace

std::optional<Scalar> numpy_scalar(const Object& call) {
  if (call.class_name() != "scalar" || !call.class_module().starts_with("numpy.")) return std::nullopt;
  const std::string_view type = call.argument(0).argument(0).text;
  const std::string bytes = bytes_of(call.argument(1));
  if (type == "i8") return widened<std::int64_t, std::int64_t>(bytes);
  if (type == "i4") return widened<std::int32_t, std::int64_t>(bytes);
  if (type == "f8") return widened<double, double>(bytes);
  if (type == "f4") return widened<float, double>(bytes);
  if (type.starts_with('U') && !bytes.empty()) return from_utf32(bytes);
  return std::nullopt;
}

}  // namespace tercel::pickle
