#include "formats/transformers/safetensors.h"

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

}  // namespace

Safetensors::Safetensors(const fs::path& file) : file_(File::open(file, ErrorKind::model)) {
  try {
    read_header();
  } catch (const Error& error) {
    fail(kind_in_model(error), "{}", error.what());
  }
}

void Safetensors::read_header() {
  static_assert(std::endian::native == std::endian::little);
  constexpr std::uint64_t kLongestHeader = 100'000'000;  // The format's own limit.
  const std::span<const std::uint8_t> bytes = file_.bytes();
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
      entries_[header.keys()[i]] = {entry.find("dtype")->text(), counts_under(entry, "shape"),
                                    data.subspan(range[0], range[1] - range[0])};
    });
  }
}

bool Safetensors::has_prefix(const std::string& prefix) const {
  const auto next = entries_.lower_bound(prefix);
  return next != entries_.end() && next->first.starts_with(prefix);
}

std::optional<Tensor> Safetensors::find(const std::string& name) const {
  const auto found = entries_.find(name);
  if (found == entries_.end()) return std::nullopt;
  const Entry& entry = found->second;
  const auto* type = std::ranges::find(kTypes, entry.type, &Spelling::first);
  if (type == kTypes.end())
    fail(ErrorKind::model, "the tensor '{}' is {}, and Tercel reads only floats", name, entry.type);
  if (Tensor::byte_size(type->second, entry.shape) != entry.bytes.size()) {
    fail(ErrorKind::model, "the tensor '{}' has the shape {}, but {} bytes", name, to_string(entry.shape),
         entry.bytes.size());
  }
  const Tensor copy(type->second, entry.shape);
  std::ranges::copy(entry.bytes, static_cast<std::uint8_t*>(copy.data()));
  return copy.to_float32();
}

Weights Weights::operator[](std::string_view name) const {
  return Weights(*file_, fmt::format("{}{}.", prefix_, name));
}

Tensor Weights::tensor(std::string_view name) const {
  std::optional<Tensor> found = file_->find(prefix_ + std::string(name));
  if (!found) fail(ErrorKind::model, "its weights have no tensor '{}{}'", prefix_, name);
  return *std::move(found);
}

Linear Weights::linear(GraphBuilder& builder) const {
  builder.set_scope(prefix_.substr(0, prefix_.size() - 1));
  return {builder, tensor("weight"), file_->find(prefix_ + "bias")};
}

Expr Weights::layer_norm(const Expr& x, float epsilon) const {
  return tercel::layer_norm(x, tensor("weight"), tensor("bias"), epsilon);
}

Convolution Weights::convolution(std::int64_t stride, std::int64_t dilation) const {
  const Tensor weights = tensor("weight");
  const std::int64_t padding = weights.rank() == 4 ? weights.shape()[2] / 2 * dilation : 0;
  return {weights, file_->find(prefix_ + "bias"), {stride, stride}, {padding, padding}, {dilation, dilation}};
}

BatchNorm Weights::batch_norm() const {
  return {tensor("weight"), tensor("bias"), tensor("running_mean"), tensor("running_var")};
}

}  // namespace tercel
