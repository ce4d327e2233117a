#include "formats/pytorch/checkpoint.h"

#include <algorithm>

#include "base/error.h"
#include "formats/network/network.h"
#include "formats/pytorch/description.h"
#include "formats/pytorch/heads.h"
#include "formats/pytorch/modules.h"
#include "formats/pytorch/open_vocabulary.h"
#include "formats/pytorch/transforms.h"
#include "formats/rfdetr/checkpoint.h"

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
         "checkpoint that Ultralytics saved, such as best.pt; a timm model's folder; or an export to ONNX");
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

  if (!root["modelopt"].entries.empty()) {
    fail(ErrorKind::model, "it comes from quantisation-aware training. Export it to ONNX, and give that file");
  }
  if ((*model)["_modules"]["model"].class_name() != "Sequential") {
    fail(ErrorKind::model,
         "it holds a {}.{}, which is no model of Ultralytics or YOLOv5. Export it to ONNX, and give that file",
         model->class_module(), model->class_name());
  }
  return *model;
}

/// What a layer gives: one map, or a list of them.
struct Output {
  Expr map;     ///< For a list, the map that stands for it in `embed` and `visualize`.
  Exprs items;  ///< Empty unless it is a list.
};

/// The layers so far, and their outputs.
class Layers {
 public:
  Layers(std::vector<Part> parts, const Expr& input, const std::optional<Tensor>& class_vectors)
      : parts_(std::move(parts)), input_{input} {
    if (class_vectors && is_guided()) texts_ = unsqueeze(input.constant(*class_vectors), 0);
  }

  /// Builds all but the head.
  void build() {
    while (outputs_.size() + 1 < parts_.size()) {
      outputs_.push_back(build_next());
      parts_[outputs_.size() - 1].check_all_weights_are_read();
    }
  }

  const Part& next() const { return parts_[outputs_.size()]; }

  /// From several layers, or from one that gives a list.
  Exprs inputs_of_next() const {
    const std::vector<Output> sources = sources_of_next();
    Exprs maps;
    for (const Output& source : sources) {
      if (!source.items.empty() && sources.size() > 1) next().refuse("one of its inputs is a list of maps");
      if (!source.items.empty()) return source.items;
      maps.push_back(source.map);
    }
    return maps;
  }

  std::vector<Layer> described() const {
    std::vector<Layer> layers;
    layers.reserve(outputs_.size());
    for (const Output& output : outputs_)
      layers.push_back({std::string(parts_[layers.size()].type()), output.map.name()});
    return layers;
  }

 private:
  std::vector<Output> sources_of_next() const {
    std::vector<Output> sources;
    for (std::int64_t source : next().integers("f")) {
      if (source < 0) source += std::ssize(outputs_);  // Then -1 is the model's input.
      if (source >= std::ssize(outputs_) || source < (outputs_.empty() ? -1 : 0))
        next().refuse("it reads a layer that does not precede it");
      Output& output = sources.emplace_back(source < 0 ? input_ : outputs_[source]);
      output.map = next().latest(output.map);
      for (Expr& item : output.items) item = next().latest(item);
    }
    if (sources.empty()) next().refuse("it has no input");
    return sources;
  }

  bool is_guided() const { return std::ranges::count(parts_, "C2fAttn", &Part::type) > 0; }

  const Expr& texts() const {
    if (!texts_) next().refuse("it has no classes. Call set_classes, and save the model afterwards");
    return *texts_;
  }

  Output build_next() {
    const Part& m = next();
    input_.map.builder().set_scope(m.path());
    if (m.type() == "CBFuse") return {fuse_pieces()};
    const Exprs maps = inputs_of_next();
    if (m.type() == "Concat") return {concat(maps, m.integer("d", -4))};
    if (m.type() == "C2fAttn") return {guided_block(m, maps.front(), texts())};
    if (m.type() == "ImagePoolingAttn") {
      texts_ = texts_after_looking(m, maps, texts());
      return {maps.front()};
    }
    if (m.type() == "Index") return {item_of(maps, m.integer("index", -std::ssize(maps)))};
    if (maps.size() > 1 && m.has_rule()) m.refuse("it has several inputs");
    if (m.type() == "TorchVision" && m.flag("split")) {
      const Exprs stages = chained(maps, m["m"].children());
      return {stages.back(), stages};
    }
    const Expr map = m(maps.front());
    return {map, m.type() == "CBLinear" ? split_into(map, 1, m.integers("c2s")) : Exprs()};
  }

  /// A negative index counts from the end.
  Expr item_of(const Exprs& list, std::int64_t index) const {
    if (index < -std::ssize(list) || index >= std::ssize(list)) next().refuse("it takes a piece that is not there");
    return list[index < 0 ? index + std::ssize(list) : index];
  }

  /// Adds one piece of each CBLinear to the last input.
  Expr fuse_pieces() const {
    const std::vector<Output> sources = sources_of_next();
    const Index pieces = next().integers("idx");
    if (pieces.size() + 1 < sources.size()) next().refuse("it takes a piece that is not there");
    const Expr& last = sources.back().map;
    Expr sum = last;
    for (std::size_t i = 0; i + 1 < sources.size(); ++i) {
      const Expr height = size_of(last, 2);
      sum = sum + resize_to(item_of(sources[i].items, pieces[i]), height, size_of(last, 3), "nearest");
    }
    return sum;
  }

  std::vector<Part> parts_;
  Output input_;
  std::optional<Expr> texts_;  // Of YOLO-World, which some of its layers read and one changes.
  std::vector<Output> outputs_;
};

}  // namespace

bool is_checkpoint(const ModelSource& source) { return source.head().starts_with("PK\x03\x04"); }

ModelFile open_checkpoint(const ModelSource& source, const OpenOptions& options) {
  TorchFile torch(source.bytes());
  if (is_rf_detr(torch.root())) return open_rf_detr(torch);
  TorchImport import{torch};
  const Part model(import, find_model(torch.root()), "");
  std::vector<Part> parts = model["model"].children();
  if (parts.empty()) fail(ErrorKind::model, "its model has no layers");

  ModelFile file{.format = kCheckpointFormat, .metadata = describe_checkpoint(torch.root(), model)};
  NetworkBuilder network(file.metadata.channels.value_or(3));
  const std::optional<Tensor> class_vectors = read_class_vectors(model);
  Layers layers(std::move(parts), network.input(), class_vectors);
  layers.build();
  const HeadTensors head = import_head(layers.next(), {layers.inputs_of_next(), options.nms_free, class_vectors});

  file.layers = layers.described();
  file.levels = static_cast<int>(layers.inputs_of_next().size());
  file.metadata.head = layers.next().type();
  file.metadata.set_layout(head.layout);
  if (layers.next().is_from(Package::yolov5)) {
    add_yolov5_recipe(file.metadata);
  } else if (head.layout.task == Task::classify) {
    read_transforms(torch, model.attribute("transforms"), file.metadata);
  }
  if (class_vectors) check_classes_are_set(file.metadata);
  std::move(network).finish(head.outputs, file);
  return file;
}

}  // namespace tercel
