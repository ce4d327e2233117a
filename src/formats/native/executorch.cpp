#include <cctype>

#include "formats/flat_table.h"
#include "formats/metadata.h"
#include "formats/native/native.h"

namespace tercel {
namespace {

// The header that follows the identifier, in a file whose weights lie after its program. In bytes from the start.
constexpr std::size_t kHeaderAt = 8;
constexpr std::size_t kProgramSizeAt = 16;
constexpr std::size_t kSegmentsAt = 24;

// clang-format off
struct ProgramField { enum : std::uint8_t { plans = 1, segments = 4 }; };
struct SegmentField { enum : std::uint8_t { offset = 0, size = 1 }; };
// clang-format on

void check_extents(std::string_view content) {
  const FlatTable program = FlatTable::root(content);
  if (program.tables(ProgramField::plans).empty()) refuse_damaged();
  if (!content.substr(kHeaderAt).starts_with("eh")) return;
  const std::uint64_t start = header_number(content, kSegmentsAt);
  if (header_number(content, kProgramSizeAt) > content.size() || start > content.size()) refuse_damaged();
  for (const FlatTable& segment : program.tables(ProgramField::segments)) {
    const auto offset = segment.number<std::uint64_t>(SegmentField::offset);
    const auto size = segment.number<std::uint64_t>(SegmentField::size);
    if (size > content.size() - start || (size > 0 && offset > content.size() - start - size)) refuse_damaged();
  }
}

}  // namespace

bool is_executorch(const ModelSource& source) {
  const std::span<const std::uint8_t> bytes = source.bytes();
  return bytes.size() >= kHeaderAt && source.head().substr(4, 2) == "ET" && std::isdigit(bytes[6]) != 0 &&
         std::isdigit(bytes[7]) != 0;
}

ModelFile open_executorch(const ModelSource& source, const OpenOptions& /*options*/) {
  check_extents(source.content());
  return copy_of(kExecuTorchFormat, source.content(), read_metadata_file(source.find(kMetadataFile)));
}

}  // namespace tercel
