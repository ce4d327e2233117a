#include <algorithm>
#include <array>
#include <map>

#include "base/text.h"
#include "graph/ops/rules.h"

namespace tercel {
namespace {

void matmul(Site& site) { site.set(0, matmul_shape(site, site.shape(0), site.shape(1))); }

void integer_matmul(Site& site) {
  site.set_element(0, ElementType::int32);
  matmul(site);
}

void quantized_matmul(Site& site) {
  site.set_element(0, site.element(7));
  site.set(0, matmul_shape(site, site.shape(0), site.shape(3)));
}

void grouped_matmul(Site& site) {
  const Dims& weights = site.shape(1, 3);
  const bool transposed = site.flag("transB");
  site.equal(site.shape(0, 2)[1], weights[transposed ? 2 : 1], "the inner sizes");
  site.set(0, {site.equal(site.shape(0)[0], site.shape(2, 2)[0], "the rows"), site.shape(2)[1],
               weights[transposed ? 1 : 2]});
}

void einsum(Site& site) {
  constexpr std::string_view kEllipsis = "...";
  std::string equation = site.text("equation");
  std::erase(equation, ' ');
  const std::size_t arrow = equation.find("->");
  const std::vector<std::string_view> terms = split(std::string_view(equation).substr(0, arrow), ',');
  if (terms.size() != site.inputs()) refuse("its equation, '{}', does not have {} operands", equation, site.inputs());

  std::map<char, Dim> sizes;
  Dims batch;
  for (std::size_t input = 0; input < terms.size(); ++input) {
    const std::string_view term = terms[input];
    const std::size_t dots = term.find(kEllipsis);
    const std::size_t letters = term.size() - (dots == std::string_view::npos ? 0 : kEllipsis.size());
    const std::span<const Dim> shape = site.shape(input, letters, dots == std::string_view::npos ? letters : kAnyRank);
    if (dots != std::string_view::npos)
      batch = site.broadcast(batch, joined(shape.subspan(dots, shape.size() - letters), {}));
    for (std::size_t i = 0; i < term.size(); ++i) {
      if (i >= dots && i < dots + kEllipsis.size()) continue;
      Dim& size = sizes.try_emplace(term[i], 1).first->second;
      size = site.broadcast({size}, {shape[i < dots ? i : shape.size() - (term.size() - i)]})[0];
    }
  }

  std::string output = arrow == std::string::npos ? std::string(kEllipsis) : equation.substr(arrow + 2);
  for (const auto& [letter, size] : sizes) {
    if (arrow == std::string::npos && std::ranges::count(equation, letter) == 1) output += letter;
  }
  Dims shape;
  for (std::size_t i = 0; i < output.size(); ++i) {
    if (output.compare(i, kEllipsis.size(), kEllipsis) == 0) {
      shape = joined(shape, batch);
      i += kEllipsis.size() - 1;
    } else if (sizes.contains(output[i])) {
      shape.push_back(sizes[output[i]]);
    } else {
      refuse("the output of its equation, '{}', has a letter that no operand has", equation);
    }
  }
  site.set(0, shape);
}

constexpr Table<Rule> kProductRules{
    {{"MatMul"}, matmul},
    {{"MatMulInteger"}, integer_matmul},
    {{"MatMulInteger16"}, integer_matmul, "com.microsoft"},
    {{"QLinearMatMul"}, quantized_matmul},
    {{"GroupedMatMul"}, grouped_matmul},
    {{"Gemm"}, [](Site& site) { gemm(site, 1, 2); }},
    {{"Einsum"}, einsum},
};

}  // namespace

Dims matmul_shape(Site& site, Dims a, Dims b) {
  if (a.empty() || b.empty()) refuse("it cannot multiply {} by {}", to_string(a), to_string(b));
  const Dim& inner = b[b.size() - std::min<std::size_t>(b.size(), 2)];
  if (a.back() != inner)
    site.equal(a.back(), inner, fmt::format("the product of {} and {}", to_string(a), to_string(b)));
  Dims matrix;
  if (a.size() > 1) matrix.push_back(a[a.size() - 2]);
  if (b.size() > 1) matrix.push_back(b.back());
  a.resize(a.size() - std::min<std::size_t>(a.size(), 2));
  b.resize(b.size() - std::min<std::size_t>(b.size(), 2));
  return joined(site.broadcast(a, b), matrix);
}

void gemm(Site& site, std::size_t b, std::size_t c) {
  const bool any_rank = site.opset() >= 29;
  if (!any_rank) site.set(0, unknown_dims(2));
  Dims left = site.shape(0, 1, any_rank ? kAnyRank : 2);
  Dims right = site.shape(b, 2);
  if (left.size() == 1 && !any_rank) left.insert(left.begin(), 1);  // As ONNX Runtime takes a vector.
  if (site.flag("transA") && left.size() > 1) std::swap(left.back(), left[left.size() - 2]);
  if (site.flag("transB")) std::swap(right[0], right[1]);
  const Dims shape = matmul_shape(site, left, right);
  site.set(0, shape);
  if (site.has(c)) site.stretch(site.shape(c), shape, "its bias");
}

std::span<const Rule> product_rules() { return kProductRules; }

}  // namespace tercel
