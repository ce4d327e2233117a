// The heads that predict at each cell of a pyramid of maps. All values here are [batch, channels, anchors].

#include <numbers>

#include "base/limits.h"
#include "formats/pytorch/heads.h"
#include "formats/pytorch/modules.h"
#include "formats/pytorch/open_vocabulary.h"

namespace tercel {
namespace {

/// Fusing a model drops the branch that it will not use, or in older files fills it with Identity.
bool has_branch(const Part& m, const std::string& prefix) {
  return m.has(prefix + "cv2") && m[prefix + "cv2"].at(0).type() != "Identity";
}

Expr prototypes(const Part& m, const Exprs& maps) {
  Expr merged = maps.front();
  if (m.type() == "Proto26") {
    for (std::size_t level = 1; level < maps.size(); ++level) {
      const auto factor = static_cast<float>(std::uint64_t{1} << level);
      merged = merged + resize_by(m["feat_refine"].at(level - 1)(maps[level]), factor, factor, "nearest");
    }
    merged = m["feat_fuse"](merged);
  } else if (m.type() != "Proto") {
    m.refuse("Tercel does not know this module. Export the model to ONNX, and give that file");
  }
  return proto(m, merged);
}

class AnchorHead {
 public:
  AnchorHead(const Part& m, const HeadInputs& inputs)
      : m_(m),
        maps_(inputs.maps),
        class_vectors_(inputs.class_vectors),
        one_to_one_(has_branch(m, "one2one_") && (inputs.nms_free || !has_branch(m, ""))),
        anchors_(place_anchors()) {}

  HeadTensors build() const {
    HeadLayout layout{Task::detect, one_to_one_ ? Layout::one_to_one : Layout::raw,
                      static_cast<int>(m_.integer("nc", 1))};
    layout.thresholds.agnostic = m_.type().starts_with("YOLOE");
    const Exprs sides = halve(distances());
    const bool is_open = m_.type().starts_with("World") || m_.type().starts_with("YOLOE");
    if (is_open && class_vectors_ && !m_.flag("is_fused"))
      layout.classes = static_cast<int>(class_vectors_->shape()[0]);
    const Expr scores = sigmoid(is_open ? likenesses(layout.classes) : branch({"cv3"}, layout.classes));
    if (m_.type().starts_with("OBB")) {
      layout.task = Task::obb;
      layout.extras = 1;
      const Expr angle = angles();
      return {{join({rotated_boxes(sides[0], sides[1], angle), scores, angle})}, layout};
    }

    const Expr boxes = upright_boxes(sides[0], sides[1]);
    if (m_.type().starts_with("Segment") || m_.type().starts_with("YOLOESegment")) {
      layout.task = Task::segment;
      layout.extras = static_cast<int>(m_.integer("nm", 1));
      layout.prototype_output = 1;
      return {{join({boxes, scores, branch({is_open ? "cv5" : "cv4"}, layout.extras)}), prototypes(m_["proto"], maps_)},
              layout};
    }
    if (m_.type().starts_with("Pose")) {
      const Index shape = m_.pair("kpt_shape");
      if (shape[0] < 1 || shape[0] > limits::kClasses || shape[1] < 2 || shape[1] > 3)
        m_.refuse("its kpt_shape is not [count, 2 or 3]");
      layout.task = Task::pose;
      layout.keypoints = {static_cast<int>(shape[0]), static_cast<int>(shape[1])};
      layout.extras = layout.keypoints.count * layout.keypoints.values;
      return {{join({boxes, scores, keypoints(layout.keypoints)})}, layout};
    }
    return {{join({boxes, scores})}, layout};
  }

 private:
  struct Anchors {
    Expr centers;  ///< [1, 2, anchors], in cells.
    Expr strides;  ///< [1, 1, anchors].
  };

  Anchors place_anchors() const {
    constexpr std::size_t kMostLevels = 8;
    const Tensor strides = m_.tensor("stride");
    if (strides.count() != maps_.size() || maps_.size() > kMostLevels)
      m_.refuse("it has not one stride for each of its inputs");
    Exprs centers;
    Exprs sizes;
    for (std::size_t level = 0; level < maps_.size(); ++level) {
      const Grid grid = grid_of(maps_[level]);
      centers.push_back(join({reshape(grid.columns, {1, 1, -1}), reshape(grid.rows, {1, 1, -1})}) + 0.5F);
      sizes.push_back(expand(strides.elements<const float>()[level], {1, 1, size_of(grid.rows, 0)}));
    }
    return {concat(centers, 2), concat(sizes, 2)};
  }

