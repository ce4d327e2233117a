#include "formats/named/safetensors.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>

#include "base/error.h"
#include "base/text.h"
#include "formats/model_file.h"
#include "values/value.h"

namespace tercel {
namespace {

using Spelling = std::pair<std::string_view, ElementType>;

constexpr auto kTypes = std::to_array<Spelling>({
    {"F32", ElementType::float32},
    {"F16", ElementType::float16},
    {"BF16", ElementType::bfloat16},
    {"F64", ElementType::float64},
});

Shape counts_under(const Value& entry, std::string_view key) {
  const Value* list = entry.find(key);
  if (list == nullptr || list->kind() != Value::Kind::list) fail(ErrorKind::model, "it has no {}", key);
  Shape counts;
  for (const Value& item : list->items()) {
    counts.push_back(parse_number<std::int64_t>(item.text()).value_or(-1));
    if (counts.back() < 0) fail(ErrorKind::model, "its {} holds '{}'", key, item.text());
  }
  return counts;
}

struct StoredTensor {
  std::string type;
  Shape shape;
  std::span<const std::uint8_t> bytes;

  Tensor as_floats(const std::string& name) const {
    const auto* known = std::ranges::find(kTypes, type, &Spelling::first);
    if (known == kTypes.end())
      fail(ErrorKind::model, "the tensor '{}' is {}, and Tercel reads only floats", name, type);
    if (Tensor::byte_size(known->second, shape) != bytes.size())
      fail(ErrorKind::model, "the tensor '{}' has the shape {}, but {} bytes", name, to_string(shape), bytes.size());
    const Tensor copy(known->second, shape);
    std::ranges::copy(bytes, static_cast<std::uint8_t*>(copy.data()));
    return copy.to_float32();
  }
};

NamedTensors read_header(const std::shared_ptr<const MappedFile>& file) {
  static_assert(std::endian::native == std::endian::little);
  constexpr std::uint64_t kLongestHeader = 100'000'000;  // The format's own limit.
  const std::span<const std::uint8_t> bytes = file->bytes();
  std::uint64_t length = 0;
  if (bytes.size() <= sizeof length || bytes[sizeof length] != '{') {
    check_for_mistake(as_text(bytes).substr(0, 64));
    fail(ErrorKind::model, "this is not a safetensors file");
  }
  std::memcpy(&length, bytes.data(), sizeof length);
  if (length > kLongestHeader)
    fail(ErrorKind::limit, "its header has {} bytes, and the limit is {}", length, kLongestHeader);
  if (length > bytes.size() - sizeof length) fail(ErrorKind::model, "the file is cut short, within its header");

  const Value header = parse_json(as_text(bytes.subspan(sizeof length, length)));
  const std::span<const std::uint8_t> data = bytes.subspan(sizeof length + length);
  NamedTensors tensors;
  std::size_t claimed = 0;
  for (std::size_t i = 0; i < header.keys().size(); ++i) {
    if (header.keys()[i] == "__metadata__") continue;
    concerning(fmt::format("the tensor '{}'", header.keys()[i]), ErrorKind::model, [&] {
      const Value& entry = header.items()[i];
      const Shape range = counts_under(entry, "data_offsets");
      if (range.size() != 2 || range[0] > range[1] || entry.find("dtype") == nullptr)
        fail(ErrorKind::model, "its entry is malformed");
      if (range[1] > std::ssize(data)) fail(ErrorKind::model, "it lies past the end of the file, which is cut short");
      claimed += range[1] - range[0];
      if (claimed > data.size()) fail(ErrorKind::model, "it overlaps another");
      const StoredTensor stored{entry.find("dtype")->text(), counts_under(entry, "shape"),
                                data.subspan(range[0], range[1] - range[0])};
      tensors.add(header.keys()[i], [file, stored, name = header.keys()[i]] { return stored.as_floats(name); });
    });
  }
  return tensors;
}

}  // namespace

NamedTensors read_safetensors(const fs::path& file) {
  const std::string name = file.filename().string();
  if (!fs::exists(file)) fail(ErrorKind::model, "its {} is missing, and Tercel reads no other weights", name);
  try {
    return read_header(std::make_shared<const MappedFile>(File::open(file, ErrorKind::model)));
  } catch (const Error& error) {
    fail(kind_in_model(error), "{}: {}", name, error.what());
  }
}

bool is_safetensors(std::string_view head) {
  return head.size() > 8 && head[8] == '{' && head.substr(4, 4) == std::string(4, '\0');
}

}  // namespace tercel
