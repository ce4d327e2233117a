#include "cpu/ops/products.h"

#include <map>

#include "base/text.h"
#include "cpu/ops/layout.h"
#include "cpu/ops/operators.h"

namespace tercel::cpu {
namespace {

void multiply(const float* a, const float* b, Extent rows, Extent depth, Extent columns, float* to) {
  std::vector<double> sums(columns);
  for (Extent row = 0; row < rows; ++row) {
    std::ranges::fill(sums, 0);
    for (Extent k = 0; k < depth; ++k) {
      const double factor = a[row * depth + k];
      for (Extent column = 0; column < columns; ++column) sums[column] += factor * b[k * columns + column];
    }
    to = std::ranges::copy(sums, to).out;
  }
}

Tensors matrix_product(const Operands& in) {
  const Stacks stacks(in.floats(0).shape(), in.floats(1).shape());
  const auto& [batch, rows, depth, columns, shape, loops] = stacks;
  const Tensor y = in.make(ElementType::float32, shape);
  for (Extent matrix = 0; y.count() > 0 && matrix < stacks.count(); ++matrix) {
    const Offsets<2> at = stacks.operands_of(matrix);
    multiply(in[0].elements<const float>().data() + at[0] * rows * depth,
             in[1].elements<const float>().data() + at[1] * depth * columns, rows, depth, columns,
             y.elements<float>().data() + matrix * rows * columns);
  }
  return {y};
}

Tensors general_product(const Operands& in) {
  const auto operand = [&](std::size_t index, const char* flag) {
    const Tensor& stored = in.floats(index);
    const bool is_turned = in.node.integer(flag, 0) != 0 && stored.rank() >= 2;
    return is_turned ? permuted(in, stored, last_axes_swapped(stored.rank())) : stored;
  };
  require(in[1].rank() == 2, "its second input is no matrix");
  const Tensors operands{operand(0, "transA"), operand(1, "transB")};
  const Tensor y = matrix_product(in.with(operands)).front();

  const Tensor addend = in.has(2) && in.real("beta", 1) != 0 ? in.floats(2) : in.zeros(ElementType::float32, {});
  const float alpha = in.real("alpha", 1);
  const float beta = in.real("beta", 1);
  for_each_element<1>(y.shape(), {broadcast_strides(addend.shape(), y.shape())},
                      [&, next = y.elements<float>().data()](const Offsets<1>& at) mutable {
                        *next = alpha * *next + beta * addend.elements<const float>()[at[0]];
                        ++next;
                      });
  return {y};
}

/// The letters of an Einsum's one or two inputs, and of its output.
std::vector<std::string> terms_of(const Node& node) {
  std::string equation = node.text("equation", "");
  std::erase(equation, ' ');
  std::erase(equation, '-');
  std::ranges::replace(equation, '>', ',');
  const std::vector<std::string_view> terms = split(equation, ',');
  return {terms.begin(), terms.end()};
}

const char* lacks_in_einsum(const Node& node) {
  const std::string equation = node.text("equation", "");
  const bool is_plain = equation.find("->") != std::string::npos && equation.find('.') == std::string::npos;
  return is_plain && node.inputs.size() <= 2 ? nullptr : "an ellipsis, an implied output or three inputs";
}

Tensors einstein_sum(const Operands& in) {
  std::vector<std::string> terms = terms_of(in.node);
  require(terms.size() == in.count() + 1 && in.count() <= 2, "its equation does not fit its inputs");
  if (in.count() == 1) terms.emplace(terms.begin() + 1);
  const ElementType type = in[0].type();
  Tensors tensors{in[0], in.count() > 1 ? in.like_first(1) : in.cast(Tensor::of({}, std::array{1.0F}), type)};

  std::map<char, Extent> sizes;
  for (std::size_t i = 0; i < 2; ++i) {
    require(terms[i].size() == tensors[i].rank(), "its equation does not fit its inputs");
    for (std::size_t axis = 0; axis < terms[i].size(); ++axis) {
      Extent& size = sizes.try_emplace(terms[i][axis], 1).first->second;
      size = broadcast_shape({size}, {tensors[i].shape()[axis]}).front();
    }
  }
  Shape result;
  for (const char letter : terms[2]) {
    require(sizes.contains(letter), "no input has the axis '{}'", letter);
    result.push_back(sizes[letter]);
  }
  tensors.push_back(in.zeros(type, result));

  Shape shape;
  std::array<Index, 3> strides;
  for (const auto& [letter, size] : sizes) {
    shape.push_back(size);
    for (std::size_t i = 0; i < 3; ++i) {
      const Index own = broadcast_strides(tensors[i].shape(), tensors[i].shape());
      Extent& stride = strides[i].emplace_back();
      for (std::size_t axis = 0; axis < own.size(); ++axis) stride += terms[i][axis] == letter ? own[axis] : 0;
    }
  }
  count_of(shape);
  with_type(type, [&]<class T>(T /*zero*/) {
    const std::array data{tensors[0].elements<T>(), tensors[1].elements<T>(), tensors[2].elements<T>()};
    for_each_element<3>(shape, strides, [&](const Offsets<3>& at) {
      data[2][at[2]] = kPlus(data[2][at[2]], kTimes(data[0][at[0]], data[1][at[1]]));
    });
  });
  return {tensors[2]};
}

constexpr Table<Operator> kProductOperators{
    {"Einsum", einstein_sum, false, 0, lacks_in_einsum},
    {"Gemm", general_product, true},
    {"MatMul", matrix_product, true},
};

}  // namespace

Stacks::Stacks(Shape left, Shape right) {
  const bool fit =
      !left.empty() && !right.empty() && left.back() == right[right.size() - std::min<std::size_t>(right.size(), 2)];
  if (!fit) fail(ErrorKind::model, "the shapes {} and {} cannot be multiplied", to_string(left), to_string(right));
  depth = left.back();
  rows = left.size() > 1 ? left[left.size() - 2] : 1;
  columns = right.size() > 1 ? right.back() : 1;
  if (left.size() > 1) result.push_back(rows);
  if (right.size() > 1) result.push_back(columns);

  left.resize(left.size() - std::min<std::size_t>(left.size(), 2));
  right.resize(right.size() - std::min<std::size_t>(right.size(), 2));
  batch = broadcast_shape(left, right);
  count_of(batch);
  result.insert(result.begin(), batch.begin(), batch.end());
  loops = loops_over<2>(batch, {broadcast_strides(left, batch), broadcast_strides(right, batch)});
}

std::span<const Operator> product_operators() { return kProductOperators; }

}  // namespace tercel::cpu
