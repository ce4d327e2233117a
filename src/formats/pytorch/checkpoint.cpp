#include "formats/pytorch/checkpoint.h"

#include <algorithm>
#include <numeric>

#include "base/error.h"
#include "formats/network/network.h"
#include "formats/pytorch/description.h"
#include "formats/pytorch/heads.h"
#include "formats/pytorch/modules.h"

namespace tercel {
namespace {

using pickle::Object;

bool is_module(const Object& object) { return !object["_modules"].is_none(); }

bool holds_tensors(const Object& dict) {
  return std::ranges::any_of(dict.entries, [](const auto& entry) { return TorchFile::is_tensor(*entry.second); });
}

[[noreturn]] void refuse_without_model(const Object& root, const Object& found) {
  const auto is_state = [](const auto& entry) { return holds_tensors(*entry.second); };
  if (holds_tensors(root) || std::ranges::any_of(root.entries, is_state)) {
    fail(ErrorKind::model,
         "this is a bare state dict: it has weights, but not the modules that they belong to. Give the "
         "checkpoint that Ultralytics saved, such as best.pt");
  }
  if (!found.class_name().empty()) {
    fail(ErrorKind::model, "it holds no model, but a call to {}.{}. Nothing was run", found.class_module(),
         found.class_name());
  }
  fail(ErrorKind::model, "it holds no model under 'ema' or 'model'");
}

/// The averaged weights are the ones that training validated. A model may also be saved bare, in its YOLO object,
/// or beside its teacher.
const Object& find_model(const Object& root) {
  const Object* model = &root;
  if (root.kind == Object::Kind::dict || !root.entries.empty())
    model = root["ema"].is_none() ? &root["model"] : &root["ema"];
  if (!is_module(*model)) refuse_without_model(root, *model);
  if (const Object& student = (*model)["_modules"]["student_model"]; is_module(student)) model = &student;
  if (const Object& inner = (*model)["_modules"]["model"]; !inner["yaml"].is_none()) model = &inner;

  if (model->class_module().starts_with("models.") || model->class_module().starts_with("yolov5.models.")) {
    fail(ErrorKind::model,
         "this checkpoint comes from the legacy YOLOv5 repository, or a fork of it. Export it to ONNX "
         "there, with 'python export.py --weights best.pt --include onnx', and give that file");
  }
  if (!root["modelopt"].entries.empty()) {
    fail(ErrorKind::model, "it comes from quantisation-aware training. Export it to ONNX, and give that file");
  }
  if ((*model)["_modules"]["model"].class_name() != "Sequential") {
    fail(ErrorKind::model, "it holds a {}.{}, which is not an Ultralytics model. Export it to ONNX, and give that file",
         model->class_module(), model->class_name());
  }
  return *model;
}

/// The layers so far, and their outputs.
class Layers {
 public:
  Layers(std::vector<Part> parts, Expr input) : parts_(std::move(parts)), input_(std::move(input)) {}

  /// Builds all but the head.
  void build() {
    while (outputs_.size() + 1 < parts_.size()) {
      outputs_.push_back(build_next());
      parts_[outputs_.size() - 1].check_all_weights_are_read();
    }
  }

  const Part& next() const { return parts_[outputs_.size()]; }

  Exprs inputs_of_next() const {
    Exprs maps;
    for (const std::int64_t source : sources_of_next()) maps.push_back(source < 0 ? input_ : outputs_[source]);
    return maps;
  }

  std::vector<Layer> described() const {
    std::vector<Layer> layers;
    for (const Expr& output : outputs_) layers.push_back({std::string(parts_[layers.size()].type()), output.name()});
    return layers;
  }

 private:
  /// -1 is the model's input.
  Index sources_of_next() const {
    Index sources = next().integers("f");
    for (std::int64_t& source : sources) {
      if (source < 0) source += std::ssize(outputs_);
      if (source >= std::ssize(outputs_) || source < (outputs_.empty() ? -1 : 0))
        next().refuse("it reads a layer that does not precede it");
    }
    if (sources.empty()) next().refuse("it has no input");
    return sources;
  }

  Expr build_next() const {
    const Exprs maps = inputs_of_next();
    input_.builder().set_scope(next().path());
    if (next().type() == "Concat") return concat(maps, next().integer("d", -4));
    if (next().type() == "CBFuse") return fuse_pieces(maps);
    if (maps.size() > 1 && find_module_rule(next().type()) != nullptr) next().refuse("it has several inputs");
    return next()(maps.front());
  }

  /// Adds one piece of each CBLinear to the last input.
  Expr fuse_pieces(const Exprs& maps) const {
    const Index sources = sources_of_next();
    const Index pieces = next().integers("idx");
    Expr sum = maps.back();
    for (std::size_t i = 0; i + 1 < maps.size(); ++i) {
      const Index sizes = parts_[std::max<std::int64_t>(sources[i], 0)].integers("c2s");
      if (i >= pieces.size() || pieces[i] < 0 || pieces[i] >= std::ssize(sizes))
        next().refuse("it takes a piece that is not there");
      const std::int64_t start = std::accumulate(sizes.begin(), sizes.begin() + pieces[i], std::int64_t{0});
      const Expr piece = slice(maps[i], 1, start, start + sizes[pieces[i]]);
      const Expr height = size_of(maps.back(), 2);
      sum = sum + resize_to(piece, height, size_of(maps.back(), 3), "nearest");
    }
    return sum;
  }

  std::vector<Part> parts_;
  Expr input_;
  Exprs outputs_;
};

}  // namespace

bool is_checkpoint(const ModelSource& source) { return source.head().starts_with("PK\x03\x04"); }

ModelFile open_checkpoint(const ModelSource& source, const OpenOptions& options) {
  TorchFile torch(source.bytes());
  TorchImport import{torch};
  const Part model(import, find_model(torch.root()), "");
  std::vector<Part> parts = model["model"].children();
  if (parts.empty()) fail(ErrorKind::model, "its model has no layers");

  ModelFile file{.format = kCheckpointFormat, .metadata = describe_checkpoint(torch.root(), model)};
  Network network(file.metadata.channels.value_or(3));
  Layers layers(std::move(parts), apply_transforms(torch, model, network.input(), file.metadata));
  layers.build();
  const Head head = import_head(layers.next(), {layers.inputs_of_next(), options.nms_free});

  file.layers = layers.described();
  file.levels = static_cast<int>(layers.inputs_of_next().size());
  file.metadata.head = layers.next().type();
  file.metadata.set_layout(head.layout);
  std::move(network).finish(head.outputs, file);
  return file;
}

}  // namespace tercel
