#include "formats/onnx/onnx.h"

#include <protozero/pbf_reader.hpp>

#include "base/error.h"
#include "base/text.h"
#include "formats/metadata.h"

namespace tercel {
namespace {

constexpr std::uint32_t message_field(std::uint32_t number) {
  return protozero::tag_and_type(number, protozero::pbf_wire_type::length_delimited);
}

// Of ModelProto, and of its StringStringEntryProto.
constexpr std::uint32_t kGraph = message_field(7);
constexpr std::uint32_t kOpsetImport = message_field(8);
constexpr std::uint32_t kMetadataProps = message_field(14);
constexpr std::uint32_t kKey = message_field(1);
constexpr std::uint32_t kValue = message_field(2);

void read_property(protozero::pbf_reader entry, Value& properties) {
  std::string key;
  std::string value;
  while (entry.next()) {
    switch (entry.tag_and_type()) {
      case kKey: key = entry.get_string(); break;
      case kValue: value = entry.get_string(); break;
      default: entry.skip();
    }
  }
  properties.append(std::move(key), Value::scalar(std::move(value)));
}

}  // namespace

// ONNX has no magic number, but every writer starts with field 1, the IR version.
bool is_onnx(const fs::path& /*path*/, std::string_view head) { return head.starts_with('\x08'); }

ModelFile open_onnx(const fs::path& path) {
  const MappedFile file(File::open(path, ErrorKind::model));
  return {kOnnxFormat, path, {}, read_onnx_metadata(file.bytes())};
}

Metadata read_onnx_metadata(std::span<const std::uint8_t> bytes) {
  Value properties = Value::map();
  bool has_graph = false;
  bool has_opset = false;
  const std::string_view text = as_text(bytes);
  try {
    for (protozero::pbf_reader model(text.data(), text.size()); model.next();) {
      has_graph |= model.tag_and_type() == kGraph;
      has_opset |= model.tag_and_type() == kOpsetImport;
      if (model.tag_and_type() == kMetadataProps) {
        read_property(model.get_message(), properties);
      } else {
        model.skip();
      }
    }
  } catch (const protozero::end_of_buffer_exception&) {
    fail(ErrorKind::model, "the ONNX file is cut short after {} bytes; copy or download it again", bytes.size());
  } catch (const protozero::exception&) {
    fail(ErrorKind::model, "the file is damaged, or is not ONNX");
  }
  if (!has_graph || !has_opset) {
    fail(ErrorKind::model, "the file has no {}: it is cut short, or is not ONNX", has_graph ? "operator set" : "graph");
  }
  return read_metadata(properties);
}

}  // namespace tercel
