#include <cstring>

#include "base/error.h"
#include "base/text.h"
#include "formats/metadata.h"
#include "formats/native/native.h"

// An engine is TensorRT's plan. Ultralytics puts its metadata first: the length in four bytes, and then JSON.

namespace tercel {
namespace {

using Length = std::uint32_t;

/// Of TensorRT 8, of 10 and later, and of TensorRT-RTX.
bool is_plan(std::string_view content) { return is_one_of(content.substr(0, 4), {"ptrt", "ftrt", "vtrt"}); }

/// Where the plan would start after metadata. That may be past the end.
std::optional<std::size_t> end_of_prefix(std::string_view content) {
  constexpr Length kLongest = 1 << 26;
  Length length = 0;
  if (content.size() < sizeof length || !content.substr(sizeof length).starts_with("{\"")) return std::nullopt;
  std::memcpy(&length, content.data(), sizeof length);
  return length <= kLongest ? std::optional(sizeof length + length) : std::nullopt;
}

}  // namespace

bool is_engine(const ModelSource& source) { return is_plan(source.content()) || end_of_prefix(source.content()); }

ModelFile open_engine(const ModelSource& source, const OpenOptions& /*options*/) {
  constexpr std::size_t kHeaderBytes = 32;
  constexpr std::size_t kRtxSizeAt = 16;
  constexpr int kLastCore = 255;
  const std::string_view content = source.content();
  const std::size_t start = end_of_prefix(content).value_or(0);
  if (content.size() < start + kHeaderBytes) refuse_damaged();
  const std::string_view plan = content.substr(start);
  if (plan.starts_with("vtrt") && header_number(plan, kRtxSizeAt) > plan.size()) refuse_damaged();

  ModelFile file = copy_of(kTensorRtFormat, plan, {});
  if (start == 0) return file;
  const std::string_view json = content.substr(sizeof(Length), start - sizeof(Length));
  file.metadata = parse_metadata(json, parse_json);
  const Value keys = parse_json(json);
  if (const Value* core = keys.find("dla")) {
    file.interface.dla_core =
        concerning("metadata: dla", ErrorKind::model, [&] { return core->integer(0, kLastCore); });
  }
  return file;
}

std::string engine_prefix(std::string_view json) {
  const auto length = static_cast<Length>(json.size());
  return std::string(reinterpret_cast<const char*>(&length), sizeof length).append(json);
}

}  // namespace tercel
