#include <array>

#include "formats/paddle/converters.h"

namespace tercel::paddle {
namespace {

Attribute epsilon_of(const Call& call) {
  return real_attribute("epsilon", static_cast<float>(call.real("epsilon", 1e-5)));
}

/// A gain or a bias, which may be left out.
Expr or_all(const Call& call, std::size_t operand, double value, const Operand& shape) {
  return call.has(operand) ? call[operand] : op("Expand", {call.number(value), shape});
}

Lowered batch_norm(const Call& call) {
  return with_channels_first(call, [&](const Expr& x) {
    const Expr channels = op("Shape", {call[1]});
    return op("BatchNormalization", {x, or_all(call, 3, 1, channels), or_all(call, 4, 0, channels), call[1], call[2]},
              {epsilon_of(call)});
  });
}

Lowered instance_norm(const Call& call) {
  const Operand channels = call.size(1).operand();
  return op("InstanceNormalization", {call[0], or_all(call, 1, 1, channels), or_all(call, 2, 0, channels)},
            {epsilon_of(call)});
}

Lowered group_norm(const Call& call) {
  return with_channels_first(call, [&](const Expr& x) {
    const std::int64_t groups = call.integer("groups", 1);
    const Expr each =
        op("InstanceNormalization",
           {reshape(x, {0, groups, -1}), expand(call.number(1), {groups}), expand(call.number(0), {groups})},
           {epsilon_of(call)});
    Expr y = reshape(each, {op("Shape", {x})});
    if (call.has(1)) y = y * placed_on(call[1], 1, call.rank());
    return call.has(2) ? y + placed_on(call[2], 1, call.rank()) : y;
  });
}

/// Its gain and bias are flat, however many axes it takes together.
Lowered layer_norm(const Call& call) {
  const std::int64_t axis = axis_within(call.integer("begin_norm_axis", 1), call.rank());
  const Amounts all = call.sizes();
  const Operand shape = joined({all.begin() + axis, all.end()});
  const auto shaped = [&](const Expr& flat) { return axis + 1 == call.rank() ? flat : reshape(flat, {shape}); };
  return op("LayerNormalization", {call[0], shaped(or_all(call, 1, 1, shape)), shaped(or_all(call, 2, 0, shape))},
            {integer_attribute("axis", axis - call.rank()), epsilon_of(call)});
}

Lowered product(const Call& call) {
  const auto factor = [&](std::size_t index, std::string_view turned) {
    const std::int64_t rank = call.rank(index);
    return call.flag(turned) && rank > 1 ? move_axis(call[index], rank - 1, rank - 2, rank) : call[index];
  };
  const Expr result = matmul(factor(0, "transpose_x"), factor(1, "transpose_y"));
  return call.real("alpha", 1) == 1 ? result : result * call.number(call.real("alpha"));
}

/// Paddle 1's product, of its operands folded into matrices.
Lowered flat_product(const Call& call) {
  const std::int64_t kept = axis_within(call.integer("x_num_col_dims", 1), call.rank());
  const std::int64_t summed = axis_within(call.integer("y_num_col_dims", 1), call.rank(1));
  const Expr result = matmul(op("Flatten", {call[0]}, along(kept)), op("Flatten", {call[1]}, along(summed)));
  return reshape(result, {slice(op("Shape", {call[0]}), 0, 0, kept), slice(op("Shape", {call[1]}), 0, summed)});
}

Lowered einsum(const Call& call) {
  const Exprs factors = call.all(0);
  return op("Einsum", {factors.begin(), factors.end()}, {string_attribute("equation", call.text("equation"))});
}

// clang-format off
constexpr Table<Converter> kNetworkConverters{
    {{"batch_norm", "sync_batch_norm"}, batch_norm},
    {{"bmm", "matmul"}, product},
    {{"einsum"}, einsum},
    {{"group_norm"}, group_norm},
    {{"instance_norm"}, instance_norm},
    {{"layer_norm"}, layer_norm},
    {{"mul"}, flat_product},
};
// clang-format on

}  // namespace

Converters network_converters() { return kNetworkConverters; }

}  // namespace tercel::paddle
