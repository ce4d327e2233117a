#include <algorithm>
#include <array>
#include <numeric>

#include "base/error.h"
#include "base/text.h"
#include "graph/edit.h"
#include "graph/expr.h"
#include "graph/inference/inference.h"
#include "passes/passes.h"

namespace tercel {
namespace {

/// Operators whose changes from set 11 to 22 are all listed in this file. Those that only gained types are not.
constexpr std::string_view kKnown =
    "Abs Add And ArgMax ArgMin AveragePool BatchNormalization Cast Ceil Clip Concat Constant ConstantOfShape Conv "
    "ConvTranspose Cos Div Equal Erf Exp Expand Flatten Floor Gather GatherElements GatherND Gemm GlobalAveragePool "
    "GlobalMaxPool Greater GridSample HardSigmoid HardSwish Identity LayerNormalization LeakyRelu Less Log MatMul Max "
    "MaxPool Min Mod Mul Neg NonMaxSuppression NonZero Not Or Pad Pow PRelu Range Reciprocal ReduceMax ReduceMean "
    "ReduceMin ReduceProd ReduceSum Relu Reshape Resize Round ScatterElements ScatterND Shape Sigmoid Sin Slice "
    "Softmax "
    "Softplus Split Sqrt Squeeze Sub Sum Tanh Tile TopK Transpose Unsqueeze Where";

struct Change {
  std::string_view operators;
  std::int64_t since;
  std::string_view attribute;
  std::string_view neutral;  ///< Of a new attribute: the value that means what the operator did before.
};

constexpr auto kNewOperators = std::to_array<Change>({{"HardSwish", 14}, {"GridSample", 16}});

/// These became the second input.
constexpr auto kMovedAttributes = std::to_array<Change>({
    {"Split", 13, "split"},
    {"Squeeze Unsqueeze ReduceSum", 13, "axes"},
    {"ReduceMax ReduceMean ReduceMin ReduceProd", 18, "axes"},
});

constexpr auto kNewAttributes = std::to_array<Change>({
    {"ArgMax ArgMin", 12, "select_last_index", "0"},
    {"GatherND", 12, "batch_dims", "0"},
    {"ReduceSum", 13, "noop_with_empty_axes", "0"},
    {"Reshape", 14, "allowzero", "0"},
    {"BatchNormalization", 14, "training_mode", "0"},
    {"Shape", 15, "start", "0"},
    {"Shape", 15, "end"},
    {"ScatterElements ScatterND", 16, "reduction", "none"},
    {"ReduceMax ReduceMean ReduceMin ReduceProd", 18, "noop_with_empty_axes", "0"},
    {"Resize", 18, "antialias", "0"},
    {"Resize", 18, "keep_aspect_ratio_policy", "stretch"},
    {"Resize", 18, "axes"},
    {"AveragePool", 19, "dilations", "1"},
    {"Cast", 19, "saturate", "1"},
});

std::optional<Attribute> take_attribute(Node& node, std::string_view name) {
  const auto found = std::ranges::find(node.attributes, name, &Attribute::name);
  if (found == node.attributes.end()) return std::nullopt;
  std::optional<Attribute> taken = std::move(*found);
  node.attributes.erase(found);
  return taken;
}

std::int64_t take_integer(Node& node, std::string_view name, std::int64_t fallback) {
  const std::optional<Attribute> taken = take_attribute(node, name);
  return taken && !taken->integers.empty() ? taken->integers.front() : fallback;
}

bool is_neutral(const Attribute& attribute, std::string_view neutral) {
  return std::ranges::all_of(attribute.integers,
                             [&](std::int64_t value) { return std::to_string(value) == neutral; }) &&
         std::ranges::all_of(attribute.strings, [&](const std::string& value) { return value == neutral; });
}

class Converter {
 public:
  Converter(const GraphModel& model, std::int64_t to)
      : inference_(infer_shapes(model)),
        types_(inference_.types.at(&model.graph)),
        builder_(model.graph, "opset"),
        from_(model.opset()),
        to_(to) {}

  Graph convert() && {
    for (Node& node : builder_.take_nodes()) {
      if (canonical_domain(node.domain).empty()) {
        convert(node);
      } else {
        builder_.add(std::move(node));
      }
    }
    return std::move(builder_).graph();
  }

 private:
  bool gains(std::int64_t since) const { return from_ < since && since <= to_; }
  bool loses(std::int64_t since) const { return to_ < since && since <= from_; }

  [[noreturn]] void refuse(const Node& node, std::string_view reason) const {
    fail(ErrorKind::argument, "{} cannot be taken from opset {} to {}: {}", node.describe(), from_, to_, reason);
  }

  void convert(Node& node) {
    if (!is_one_of(node.op_type, kKnown)) refuse(node, "Tercel does not know how its operator has changed");
    for (const Change& change : kNewOperators) {
      if (is_one_of(node.op_type, change.operators) && loses(change.since))
        refuse(node, fmt::format("it needs opset {}", change.since));
    }
    for (const Change& change : kNewAttributes) {
      if (!is_one_of(node.op_type, change.operators) || !loses(change.since)) continue;
      const std::optional<Attribute> taken = take_attribute(node, change.attribute);
      if (taken && !is_neutral(*taken, change.neutral))
        refuse(node, fmt::format("its {} needs opset {}", change.attribute, change.since));
    }
    for (const Change& change : kMovedAttributes) {
      if (is_one_of(node.op_type, change.operators)) move_attribute(node, change);
    }
    if (node.op_type == "LayerNormalization" && loses(17)) return write_out_layer_norm(node);
    if (node.op_type == "Softmax" && (gains(13) || loses(13))) return convert_softmax(node);
    if (node.op_type == "Min" && loses(12) && node.inputs.size() == 2 &&
        types_.at(node.inputs[0]).element == ElementType::int64) {
      const Expr a(builder_, node.inputs[0]);  // It took only floats.
      const Expr b(builder_, node.inputs[1]);
      return finish(node, op("Where", {a < b, a, b}));
    }
    adjust(node);
    builder_.add(std::move(node));
  }

