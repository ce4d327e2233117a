#include "formats/coreml/coreml.h"

#include <array>

#include "base/error.h"
#include "formats/coreml/program.h"
#include "formats/coreml/schema.h"
#include "formats/metadata.h"
#include "graph/edit.h"

namespace tercel {
namespace coreml {
namespace {

using protobuf::Message;

// Where coremltools puts them. The weights are beside the model.
constexpr std::string_view kModelFile = "Data/com.apple.CoreML/model.mlmodel";
constexpr std::string_view kWeightsFile = "weights/weight.bin";

Metadata metadata_of(Message model) {
  Value map = Value::map();
  for (const Message& entry :
       model[ModelField::description][DescriptionField::metadata].all(MetadataField::user_defined))
    map.append(std::string(entry.text(Message::kKey)), Value::scalar(std::string(entry.text(Message::kValue))));
  return read_metadata(map);
}

/// From what the NMS stage reads: [anchors, 4] of centres and sizes in 0..1, and [anchors, classes and padding].
Expr raw_head(Message nms, Scope& scope, const Metadata& metadata) {
  const Expr picture(scope.builder, "images");
  const Expr width = size_of(picture, 3);
  const Expr height = size_of(picture, 2);
  const Expr boxes =
      scope.expr(scope.at(nms.text(NmsField::coordinates_input))) * to_float(concat({width, height, width, height}, 0));
  Expr scores = scope.expr(scope.at(nms.text(NmsField::confidence_input)));
  if (!metadata.names.empty()) scores = slice(scores, 1, 0, metadata.names.size());
  return unsqueeze(transpose(concat({boxes, scores}, 1), {1, 0}), 0);
}

ModelFile import_model(Message model, std::string_view weights) {
  ModelFile file{.format = kCoreMlFormat, .metadata = metadata_of(model)};
  const std::vector<Message> stages = model[ModelField::pipeline].all(PipelineField::models);
  if (!stages.empty() && (stages.size() != 2 || !stages[1].has(ModelField::nms)))
    fail(ErrorKind::model, "this pipeline is not a network followed by NMS, which is the only kind that Tercel reads");
  const Message network = stages.empty() ? model : stages[0];
  if (!network.has(ModelField::program)) {
    fail(ErrorKind::model,
         "this is an old-style Core ML model, and Tercel reads only ML Programs. Export it with "
         "format=coreml, which gives an .mlpackage");
  }

  const Message input = network[ModelField::description][DescriptionField::inputs][FeatureField::type];
  file.metadata.takes_bgr = input[FeatureTypeField::image].integer(ImageField::color_space) == kBgrColorSpace;
  GraphBuilder builder("coreml");
  Scope scope{builder, weights};
  const std::vector<std::string> results =
      lower_program(network[ModelField::program], input.has(FeatureTypeField::image), scope);
  if (stages.empty()) {
    for (const std::string& name : results) builder.output(op("Identity", {scope.expr(scope.at(name))}).name());
  } else {
    builder.output(raw_head(stages[1][ModelField::nms], scope, file.metadata).name());
    file.metadata.holds_nms = false;
  }
  GraphModel graph = std::move(builder).model({{"", kBuiltOpset}});
  prune(graph.graph);
  declare_outputs(graph);
  return file.with_graph(std::move(graph));
}

}  // namespace
}  // namespace coreml

// It starts as ONNX does, with a version, but the field that holds the model has a number that ONNX never reaches.
bool is_coreml(const ModelSource& source) {
  if (source.is_folder()) return source.find(coreml::kModelFile).has_value();
  return source.head().starts_with('\x08') && protobuf::has_field(source.content(), [](const protobuf::Field& field) {
           return field.number() >= coreml::ModelField::first_kind;
         });
}

ModelFile open_coreml(const ModelSource& source, const OpenOptions& options) {
  if (source.is_folder()) return open_part(source.path(), coreml::kModelFile, open_coreml, options);
  std::optional<ModelSource> weights;
  if (const std::optional<fs::path> file = source.find(coreml::kWeightsFile)) weights.emplace(*file);
  return coreml::import_model(protobuf::Message(source.content()), weights ? weights->content() : "");
}

std::vector<std::string> coreml_companions(const fs::path& /*file*/) { return {std::string(coreml::kWeightsFile)}; }

}  // namespace tercel