  Part module_of(std::string_view list, std::size_t level) const {
    return m_[std::string(one_to_one_ ? "one2one_" : "").append(list)].at(level);
  }

  /// Joins the maps that `make` gives for the levels.
  Expr at_all_levels(std::int64_t channels, auto make) const {
    Exprs levels;
    for (std::size_t level = 0; level < maps_.size(); ++level) {
      const Expr map = make(level);
      levels.push_back(reshape(map, {0, channels, size_of(map, 2) * size_of(map, 3)}));
    }
    return concat(levels, 2);
  }

  /// Takes each level through its own module of each of these lists.
  Expr branch(std::initializer_list<std::string_view> lists, std::int64_t channels) const {
    return at_all_levels(channels, [&](std::size_t level) {
      Expr map = maps_[level];
      for (const std::string_view list : lists) {
        const Part step = module_of(list, level);
        map = step(map);
        step.check_all_weights_are_read();
      }
      return map;
    });
  }

  /// The logits of a head that compares each anchor with the classes' texts. Fusing has folded those into its layers.
  Expr likenesses(std::int64_t classes) const {
    if (m_.flag("is_fused")) return branch({"cv3"}, classes);
    if (!class_vectors_) m_.refuse("it has no classes. Call set_classes, and save the model afterwards");
    return at_all_levels(classes, [&](std::size_t level) {
      return likeness_to_texts(module_of("cv3", level), module_of("cv4", level), maps_[level], *class_vectors_);
    });
  }

  /// To the left, top, right and bottom, in cells. With several bins for a side, the expected bin.
  Expr distances() const {
    const std::int64_t bins = m_.integer("reg_max", 1);
    Expr logits = branch({"cv2"}, 4 * bins);
    if (bins == 1) return logits;
    const Expr chances = softmax(transpose(reshape(logits, {0, 4, bins, -1}), {0, 2, 1, 3}), 1);
    return reshape(m_["dfl"]["conv"](chances), {0, 4, -1});
  }

  Expr upright_boxes(const Expr& to_top_left, const Expr& to_bottom_right) const {
    const Expr top_left = anchors_.centers - to_top_left;
    const Expr bottom_right = anchors_.centers + to_bottom_right;
    return join({(top_left + bottom_right) / 2.0F, bottom_right - top_left}) * anchors_.strides;
  }

  Expr angles() const {
    const Expr values = branch({"cv4"}, 1);
    return m_.type() == "OBB26" ? values : (sigmoid(values) - 0.25F) * std::numbers::pi_v<float>;
  }

  Expr rotated_boxes(const Expr& to_top_left, const Expr& to_bottom_right, const Expr& angle) const {
    const Exprs offset = halve((to_bottom_right - to_top_left) / 2.0F);
    const Expr cosine = op("Cos", {angle});
    const Expr sine = op("Sin", {angle});
    const Expr turned = join({offset[0] * cosine - offset[1] * sine, offset[0] * sine + offset[1] * cosine});
    return join({turned + anchors_.centers, to_top_left + to_bottom_right}) * anchors_.strides;
  }

  Expr keypoints(KeypointShape shape) const {
    const bool is_26 = m_.type() == "Pose26";
    const std::int64_t channels = std::int64_t{shape.count} * shape.values;
    const Expr values = reshape(is_26 ? branch({"cv4", "cv4_kpts"}, channels) : branch({"cv4"}, channels),
                                {0, shape.count, shape.values, -1});
    const Expr offsets = slice(values, 2, 0, 2);
    const Expr cells = is_26 ? offsets + anchors_.centers : offsets * 2.0F + (anchors_.centers - 0.5F);
    Exprs parts{cells * anchors_.strides};
    if (shape.values == 3) parts.push_back(sigmoid(slice(values, 2, 2, 3)));
    return reshape(concat(parts, 2), {0, channels, -1});
  }

  const Part& m_;
  const Exprs& maps_;
  const std::optional<Tensor>& class_vectors_;
  bool one_to_one_;
  Anchors anchors_;
};

}  // namespace

HeadTensors anchor_head(const Part& m, const HeadInputs& inputs) { return AnchorHead(m, inputs).build(); }

}  // namespace tercel
