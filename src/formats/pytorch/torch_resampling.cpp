// The modules of torch.nn that change a map's size or move its elements: pools, paddings, resizes and shuffles.

#include <fmt/core.h>

#include <array>
#include <cmath>

#include "base/limits.h"
#include "formats/pytorch/modules.h"

namespace tercel {
namespace {

PoolWindow read_window(const Part& m) {
  const Index size = m.pair("kernel_size");
  return {size, m.attribute("stride").is_none() ? size : m.pair("stride"),
          m.attribute("padding").is_none() ? Index{0, 0} : m.pair("padding"), m.flag("ceil_mode")};
}

void check_gives_no_indices(const Part& m) {
  if (m.flag("return_indices")) m.refuse("it returns indices, which no layer can take");
}

Expr maximum_pool(const Part& m, const Expr& x) {
  check_gives_no_indices(m);
  return max_pool(x, read_window(m), m.pair("dilation"));
}

Expr mean_pool_module(const Part& m, const Expr& x) {
  if (m.attribute("divisor_override").is_none()) return average_pool(x, read_window(m), m.flag("count_include_pad"));
  return sum_pool(x, read_window(m)) / m.real("divisor_override");
}

Expr power_pool(const Part& m, const Expr& x) {
  const float power = m.real("norm_type");
  const PoolWindow window = read_window(m);
  const Expr mean = average_pool(op("Pow", {x, power}), window);
  return op("Pow", {mean * static_cast<float>(window.size[0] * window.size[1]), 1 / power});
}

/// An axis whose output size is None stays as it is.
Expr adaptive_pool(const Part& m, Expr x, const char* whole, decltype(&adaptive_max_along) along) {
  const pickle::Object& size = m.attribute("output_size");
  const std::array sides = size.items.size() == 2 ? std::array{size.items[0], size.items[1]} : std::array{&size, &size};
  if (sides[0]->integer == 1 && sides[1]->integer == 1) return op(whole, {x});
  for (const std::int64_t axis : {2, 3}) {
    const pickle::Object& cells = *sides.at(axis - 2);
    if (cells.is_none()) continue;
    if (cells.integer < 1 || cells.integer > limits::kInputSide) m.refuse("its output_size is out of range");
    x = along(x, axis, {x.builder(), x.builder().integers({cells.integer})});
  }
  return x;
}

Expr adaptive_maximum(const Part& m, const Expr& x) {
  check_gives_no_indices(m);
  return adaptive_pool(m, x, "GlobalMaxPool", adaptive_max_along);
}

template <Fill kFill>
Expr pad(const Part& m, const Expr& x) {
  const float value = m.attribute("value").is_none() ? 0 : m.real("value");
  return padded(x, read_margins(m, "padding", kFill, value));
}

/// The attributes of a Resize that samples as this mode of PyTorch's does.
std::vector<Attribute> sampling_of(const Part& m, std::string_view mode) {
  const auto attributes = [](std::string kind, std::string centers, std::string rounding) {
    return std::vector{string_attribute("mode", std::move(kind)), string_attribute("nearest_mode", std::move(rounding)),
                       string_attribute("coordinate_transformation_mode", std::move(centers))};
  };
  const std::string centers = m.flag("align_corners") ? "align_corners" : "half_pixel";
  if (mode == "nearest") return attributes("nearest", "asymmetric", "floor");
  if (mode == "nearest-exact") return attributes("nearest", centers, "round_prefer_ceil");
  if (mode == "bilinear") return attributes("linear", centers, "floor");
  if (mode == "bicubic") return attributes("cubic", centers, "floor");
  m.refuse(fmt::format("its mode '{}' is not one for maps", mode));
}

Expr upsampled_side(const Part& m, const Expr& x, std::size_t axis) {
  if (!m.attribute("size").is_none()) return {x.builder(), x.builder().integers({m.pair("size")[axis - 2]})};
  const Expr side = to_float(size_of(x, static_cast<std::int64_t>(axis))) * m.real_pair("scale_factor").at(axis - 2);
  return cast(op("Floor", {side}), ElementType::int64);
}

Expr upsample(const Part& m, const Expr& x) {
  const std::string_view mode = m.text("mode");
  if (mode == "area") {
    const Expr rows = adaptive_average_along(x, 2, upsampled_side(m, x, 2));
    return adaptive_average_along(rows, 3, upsampled_side(m, x, 3));
  }
  if (m.attribute("size").is_none()) {
    const auto [rows, columns] = m.real_pair("scale_factor");
    // These two take their steps from the sizes, whose ratio differs from a fractional factor.
    const bool goes_by_sizes = m.flag("align_corners") || m.flag("recompute_scale_factor");
    if (!goes_by_sizes || (rows == std::floor(rows) && columns == std::floor(columns)))
      return op("Resize", {x, {}, x.constant(Tensor::of({4}, std::array{1.0F, 1.0F, rows, columns}))},
                sampling_of(m, mode));
  }
  const Operand sizes = list_of({slice(op("Shape", {x}), 0, 0, 2), upsampled_side(m, x, 2), upsampled_side(m, x, 3)});
  return op("Resize", {x, {}, {}, sizes}, sampling_of(m, mode));
}

Expr pixel_shuffle(const Part& m, const Expr& x) {
  const std::int64_t factor = m.integer("upscale_factor", 1);
  const Expr height = size_of(x, 2);
  const Expr width = size_of(x, 3);
  const Expr blocks = reshape(x, {0, size_of(x, 1) / (factor * factor), factor, factor, height, width});
  return reshape(transpose(blocks, {0, 1, 4, 2, 5, 3}), {0, 0, height * factor, width * factor});
}

Expr pixel_unshuffle(const Part& m, const Expr& x) {
  const std::int64_t factor = m.integer("downscale_factor", 1);
  const Expr height = size_of(x, 2) / factor;
  const Expr width = size_of(x, 3) / factor;
  const Expr blocks = transpose(reshape(x, {0, 0, height, factor, width, factor}), {0, 1, 3, 5, 2, 4});
  return reshape(blocks, {0, size_of(x, 1) * (factor * factor), height, width});
}

Expr flatten(const Part& m, const Expr& x) {
  const Expr shape = op("Shape", {x});
  const std::int64_t last = m.integer("end_dim", -4);
  Operands sizes{slice(shape, 0, 0, m.integer("start_dim", -4)), -1};
  if (last != -1) sizes.emplace_back(slice(shape, 0, last + 1));
  return reshape(x, sizes);
}

Expr unflatten(const Part& m, const Expr& x) {
  const Expr shape = op("Shape", {x});
  const std::int64_t axis = m.integer("dim", -4);
  Operands sizes{slice(shape, 0, 0, axis), m.integers("unflattened_size")};
  if (axis != -1) sizes.emplace_back(slice(shape, 0, axis + 1));
  return reshape(x, sizes);
}

// clang-format off
constexpr Table<ModuleClass> kTorchResampling{
    {{"MaxPool2d"}, maximum_pool},
    {{"AvgPool2d"}, mean_pool_module},
    {{"LPPool2d"}, power_pool},
    {{"AdaptiveAvgPool2d"}, [](const Part& m, const Expr& x) { return adaptive_pool(m, x, "GlobalAveragePool", adaptive_average_along); }},
    {{"AdaptiveMaxPool2d"}, adaptive_maximum},
    {{"ZeroPad2d", "ConstantPad2d"}, pad<Fill::constant>},
    {{"ReflectionPad2d"}, pad<Fill::reflect>},
    {{"ReplicationPad2d"}, pad<Fill::replicate>},
    {{"CircularPad2d"}, pad<Fill::circular>},
    {{"Upsample", "UpsamplingNearest2d", "UpsamplingBilinear2d"}, upsample},
    {{"PixelShuffle"}, pixel_shuffle},
    {{"PixelUnshuffle"}, pixel_unshuffle},
    {{"ChannelShuffle"}, [](const Part& m, const Expr& x) { return shuffle_channels(x, m.integer("groups", 1)); }},
    {{"Flatten"}, flatten},
    {{"Unflatten"}, unflatten},
};
// clang-format on

}  // namespace

Margins read_margins(const Part& m, std::string_view name, Fill fill, float value) {
  const Index sides = m.integers(name);  // Left, right, top, bottom.
  if (sides.size() != 4) m.refuse("its padding is not that of four sides");
  return {{sides[2], sides[0]}, {sides[3], sides[1]}, fill, value};
}

std::span<const ModuleClass> torch_resampling() { return kTorchResampling; }

}  // namespace tercel
