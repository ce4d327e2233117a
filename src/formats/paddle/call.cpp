#include "formats/paddle/call.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "base/error.h"

namespace tercel::paddle {
namespace {

constexpr std::int64_t kLongestList = 64;

template <class T>
void store(const auto& numbers, const Tensor& tensor) {
  std::ranges::transform(numbers, tensor.elements<T>().begin(), [](auto value) { return static_cast<T>(value); });
}

}  // namespace

const Held* Scope::find(const std::string& variable) const {
  if (const auto found = variables.find(variable); found != variables.end()) return &found->second;
  return outer == nullptr ? nullptr : outer->find(variable);
}

const Held& Scope::at(const std::string& variable) const {
  const Held* held = find(variable);
  if (held == nullptr) fail(ErrorKind::model, "it reads {}, which is not a value that inference gives", variable);
  return *held;
}

const Held& Call::held(std::size_t operand) const {
  if (!has(operand)) fail(ErrorKind::model, "it lacks its operand {}", operand);
  return scope_.at(operation_.operands[operand].front());
}

std::vector<Held> Call::items(std::size_t operand) const {
  std::vector<Held> values{held(operand)};
  for (const std::string& variable : std::span(operation_.operands[operand]).subspan(1))
    values.push_back(scope_.at(variable));
  return values;
}

Exprs Call::all(std::size_t operand) const {
  Exprs values;
  for (const Held& item : items(operand)) values.push_back(expr(item));
  return values;
}

Amount Call::size(std::int64_t axis, std::size_t operand) const {
  axis = axis_within(axis, rank(operand));
  const std::int64_t declared = held(operand).shape[axis];
  return !scope_.is_legacy && declared != kDynamic ? declared : Amount(size_of((*this)[operand], axis));
}

Amounts Call::sizes(std::size_t operand) const {
  Amounts amounts;
  for (std::int64_t axis = 0; axis < rank(operand); ++axis) amounts.push_back(size(axis, operand));
  return amounts;
}

const Variable& Call::result() const {
  if (operation_.results.empty() || operation_.results.front().empty()) fail(ErrorKind::model, "it has no result");
  return operation_.results.front().front();
}

Expr Call::as(std::size_t operand, ElementType wanted) const {
  return type(operand) == wanted ? (*this)[operand] : cast((*this)[operand], wanted);
}

Expr Call::scalar(std::size_t operand, ElementType wanted) const {
  if (const std::optional<Setting>& known = held(operand).known) return constant(*known, wanted, {});
  return rank(operand) == 0 ? as(operand, wanted) : reshape_to(as(operand, wanted), {});
}

Amounts Call::amounts(std::size_t operand) const {
  Amounts amounts;
  const std::vector<Held> parts = has(operand) ? items(operand) : std::vector<Held>();
  for (const Held& item : parts) {
    if (item.known) {
      amounts.insert(amounts.end(), item.known->integers.begin(), item.known->integers.end());
      continue;
    }
    const std::int64_t count = item.shape.size() == 1 && parts.size() == 1 ? item.shape[0] : 1;
    if (count < 0 || count > kLongestList) fail(ErrorKind::model, "the length of its operand {} is not known", operand);
    const Expr list = reshape(cast(expr(item), ElementType::int64), {-1});
    for (std::int64_t i = 0; i < count; ++i) amounts.emplace_back(count == 1 ? list : op("Gather", {list, i}));
  }
  return amounts;
}

Operand Call::list(std::size_t operand) const {
  const bool is_whole = has(operand) && items(operand).size() == 1 && rank(operand) == 1 && !held(operand).known;
  return is_whole ? as(operand, ElementType::int64) : joined(amounts(operand));
}

Index Call::fixed(std::size_t operand) const {
  Index numbers;
  for (const Amount& amount : amounts(operand)) {
    const std::optional<std::int64_t> number = amount.known();
    if (!number || !std::in_range<int>(*number))
      fail(ErrorKind::model, "its operand {} is computed, and ONNX needs a constant there", operand);
    numbers.push_back(*number);
  }
  return numbers;
}

std::int64_t Call::fixed_axis(std::size_t operand, std::int64_t rank) const {
  const Index axes = fixed(operand);
  return axis_within(axes.empty() ? 0 : axes.front(), rank);
}

const Setting& Call::setting(std::string_view name) const {
  static const Setting none;
  const auto found = operation_.settings.find(name);
  return found == operation_.settings.end() ? none : found->second;
}

Index Call::integers(std::string_view name) const {
  const Index& numbers = setting(name).integers;
  if (!std::ranges::all_of(numbers, [](std::int64_t number) { return std::in_range<int>(number); })) {
    fail(ErrorKind::model, "its {} is past 32 bits", name);
  }
  return numbers;
}

std::int64_t Call::integer(std::string_view name, std::int64_t fallback) const {
  return setting(name).integers.empty() ? fallback : integers(name).front();
}

double Call::real(std::string_view name, double fallback) const {
  return setting(name).reals.empty() ? fallback : setting(name).reals.front();
}

Expr Call::constant(const Setting& elements, ElementType type, const Shape& shape) const {
  if (type == ElementType::bfloat16) return cast(constant(elements, ElementType::float32, shape), type);
  if (element_size(type) == 0 || Tensor::byte_size(type, shape) != elements.reals.size() * element_size(type)) {
    fail(ErrorKind::model, "{} numbers are not a {}{}", elements.reals.size(), to_string(type), to_string(shape));
  }
  const Tensor tensor(type, shape);
  const Setting numbers = converted(elements, type);
  switch (type) {
    case ElementType::float32: store<float>(numbers.reals, tensor); break;
    case ElementType::float64: store<double>(numbers.reals, tensor); break;
    case ElementType::float16:
      std::ranges::transform(numbers.reals, tensor.elements<std::uint16_t>().begin(),
                             [](double value) { return to_float16(static_cast<float>(value)); });
      break;
    case ElementType::int64: store<std::int64_t>(numbers.integers, tensor); break;
    case ElementType::int32: store<std::int32_t>(numbers.integers, tensor); break;
    case ElementType::int16: store<std::int16_t>(numbers.integers, tensor); break;
    default: store<std::uint8_t>(numbers.integers, tensor);
  }
  return {scope_.builder, scope_.builder.constant(tensor)};
}

Expr Call::number(double value, ElementType type) const {
  Setting one;
  one.append(value);
  return constant(one, type, {});
}

Setting converted(const Setting& numbers, ElementType type) {
  Setting result;
  for (std::size_t i = 0; i < numbers.reals.size(); ++i) {
    const double real = numbers.reals[i];
    const std::int64_t integer = numbers.integers[i];
    switch (type) {
      case ElementType::boolean: result.append(std::int64_t{real != 0 ? 1 : 0}); break;
      case ElementType::float64: result.append(real); break;
      case ElementType::int32: result.append(std::int64_t{static_cast<std::int32_t>(integer)}); break;
      default: is_real(type) ? result.append(double{static_cast<float>(real)}) : result.append(integer);
    }
  }
  return result;
}

std::int64_t axis_within(std::int64_t axis, std::int64_t rank) {
  if (axis < -rank || axis >= rank) fail(ErrorKind::model, "a tensor of {} axes has no axis {}", rank, axis);
  return axis < 0 ? axis + rank : axis;
}

Expr reshape_to(const Expr& x, const Amounts& sizes) {
  const bool may_be_zero = std::ranges::any_of(sizes, [](const Amount& size) { return size.known().value_or(0) == 0; });
  const bool takes_rest = std::ranges::any_of(sizes, [](const Amount& size) { return size.known() == -1; });
  if (!may_be_zero || takes_rest) return op("Reshape", {x, joined(sizes)});
  return op("Reshape", {x, joined(sizes)}, {integer_attribute("allowzero", 1)});
}

Expr placed_on(const Expr& list, std::int64_t axis, std::int64_t rank) {
  Index others(rank);
  std::iota(others.begin(), others.end(), 0);
  std::erase(others, axis);
  return others.empty() ? list : op("Unsqueeze", {list, others});
}

Expr move_axis(const Expr& x, std::int64_t from, std::int64_t to, std::int64_t rank) {
  Index order(rank);
  std::iota(order.begin(), order.end(), 0);
  order.erase(order.begin() + axis_within(from, rank));
  order.insert(order.begin() + axis_within(to, rank), from);
  return from == to ? x : transpose(x, order);
}

Amounts spatial_sizes(const Call& call) {
  if (call.rank() < 3) fail(ErrorKind::model, "its input has {} axes, and so no pixels", call.rank());
  Amounts sizes;
  for (std::int64_t axis = 2; axis < call.rank(); ++axis)
    sizes.push_back(call.size(call.channels_last() ? axis - 1 : axis));
  return sizes;
}

}  // namespace tercel::paddle