  void move_attribute(Node& node, const Change& change) {
    if (gains(change.since)) {
      if (const auto taken = take_attribute(node, change.attribute))
        node.inputs.push_back(builder_.integers(taken->integers));
    }
    if (!loses(change.since) || node.inputs.size() < 2) return;
    if (!node.inputs[1].empty())
      node.attributes.push_back(integers_attribute(std::string(change.attribute), constant_list(node, node.inputs[1])));
    node.inputs.resize(1);
  }

  Index constant_list(const Node& node, const std::string& name) const {
    const std::optional<Index> list = inference_.integers(name);
    if (!list) refuse(node, "its second input is computed");
    return *list;
  }

  /// The changes that concern one operator each.
  void adjust(Node& node) {
    if (node.op_type == "Split") {
      take_attribute(node, "num_outputs");
      const bool has_sizes = node.inputs.size() > 1 && !node.inputs[1].empty();
      if (to_ >= 18 && !has_sizes)
        node.attributes.push_back(integer_attribute("num_outputs", std::ssize(node.outputs)));
    }
    if (node.op_type == "Resize" && loses(13)) {
      node.inputs.resize(std::max<std::size_t>(node.inputs.size(), 3));  // The region and the scales must be there.
      std::replace(node.inputs.begin(), node.inputs.begin() + 3, std::string(),
                   builder_.constant(Tensor(ElementType::float32, {0})));
    }
    if (node.op_type == "Pad" && loses(18) && node.inputs.size() > 3) refuse(node, "its axes need opset 18");
    if (node.op_type == "GridSample" && (gains(20) || loses(20))) {
      if (const auto mode = take_attribute(node, "mode"); mode && !mode->strings.empty()) {
        const std::string& name = mode->strings.front();  // "bilinear" became "linear", and "bicubic" "cubic".
        const std::string plain = name.starts_with("bi") ? name.substr(2) : name;
        node.attributes.push_back(string_attribute("mode", to_ >= 20 || plain == "nearest" ? plain : "bi" + plain));
      }
    }
  }

  /// Before set 13 it flattened the axes from `axis` on, so the two agree only on the last.
  void convert_softmax(Node& node) {
    const std::optional<Dims>& shape = types_.at(node.inputs.at(0)).shape;
    if (!shape || shape->empty()) refuse(node, "the rank of its input is unknown");
    const std::int64_t rank = std::ssize(*shape);
    const std::int64_t axis = (take_integer(node, "axis", from_ < 13 ? 1 : -1) % rank + rank) % rank;
    const Expr x(builder_, node.inputs[0]);
    if (axis == rank - 1) return finish(node, softmax(x, axis));
    if (from_ < 13) refuse(node, "it flattens its input");
    Index swap(rank);
    std::iota(swap.begin(), swap.end(), 0);
    std::swap(swap[axis], swap.back());
    finish(node, transpose(softmax(transpose(x, swap), rank - 1), swap));
  }

  void write_out_layer_norm(Node& node) {
    if (take_integer(node, "axis", -1) != -1 || node.outputs.size() > 1 ||
        types_.at(node.inputs.at(0)).element != ElementType::float32) {
      refuse(node, "this form of it needs opset 17");
    }
    const std::optional<Attribute> epsilon = take_attribute(node, "epsilon");
    const auto input = [&](std::size_t index) { return Expr(builder_, node.inputs.at(index)); };
    const auto mean = [](const Expr& x) { return op("ReduceMean", {x}, {integers_attribute("axes", {-1})}); };
    const Expr centered = input(0) - mean(input(0));
    const Expr deviation =
        op("Sqrt", {mean(centered * centered) + (epsilon && !epsilon->reals.empty() ? epsilon->reals.front() : 1e-5F)});
    const Expr scaled = centered / deviation * input(1);
    finish(node, node.inputs.size() > 2 && !node.inputs[2].empty() ? scaled + input(2) : scaled);
  }

  void finish(const Node& node, const Expr& value) { builder_.stand_in(value.name(), node.outputs.at(0)); }

  Inference inference_;
  const ValueTypes& types_;
  GraphBuilder builder_;
  std::int64_t from_;
  std::int64_t to_;
};

}  // namespace

void convert_opset(GraphModel& model, std::int64_t opset) {
  const std::int64_t own = model.opset();
  if (own == opset) return;
  if (std::min(own, opset) < kOldestExportOpset || std::max(own, opset) > kNewestExportOpset ||
      !model.functions.empty()) {
    fail(ErrorKind::argument,
         "it cannot be taken from opset {} to {}: Tercel converts graphs without functions, from {} to {}", own, opset,
         kOldestExportOpset, kNewestExportOpset);
  }
  model.graph = Converter(model, opset).convert();
  prune(model.graph);
  model.opsets.erase("ai.onnx");
  model.opsets[""] = opset;
  if (opset > 18)
    model.ir_version = std::max<std::int64_t>(model.ir_version, opset > 20 ? 10 : 9);  // That brought them.
  infer_shapes(model);  // Refuses what the older operators cannot do, such as a split that is not even.
}

}  // namespace tercel
