#include <algorithm>

#include "base/error.h"
#include "base/protobuf.h"
#include "formats/metadata.h"
#include "formats/native/native.h"
#include "graph/onnx/fields.h"

namespace tercel {
namespace {

using protobuf::Field;
using protobuf::Message;

constexpr std::string_view kProgramFile = "saved_model.pb";

// clang-format off
struct SavedModelField { enum : std::uint8_t { meta_graph = 2 }; };
struct MetaGraphField { enum : std::uint8_t { graph = 2 }; };
struct GraphField { enum : std::uint8_t { node = 1 }; };
struct NodeField { enum : std::uint8_t { name = 1, operation = 2 }; };
// clang-format on

/// Protobuf, inside OpenVINO, would write its complaints to stderr.
void check_graph(const Message& graph) {
  const std::vector<Message> nodes = graph.all(GraphField::node);
  const auto is_whole = [](const Message& node) { return node.has(NodeField::name) && node.has(NodeField::operation); };
  if (nodes.empty() || !std::ranges::all_of(nodes, is_whole)) refuse_damaged();
}

ModelFile with_tensorflow_ways(ModelFile file) {
  file.metadata.may_normalise = true;
  file.interface.maps_follow_input = true;
  return file;
}

}  // namespace

// Its first field is its version, 1, where ONNX has its own. Only ONNX has a field 7.
bool is_saved_model(const ModelSource& source) {
  if (source.is_folder()) return source.find(kProgramFile).has_value();
  const auto is_onnx_graph = [](const Field& field) { return field.number() == onnx::ModelField::graph; };
  return source.head().starts_with("\x08\x01\x12") && !protobuf::has_field(source.content(), is_onnx_graph);
}

ModelFile open_saved_model(const ModelSource& source, const OpenOptions& options) {
  if (source.is_folder()) return open_part(source.path(), kProgramFile, open_saved_model, options);
  check_for_mistake(source.head());
  check_graph(Message(source.content())[SavedModelField::meta_graph][MetaGraphField::graph]);
  if (source.path().filename() != kProgramFile) {
    fail(ErrorKind::model, "this is the program of a SavedModel, which must be {} in its folder", kProgramFile);
  }
  return with_tensorflow_ways({.format = kSavedModelFormat,
                               .path = fs::absolute(source.path()).parent_path(),
                               .metadata = read_metadata_file(source.find(kMetadataFile))});
}

std::vector<std::string> saved_model_companions(const fs::path& /*file*/) {
  return {"variables/variables.index", "variables/variables.data-00000-of-00001", std::string(kMetadataFile)};
}

bool is_graph_def(const ModelSource& source) {
  return source.head().starts_with('\n') && protobuf::has_field(source.content(), [](const Field& field) {
           const Message node(field.number() == GraphField::node ? field.bytes() : "");
           return !node.text(NodeField::name).empty() && !node.text(NodeField::operation).empty();
         });
}

ModelFile open_graph_def(const ModelSource& source, const OpenOptions& /*options*/) {
  check_graph(Message(source.content()));
  // Ultralytics leaves the metadata with the SavedModel that it froze.
  const auto yaml = source.find(fs::path(source.path().stem().string() + "_saved_model") / kMetadataFile);
  return with_tensorflow_ways(
      copy_of(kGraphDefFormat, source.content(), read_metadata_file(yaml ? yaml : source.find(kMetadataFile))));
}

}  // namespace tercel
