#include "base/limits.h"
#include "formats/metadata.h"
#include "formats/pytorch/heads.h"
#include "formats/pytorch/modules.h"

namespace tercel {
namespace {

/// The legacy head, in which each cell has several anchor boxes. All values here are [batch, channels, anchors].
class ObjectnessHead {
 public:
  ObjectnessHead(const Part& m, const Exprs& maps, std::int64_t values_per_anchor) {
    const std::int64_t levels = std::ssize(maps);
    const std::int64_t per_cell = m.integer("na", 1);
    constexpr std::int64_t kMostKinds = 64;
    if (per_cell > kMostKinds / levels) m.refuse("it has too many anchors for each cell");
    const Tensor strides = m.tensor("stride").reshaped({levels});
    const Tensor sizes = m.tensor("anchors").reshaped({levels, per_cell, 2});
    for (std::int64_t level = 0; level < levels; ++level) {
      const Convolution all = read_convolution(m["m"].at(level));
      if (!all.bias || all.weights.rank() != 4) m.refuse("its convolutions are not those of YOLOv5");
      const Tensor weights = all.weights.reshaped({per_cell, values_per_anchor, all.weights.shape()[1], 1, 1});
      const Tensor biases = all.bias->reshaped({per_cell, values_per_anchor});
      for (std::int64_t anchor = 0; anchor < per_cell; ++anchor) {
        add_values(maps[level], weights[anchor], biases[anchor]);
        add_priors(maps[level], strides.elements<const float>()[level], sizes[level][anchor]);
      }
    }
  }

  Expr rows(std::int64_t classes, std::int64_t coefficients) const {
    const Expr values = concat(others_, 2);
    const Expr strides = concat(strides_, 2);
    const Expr centers = (sigmoid(slice(values, 1, 0, 2)) * 2.0F + concat(corners_, 2)) * strides;
    const Expr growth = sigmoid(slice(values, 1, 2, 4)) * 2.0F;
    Exprs columns{centers, growth * growth * (concat(sizes_, 2) * strides), sigmoid(concat(objectness_, 2)),
                  sigmoid(slice(values, 1, 4, 4 + classes))};
    if (coefficients > 0) columns.push_back(slice(values, 1, 4 + classes));
    return transpose(join(columns), {0, 2, 1});
  }

 private:
  /// Objectness gets a convolution of its own, so that the sparse head can leave out the other where that is low.
  void add_values(const Expr& map, const Tensor& weights, const Tensor& biases) {
    constexpr std::int64_t kObjectness = 4;
    std::vector<float> other_weights;
    std::vector<float> other_biases;
    for (std::int64_t row = 0; row < weights.shape()[0]; ++row) {
      if (row == kObjectness) continue;
      std::ranges::copy(weights[row].elements<const float>(), std::back_inserter(other_weights));
      other_biases.push_back(biases.elements<const float>()[row]);
    }
    const auto flattened = [&](std::span<const float> matrix, std::span<const float> bias) {
      const std::int64_t rows = std::ssize(bias);
      const Convolution convolution{Tensor::of({rows, weights.shape()[1], 1, 1}, matrix), Tensor::of({rows}, bias)};
      return reshape(convolution(map), {0, rows, size_of(map, 2) * size_of(map, 3)});
    };
    objectness_.push_back(flattened(weights[kObjectness].elements<const float>(),
                                    biases.elements<const float>().subspan(kObjectness, 1)));
    others_.push_back(flattened(other_weights, other_biases));
  }

  /// `size` is in cells.
  void add_priors(const Expr& map, float stride, const Tensor& size) {
    const Grid grid = grid_of(map);
    const Operands one_row{1, 1, size_of(grid.rows, 0)};
    corners_.push_back(join({reshape(grid.columns, {1, 1, -1}), reshape(grid.rows, {1, 1, -1})}) - 0.5F);
    strides_.push_back(expand(stride, one_row));
    sizes_.push_back(expand(map.constant(Tensor::of({1, 2, 1}, size.elements<const float>())), one_row));
  }

  // Each has an item for each anchor box of each level.
  Exprs objectness_;
  Exprs others_;
  Exprs corners_;
  Exprs strides_;
  Exprs sizes_;
};

/// Moves each block of pixels into channels, or back.
Expr moved_between_space_and_depth(const Part& m, const Expr& x) {
  return op(m.type() == "Contract" ? "SpaceToDepth" : "DepthToSpace", {x},
            {integer_attribute("blocksize", m.integer("gain", 1))});
}

constexpr Table<ModuleClass> kYolov5Modules{
    {{"CrossConv"}, [](const Part& m, const Expr& x) { return with_shortcut(m, x, m["cv2"](m["cv1"](x))); }},
    {{"C3SPP"}, [](const Part& m, const Expr& x) { return find_module_rule(Package::yolov5, "C3")(m, x); }},
    {{"Contract", "Expand"}, moved_between_space_and_depth},
};

}  // namespace

std::span<const ModuleClass> yolov5_blocks() { return kYolov5Modules; }

HeadTensors yolov5_head(const Part& m, const HeadInputs& inputs) {
  const bool has_masks = m.type() == "Segment";
  const std::int64_t classes = m.integer("nc", 1);
  const std::int64_t coefficients = has_masks ? m.integer("nm", 1) : 0;
  if (classes > limits::kClasses || coefficients > limits::kClasses) m.refuse("it has too many classes or masks");
  HeadTensors head{{ObjectnessHead(m, inputs.maps, 5 + classes + coefficients).rows(classes, coefficients)},
                   {.task = has_masks ? Task::segment : Task::detect,
                    .layout = Layout::yolov5,
                    .classes = static_cast<int>(classes),
                    .extras = static_cast<int>(coefficients),
                    .arithmetic = kYolov5Arithmetic,
                    .thresholds = kObjectnessThresholds}};
  if (has_masks) {
    head.outputs.push_back(m["proto"](inputs.maps.front()));
    head.layout.prototype_output = 1;
  }
  return head;
}

}  // namespace tercel
