#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "base/text.h"
#include "graph/constant.h"
#include "passes/opsets/changes.h"
#include "passes/spell_out.h"

namespace tercel::opsets {
namespace {

bool is_quantizer(const Conversion& site) { return site.node.op_type == "QuantizeLinear"; }

ElementType level_type(const Conversion& site) {
  return site.scope.element(is_quantizer(site) ? site.node.outputs.at(0) : site.node.inputs.at(0));
}

Expr as_arithmetic(const Conversion& site) {
  std::optional<Expr> value = quantization_as_arithmetic(site);
  if (!value)
    refuse(fmt::format("this form of it, with {}, needs opset {}", to_string(level_type(site)), site.opset + 1));
  return *std::move(value);
}

/// Replaces a constant input of 4 bits with one of 8.
void unpack_input(const Conversion& site, std::size_t input) {
  const Constant* packed = site.has_input(input) ? site.scope.constant(site.node.inputs[input]) : nullptr;
  if (packed == nullptr || !is_one_of(to_string(packed->element), {"int4", "uint4"})) return;
  const bool is_signed = to_string(packed->element) == "int4";
  const Tensor levels(is_signed ? ElementType::int8 : ElementType::uint8, packed->shape);
  Constant pairs = *packed;
  pairs.element = ElementType::uint8;
  pairs.shape = {static_cast<std::int64_t>(levels.count() + 1) / 2};
  const std::optional<Index> bytes = integer_elements(pairs);
  if (!bytes) refuse(fmt::format("the elements of '{}' are missing", packed->name));
  for (std::size_t i = 0; i < levels.count(); ++i) {
    const std::int64_t level = ((*bytes)[i / 2] >> (i % 2 * 4)) & 0xF;
    levels.elements<std::int8_t>()[i] = static_cast<std::int8_t>(is_signed && level > 7 ? level - 16 : level);
  }
  site.node.inputs[input] = site.builder.constant(levels);
}

/// In the shape of the scale, if that is fixed.
std::optional<Tensor> zero_points(const Conversion& site) {
  Shape shape;
  for (const Dim& size : site.shape(1)) shape.push_back(size.constant().value_or(kDynamic));
  if (std::ranges::count(shape, kDynamic) > 0) return std::nullopt;
  Tensor zeros(level_type(site), shape);
  std::memset(zeros.data(), 0, zeros.byte_size());
  return zeros;
}

}  // namespace

// There was one scale for all of a tensor.
std::optional<Expr> lower_quantization_axis(const Conversion& site) {
  if (product(site.shape(1)) != 1) return as_arithmetic(site);
  erase_attribute(site.node, "axis");
  for (std::size_t input = 1; input < site.node.inputs.size(); ++input) {
    if (site.has_input(input) && site.rank(input) > 0)
      site.node.inputs[input] = op("Reshape", {site.input(input), Index()}).name();
  }
  return std::nullopt;
}

// There were no blocks and no levels of 4 or 16 bits, and only the zero point gave the type of the levels.
std::optional<Expr> lower_quantization_levels(const Conversion& site) {
  Node& node = site.node;
  const ElementType type = level_type(site);
  if (!is_quantizer(site)) {
    unpack_input(site, 0);
    unpack_input(site, 2);
  }
  if (node.integer("block_size", 0) != 0 || is_one_of(to_string(type), {"int16", "uint16"})) return as_arithmetic(site);
  if (is_quantizer(site) && !site.has_input(2) && type != ElementType::uint8 && element_size(type) > 0) {
    const std::optional<Tensor> zeros = zero_points(site);
    if (!zeros) return as_arithmetic(site);
    node.inputs.resize(2);
    node.inputs.push_back(site.builder.constant(*zeros));
  }
  erase_attribute(node, "block_size");
  erase_attribute(node, "output_dtype");
  return std::nullopt;
}

// The scale's type was that of the arithmetic, and of the real values.
std::optional<Expr> lower_quantization_precision(const Conversion& site) {
  const std::string_view attribute = is_quantizer(site) ? "precision" : "output_dtype";
  const auto stated = static_cast<ElementType>(site.node.integer(attribute, 0));
  erase_attribute(site.node, attribute);
  const ElementType type = stated == ElementType::undefined ? site.known_element(1) : stated;
  if (!is_one_of(to_string(type), {"float32", "float16", "bfloat16", "int32"}))
    refuse(fmt::format("arithmetic in {} needs opset 23", to_string(type)));
  for (std::size_t input = is_quantizer(site) ? 0 : 1; input < 2; ++input)
    site.node.inputs[input] = converted(site.input(input), site.element(input), type).name();
  return std::nullopt;
}

// It took int32 with a scale in floats, and now the two are of one type.
std::optional<Expr> raise_quantization_input(const Conversion& site) {
  if (site.element(0) == ElementType::int32) site.node.inputs[0] = to_float(site.input(0)).name();
  return std::nullopt;
}

}  // namespace tercel::opsets
