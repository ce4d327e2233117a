#include "backends/opencv/rewrite.h"

#include <algorithm>

#include "base/error.h"
#include "graph/builder.h"
#include "graph/constant.h"
#include "graph/edit.h"
#include "graph/flow.h"
#include "graph/rearrange.h"
#include "passes/passes.h"

namespace tercel {
namespace {

// From set 13 on Split and Squeeze take as inputs what OpenCV looks for among their attributes.
constexpr std::int64_t kOpset = 11;

class Rewriter {
 public:
  explicit Rewriter(const GraphModel& model)
      : inference_(infer_shapes(model)),
        types_(inference_.types.at(&model.graph)),
        flow_(model.graph),
        builder_(model.graph, "opencv") {}

  Graph rewrite() && {
    for (Node& node : builder_.take_nodes()) {
      count_axes_from_the_front(node);
      if (node.is_one_of({"Add", "Sub", "Mul", "Div"}) && node.inputs.size() == 2) write_out_broadcast(node);
      builder_.add(std::move(node));
    }
    return std::move(builder_).graph();
  }

 private:
  [[noreturn]] static void refuse(const Node& node, std::string_view reason) {
    fail(ErrorKind::model, "OpenCV cannot run {}: {}. Another back end can", node.describe(), reason);
  }

  Shape shape_of(const Node& node, const std::string& value) const {
    const std::optional<Dims>& dims = types_.at(value).shape;
    Shape shape;
    for (const Dim& size : dims.value_or(Dims{})) shape.push_back(size.constant().value_or(kDynamic));
    if (!dims || std::ranges::count(shape, kDynamic) > 0) refuse(node, "its sizes depend on the data");
    return shape;
  }

  void count_axes_from_the_front(Node& node) {
    if (!node.is_one_of({"Concat", "Slice", "Softmax", "Split"})) return;
    const auto rank = std::ssize(shape_of(node, node.inputs.at(0)));
    const auto from_front = [&](Index axes) {
      for (std::int64_t& axis : axes) axis += axis < 0 ? rank : 0;
      return axes;
    };
    for (Attribute& attribute : node.attributes) {
      if (attribute.name == "axis") attribute.integers = from_front(attribute.integers);
    }
    if (const auto axes =
            node.op_type == "Slice" && node.inputs.size() > 3 ? inference_.integers(node.inputs[3]) : std::nullopt)
      node.inputs[3] = builder_.integers(from_front(*axes));
  }

  /// OpenCV broadcasts scalars, and a factor that is computed. Of anything else it guesses the axis.
  void write_out_broadcast(Node& node) {
    const Shape result = shape_of(node, node.outputs.at(0));
    const bool is_sum = node.is_one_of({"Add", "Sub"});
    for (std::string& operand : node.inputs) {
      const Shape shape = shape_of(node, operand);
      const Constant* constant = flow_.constant(operand);
      if (constant == nullptr) {
        const bool is_factor = node.op_type == "Mul" && flow_.is_data(node.inputs[0]) && flow_.is_data(node.inputs[1]);
        if (shape != result && !is_factor) refuse(node, "it broadcasts a value that is computed");
      } else if (element_count(shape) > 1) {
        if (node.op_type == "Div" && &operand == node.inputs.data())
          refuse(node, "it divides a table by a computed value");
        Shape full = result;
        if (!is_sum) full.front() = 1;  // A table of factors starts after the batch.
        if (shape.size() == full.size() && shape.front() > full.front())
          refuse(node, "its factors differ within a batch");
        operand = builder_.constant(expanded(node, *constant, full));
      }
    }
  }

  static Tensor expanded(const Node& node, const Constant& constant, const Shape& shape) {
    const std::optional<std::vector<double>> elements = real_elements(constant);
    if (!elements) refuse(node, "it does not compute in float32");
    Tensor tensor(ElementType::float32, shape);
    std::ranges::transform(broadcast_elements(constant.shape, shape), tensor.elements<float>().begin(),
                           [&](std::size_t index) { return static_cast<float>((*elements)[index]); });
    return tensor;
  }

  Inference inference_;
  const ValueTypes& types_;
  Flow flow_;
  GraphBuilder builder_;
};

}  // namespace

GraphModel rewritten_for_opencv(GraphModel model, const Shape& input) {
  picture_input(model.graph) = Dims(input.begin(), input.end());
  fold_constants(model);
  if (model.opset() > kOpset) convert_opset(model, kOpset);
  model.graph = Rewriter(model).rewrite();
  prune(model.graph);
  return model;
}

}  // namespace tercel
