#include "cpu/ops/operators.h"

#include <cstring>
#include <unordered_map>

#include "graph/constant.h"

namespace tercel::cpu {

const Operator* find_operator(const Node& node) {
  static const auto by_name = [] {
    std::unordered_map<std::string_view, const Operator*> all;
    for (const auto table :
         {elementwise_operators, indexing_operators, layout_operators, norm_operators, product_operators,
          quantization_operators, recurrent_operators, reduction_operators, resize_operators, sampling_operators,
          selection_operators, source_operators, window_operators}) {
      for (const Operator& row : table()) all.emplace(row.name, &row);
    }
    return all;
  }();
  const auto found = by_name.find(node.op_type);
  return found != by_name.end() && canonical_domain(node.domain).empty() ? found->second : nullptr;
}

std::optional<std::string> obstacle_to(const Node& node, const Type& first) {
  const Operator* row = find_operator(node);
  if (row == nullptr) return node.domain.empty() ? node.op_type : fmt::format("{} of {}", node.op_type, node.domain);
  if (row->takes_only_float32 && first.element != ElementType::float32)
    return fmt::format("{} on {}", node.op_type, to_string(first.element));
  if (row->rank != 0 && (!first.shape || first.shape->size() != row->rank))
    return fmt::format("{} on other than {} axes", node.op_type, row->rank);
  if (const char* part = row->lacks != nullptr ? row->lacks(node) : nullptr)
    return fmt::format("{} with {}", node.op_type, part);
  return std::nullopt;
}

Tensor tensor_of(const Constant& constant) {
  require(is_supported(constant.element), "the constant '{}' is of {}", constant.name, to_string(constant.element));
  const std::size_t size = Tensor::byte_size(constant.element, constant.shape);
  if (size == 0) return {constant.element, constant.shape};
  if (const std::optional<std::string_view> bytes = raw_bytes(constant)) {
    require(bytes->size() == size, "the constant '{}' has {} bytes, where its shape needs {}", constant.name,
            bytes->size(), size);
    if (reinterpret_cast<std::uintptr_t>(bytes->data()) % element_size(constant.element) == 0 && constant.raw.owner) {
      return {constant.element, constant.shape, const_cast<char*>(bytes->data()),
              std::const_pointer_cast<void>(constant.raw.owner)};
    }
    Tensor aligned(constant.element, constant.shape);
    std::memcpy(aligned.data(), bytes->data(), size);
    return aligned;
  }
  const auto from_list = [&](const auto& listed) {
    require(listed.has_value(), "the elements of the constant '{}' are missing", constant.name);
    Tensor tensor(constant.element, constant.shape);
    with_type(tensor.type(), [&]<class T>(T) { std::ranges::copy(*listed, tensor.elements<T>().begin()); });
    return tensor;
  };
  const bool is_float = constant.element == ElementType::float32 || constant.element == ElementType::float64;
  return is_float ? from_list(real_elements(constant)) : from_list(integer_elements(constant));
}

}  // namespace tercel::cpu
