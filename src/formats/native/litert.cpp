#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "base/limits.h"
#include "base/text.h"
#include "base/zip_archive.h"
#include "formats/flat_table.h"
#include "formats/metadata.h"
#include "formats/native/native.h"

namespace tercel {
namespace {

// clang-format off
struct ModelField { enum : std::uint8_t { operator_codes = 1, subgraphs = 2, buffers = 4 }; };
struct CodeField { enum : std::uint8_t { custom = 1 }; };
struct SubgraphField { enum : std::uint8_t { tensors = 0, inputs = 1, outputs = 2, operators = 3 }; };
struct LiteRtOperatorField { enum : std::uint8_t { code = 0, inputs = 1, outputs = 2 }; };
struct TensorField { enum : std::uint8_t { shape = 0, buffer = 2, name = 3, quantization = 4 }; };
struct QuantizationField { enum : std::uint8_t { scales = 2, zeros = 3 }; };
struct BufferField { enum : std::uint8_t { data = 0, offset = 1, size = 2 }; };
// clang-format on

bool needs_edge_tpu(const FlatTable& model) {
  return std::ranges::any_of(model.tables(ModelField::operator_codes),
                             [](const FlatTable& code) { return code.text(CodeField::custom) == "edgetpu-custom-op"; });
}

/// Everything that a runtime will follow lies inside the file.
void check_references(const FlatTable& model, std::size_t file_size) {
  const std::vector<FlatTable> buffers = model.tables(ModelField::buffers);
  for (const FlatTable& buffer : buffers) {
    const auto offset = buffer.number<std::uint64_t>(BufferField::offset);
    const auto size = buffer.number<std::uint64_t>(BufferField::size, buffer.text(BufferField::data).size());
    if (offset > file_size || size > file_size - offset) refuse_damaged();
  }
  const std::size_t codes = model.tables(ModelField::operator_codes).size();
  for (const FlatTable& subgraph : model.tables(ModelField::subgraphs)) {
    const std::vector<FlatTable> tensors = subgraph.tables(SubgraphField::tensors);
    const auto check_indices = [&](const FlatTable& table, int field, int lowest) {
      for (const int index : table.numbers<std::int32_t>(field)) {
        if (index < lowest || index >= std::ssize(tensors)) refuse_damaged();
      }
    };
    for (const FlatTable& tensor : tensors) {
      if (tensor.number<std::uint32_t>(TensorField::buffer) >= buffers.size()) refuse_damaged();
    }
    check_indices(subgraph, SubgraphField::inputs, 0);
    check_indices(subgraph, SubgraphField::outputs, 0);
    for (const FlatTable& operation : subgraph.tables(SubgraphField::operators)) {
      if (operation.number<std::uint32_t>(LiteRtOperatorField::code) >= codes) refuse_damaged();
      check_indices(operation, LiteRtOperatorField::inputs, -1);  // An optional one that is left out.
      check_indices(operation, LiteRtOperatorField::outputs, -1);
    }
  }
}

Interface interface_of(const FlatTable& model) {
  const std::vector<FlatTable> subgraphs = model.tables(ModelField::subgraphs);
  if (subgraphs.empty()) refuse_damaged();
  const std::vector<FlatTable> tensors = subgraphs.front().tables(SubgraphField::tensors);
  Interface interface{.maps_follow_input = true};
  for (const int ports : {SubgraphField::inputs, SubgraphField::outputs}) {
    for (const int index : subgraphs.front().numbers<std::int32_t>(ports)) {
      const FlatTable quantization = tensors[index].table(TensorField::quantization);
      const std::vector<float> scales = quantization.numbers<float>(QuantizationField::scales);
      const std::vector<std::int64_t> zeros = quantization.numbers<std::int64_t>(QuantizationField::zeros);
      if (scales.size() != 1 || zeros.size() != 1 || !std::isnormal(scales[0])) continue;
      interface.quantizations[std::string(tensors[index].text(TensorField::name))] = {scales[0],
                                                                                      static_cast<float>(zeros[0])};
    }
  }
  return interface;
}

bool has_quantised_tensors(const FlatTable& model) {
  const std::vector<FlatTable> tensors = model.tables(ModelField::subgraphs).at(0).tables(SubgraphField::tensors);
  return std::ranges::any_of(tensors, [](const FlatTable& tensor) {
    return !tensor.table(TensorField::quantization).numbers<float>(QuantizationField::scales).empty();
  });
}

/// Ultralytics appends a zip archive with a `metadata.json`. Its older versions put a Python literal there.
std::optional<Metadata> appended_metadata(const ModelSource& source) {
  constexpr std::size_t kTailBytes = 1 << 16;
  const std::string_view tail = source.content().substr(std::max(source.content().size(), kTailBytes) - kTailBytes);
  const auto names = [&](std::string_view entry) { return tail.find(entry) != std::string_view::npos; };
  if (!names("metadata.json") && !names("temp_meta.txt")) return std::nullopt;

  const ZipArchive archive(source.bytes());
  const bool is_json = archive.size("metadata.json").has_value();
  const std::string text = archive.read(is_json ? "metadata.json" : "temp_meta.txt", limits::kUnpackedBytes);
  return parse_metadata(text, is_json ? parse_json : parse_literal);
}

}  // namespace

bool is_litert(const ModelSource& source) { return source.head().size() >= 8 && source.head().substr(4, 4) == "TFL3"; }

bool is_edge_tpu(const ModelSource& source) {
  return is_litert(source) && needs_edge_tpu(FlatTable::root(source.content()));
}

ModelFile open_litert(const ModelSource& source, const OpenOptions& /*options*/) {
  const FlatTable model = FlatTable::root(source.content());
  check_references(model, source.content().size());
  const std::optional<Metadata> appended = appended_metadata(source);
  ModelFile file = copy_of(needs_edge_tpu(model) ? kEdgeTpuFormat : kLiteRtFormat, source.content(),
                           appended ? *appended : read_metadata_file(source.find(kMetadataFile)));
  file.metadata.may_normalise = true;
  file.interface = interface_of(model);
  file.is_quantised = has_quantised_tensors(model);
  return file;
}

}  // namespace tercel
