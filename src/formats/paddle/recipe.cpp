#include "formats/paddle/recipe.h"

#include <algorithm>

#include "base/error.h"
#include "base/limits.h"
#include "base/text.h"
#include "formats/metadata.h"
#include "formats/paddle/lower.h"
#include "formats/paddle/transforms.h"
#include "graph/inference/inference.h"

namespace tercel::paddle {
namespace {

constexpr float kLegacyLineConf = 0.5F;

/// What a graph with no recipe shows of itself. A size that is open is kDynamic.
struct Outline {
  Shape input;
  Shape output;
  bool takes_scale_factor = false;
};

Shape sizes_of(const Type& type) {
  Shape shape;
  for (const Dim& dim : type.shape.value_or(Dims{}))
    shape.push_back(dim.constant().value_or(0) > 0 ? *dim.constant() : kDynamic);
  return shape;
}

Outline outline_of(const Subject& subject) {
  const Graph& graph = subject.model.graph;
  Outline outline;
  for (const ValueInfo* input : graph.required_inputs()) {
    if (sizes_of(input->type).size() == 4) outline.input = sizes_of(input->type);
    outline.takes_scale_factor = outline.takes_scale_factor || input->name == "scale_factor";
  }
  if (subject.declared_input.size() == 4) outline.input = subject.declared_input;
  if (graph.outputs.size() != 1 || outline.input.empty()) return outline;
  try {
    outline.output = sizes_of(infer_shapes(subject.model).types.at(&graph).at(graph.outputs[0].name));
  } catch (const Error&) {
    outline.output = sizes_of(graph.outputs[0].type);  // Its runtime may still take it.
  }
  return outline;
}

int side_or(std::int64_t declared, int usual) {
  return declared > 0 && declared <= limits::kInputSide ? static_cast<int>(declared) : usual;
}

/// PaddleOCR 2's for a program, and RapidOCR's for what Paddle2ONNX or another tool has converted.
void assume_text_detector(const GraphModel& model, Metadata& metadata) {
  const bool is_converted = model.graph.name != kGraphName;
  set_text_detector(is_converted ? Fit::at_least : Fit::at_most, is_converted ? 736 : 960, metadata);
  metadata.levels = is_converted ? kSignedLevels : kImageNetLevels;
  if (is_converted) metadata.text_rules = {.box_thresh = 0.5F, .unclip_ratio = 1.6F, .use_dilation = true};
  metadata.text_rules.line_conf = kLegacyLineConf;
}

void assume_line_classifier(Metadata& metadata) {
  set_text_line({192, 48}, metadata);
  metadata.task = Task::classify;
  metadata.fit = Fit::short_line;
  metadata.names = {"0", "180"};
  metadata.conf = 0.9F;
}

void assume_picture_model(Task task, Size size, Metadata& metadata) {
  metadata.task = task;
  metadata.imgsz = size;
  metadata.stride = 1;
  metadata.levels = kImageNetLevels;
  metadata.fit = task == Task::classify ? Fit::center_crop : Fit::stretch;
  metadata.resampling = {.interpolation = task == Task::classify ? Interpolation::bilinear : Interpolation::bicubic,
                         .arithmetic = kPaddleArithmetic,
                         .crop_fraction = task == Task::classify ? 224.0 / 256 : 1};
}

/// Of PaddleDetection's models that take a `scale_factor`, only PicoDet has depthwise 5 x 5 convolutions and a softmax
/// over the bins of each box's sides.
bool has_picodet_layers(const Graph& graph) {
  const auto is_depthwise_5x5 = [](const Node& node) {
    return node.is("Conv") && node.integer("group", 1) > 1 && node.integers("kernel_shape", {}) == Index{5, 5};
  };
  const auto is_softmax = [](const Node& node) { return node.is("Softmax"); };
  return std::ranges::any_of(graph.nodes, is_depthwise_5x5) && std::ranges::any_of(graph.nodes, is_softmax);
}

void assume_recipe(const Subject& subject, Metadata& metadata) {
  constexpr int kTallestLine = 64;
  const auto [input, output, takes_scale_factor] = outline_of(subject);
  if (input.size() != 4 || input[1] != 3) return;
  const bool is_certain = subject.is_for_ocr || !metadata.dictionary.empty();
  const bool takes_lines = is_certain || (input[2] > 0 && input[2] <= kTallestLine && input[3] != input[2]);
  std::string_view guess;
  if (takes_scale_factor) {
    assume_picture_model(Task::detect, {side_or(input[3], 640), side_or(input[2], 640)}, metadata);
    metadata.guess = "PicoDet, with a bicubic resize and ImageNet's mean and deviation";
    if (!has_picodet_layers(subject.model.graph)) {
      metadata.obstacle =
          "PaddleDetection's models differ in how their pictures are prepared. Put its infer_cfg.yml beside it";
    }
  } else if (output.size() == 4 && output[1] == 1 && (is_certain || input[2] == kDynamic)) {
    assume_text_detector(subject.model, metadata);
    guess = "PaddleOCR's text detector";
  } else if (output.size() == 3 && takes_lines) {
    set_text_line({320, side_or(input[2], 48)}, metadata);
    guess = "PaddleOCR's text recogniser";
  } else if (output.size() == 2 && output[1] == 2 && takes_lines) {
    assume_line_classifier(metadata);
    guess = "PaddleOCR's line classifier";
  } else if (output.size() == 2) {
    assume_picture_model(Task::classify, {side_or(input[3], 224), side_or(input[2], 224)}, metadata);
    metadata.lacks_recipe = true;
  }
  if (!is_certain && !guess.empty()) metadata.guess = guess;
}

/// The lines of the only .txt file beside it with one of these words in its name.
std::vector<std::string> list_beside(const fs::path& file, std::initializer_list<std::string_view> words) {
  std::vector<fs::path> lists;
  std::error_code unreadable;
  for (const fs::path& path :
       fs::directory_iterator(file.empty() ? file : fs::absolute(file).parent_path(), unreadable)) {
    const std::string name = lowercase(path.filename().string());
    const auto is_in_name = [&](std::string_view word) { return name.find(word) != std::string::npos; };
    if (name.ends_with(".txt") && !name.starts_with('.') && std::ranges::any_of(words, is_in_name))
      lists.push_back(path);
  }
  if (lists.size() != 1) return {};
  return concerning(lists[0].filename().string(), ErrorKind::model,
                    [&] { return read_lines(lists[0], ErrorKind::model); });
}

std::optional<fs::path> find_config(const fs::path& file) {
  for (const std::string_view name : kConfigNames) {
    if (!file.empty() && fs::exists(file.parent_path() / name)) return file.parent_path() / name;
  }
  return std::nullopt;
}

}  // namespace

bool is_from_paddle(const GraphModel& model) { return lowercase(model.graph.name).starts_with(kGraphName); }

void find_recipe(const Subject& subject, Metadata& metadata) {
  if (const std::optional<fs::path> config = find_config(subject.file)) {
    try {
      Metadata stated = metadata;
      read_transforms(Config::read(*config), stated);
      metadata = std::move(stated);
    } catch (const Error& error) {
      metadata.obstacle = error.what();
    }
  } else if (is_from_paddle(subject.model) || subject.is_for_ocr || !metadata.dictionary.empty() ||
             subject.model.graph.required_inputs().size() > 1) {
    assume_recipe(subject, metadata);
  }

  if (metadata.fit == Fit::line && metadata.dictionary.empty()) {
    metadata.dictionary = list_beside(subject.file, {"dict", "keys"});
  } else if (metadata.task && metadata.task != Task::ocr && metadata.names.empty()) {
    metadata.names = list_beside(subject.file, {"label"});
  }
}

}  // namespace tercel::paddle
