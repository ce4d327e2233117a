#include "formats/pytorch/open_vocabulary.h"
#include <algorithm>
#include <cmath>
#include <numeric>
#include "base/error.h"
#include "formats/pytorch/modules.h"

namespace tercel {
namespace {

constexpr float kShortest = 1e-12F;  // Of a vector that is scaled to length 1, as in PyTorch.

/// Nothing if it is the number 1, and not learnt.
std::optional<Tensor> learnt_scale(const Part& m) {
  return m.attribute("scale").number() == 1 ? std::nullopt : m.find_tensor("scale");
}

Expr weighed_by_texts(const Part& m, const Expr& x, const Expr& texts) {
  const std::int64_t heads = m.integer("nh", 1);
  const std::int64_t head_width = m.integer("hc", 1);
  const Expr guides = transpose(reshape(m["gl"](texts), {0, 0, heads, head_width}), {0, 2, 1, 3});
  const Expr pixels = reshape(m.has("ec") ? m["ec"](x) : x, {0, heads, head_width, -1});
  const Expr nearest = max_along(matmul(guides, pixels), 2) / std::sqrt(static_cast<float>(head_width));
  Expr gates = sigmoid(nearest + for_each_channel(x, m.tensor("bias")));
  if (const std::optional<Tensor> scale = learnt_scale(m)) gates = gates * for_each_channel(x, *scale);
  const Expr values = m["proj_conv"](x);
  const Expr by_head = reshape(values, {0, heads, size_of(values, 1) / heads, -1});
  return reshape(by_head * gates, {op("Shape", {values})});
}

Tensor with_rows_of_length(const Tensor& vectors, float length) {
  const Tensor result = Tensor::of(vectors.shape(), vectors.elements<const float>());
  for (std::int64_t row = 0; row < result.shape()[0]; ++row) {
    const std::span<float> values = result[row].elements<float>();
    const float own = std::sqrt(std::inner_product(values.begin(), values.end(), values.begin(), 0.0F));
    for (float& value : values) value *= length / std::max(own, kShortest);
  }
  return result;
}

}  // namespace

std::optional<Tensor> read_class_vectors(const Part& model) {
  for (const std::string_view name : {"txt_feats", "pe"}) {
    if (!TorchFile::is_tensor(model.attribute(name))) continue;
    const Tensor vectors = model.tensor(name);
    if (vectors.rank() != 3 || vectors.shape()[0] != 1 || vectors.count() == 0)
      fail(ErrorKind::model, "its {} has the shape {}, and not a vector for each class", name,
           to_string(vectors.shape()));
    return vectors.reshaped({vectors.shape()[1], vectors.shape()[2]});
  }
  return std::nullopt;
}

void check_classes_are_set(const Metadata& metadata) {
  const std::vector<std::string>& names = metadata.names;
  bool are_numbers = true;
  for (std::size_t i = 0; i < names.size(); ++i) are_numbers = are_numbers && names[i] == std::to_string(i);
  if (are_numbers || std::ssize(names) != metadata.layout.value().classes)
    fail(ErrorKind::model, "its classes are not set. Call set_classes, and save the model afterwards");
}

Expr guided_block(const Part& m, const Expr& x, const Expr& texts) {
  Exprs maps = chained(halve(m["cv1"](x)), m["m"].children());
  maps.push_back(weighed_by_texts(m["attn"], maps.back(), texts));
  return m["cv2"](join(maps));
}

Expr texts_after_looking(const Part& m, const Exprs& maps, const Expr& texts) {
  Exprs patches;
  for (const Expr& map : maps)
    patches.push_back(tokens_of(m["im_pools"].at(patches.size())(m["projections"].at(patches.size())(map))));
  const Expr seen = concat(patches, 1);
  const Expr queries = expand(m["query"](texts), {size_of(seen, 0), 1, 1});
  const Expr change =
      m["proj"](attend(queries, m["key"](seen), m["value"](seen), m.integer("ec", 1), m.integer("nh", 1)));
  const std::optional<Tensor> scale = learnt_scale(m);
  return (scale ? change * texts.constant(*scale) : change) + texts;
}

Expr likeness_to_texts(const Part& embedder, const Part& comparer, const Expr& map, const Tensor& class_vectors) {
  const auto scalar = [&](std::string_view name) {
    return comparer.tensor(name).reshaped({1}).elements<const float>()[0];
  };
  const Tensor matrix = with_rows_of_length(class_vectors, std::exp(scalar("logit_scale")));
  const float bias = scalar("bias");
  if (comparer.type() == "ContrastiveHead") {
    const Expr vectors = embedder(map);
    const Expr lengths = op("Sqrt", {op("ReduceSum", {vectors * vectors, 1})});
    const Convolution products{matrix.reshaped({matrix.shape()[0], matrix.shape()[1], 1, 1})};
    return products(vectors) / op("Max", {lengths, kShortest}) + bias;
  }

  // With a BatchNorm in place of the scaling to length 1, all of it folds into the embedder's last convolution.
  std::vector<Part> steps = embedder.children();
  if (comparer.type() != "BNContrastiveHead" || steps.empty() || steps.back().type() != "Conv2d")
    comparer.refuse("Tercel does not know this module. Export the model to ONNX, and give that file");
  Convolution last = read_convolution(steps.back());
  steps.pop_back();
  last.fold(read_batch_norm(comparer["norm"]));
  last.project(matrix);
  for (float& each : last.bias.value().elements<float>()) each += bias;
  return last(chained({map}, steps).back());
}

}  // namespace tercel
