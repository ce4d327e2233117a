#include <algorithm>
#include <bit>

#include "base/error.h"
#include "formats/bits.h"
#include "formats/mnn/call.h"

// The operators that hold weights: constants and convolutions.

namespace tercel::mnn {
namespace {

// clang-format off
struct BlobField { enum : std::uint8_t { dims, format, type, bytes, int8s, int32s, int64s, floats, strings, external }; };
struct BlobType { enum : std::uint8_t { float32 = 1, int32 = 3, int64 = 9, boolean = 10, float16 = 19 }; };
struct ConvolutionField { enum : std::uint8_t { common, weights, bias, compressed, external = 6 }; };
struct CommonField { enum : std::uint8_t {
  pad_x, pad_y, kernel_x, kernel_y, stride_x, stride_y, dilation_x, dilation_y, pad_mode, groups, outputs, inputs, relu,
  relu6, pads, output_pads }; };
struct CompressedField { enum : std::uint8_t {
  buffer, alpha, type, scale = 4, lowest = 8, has_offsets, is_prescaled, has_wide_shape, alpha_float16 = 14 }; };
struct CompressedType { enum : std::uint8_t { palette = 1, float16 = 3 }; };
// clang-format on

[[noreturn]] void refuse_external() {
  fail(ErrorKind::model, "its weights are in another file. Convert the model without --saveExternalData");
}

std::vector<float> from_halves(std::string_view bytes) {
  std::vector<float> values(bytes.size() / 2);
  for (std::size_t i = 0; i < values.size(); ++i) values[i] = from_float16(element_at<std::uint16_t>(bytes, i));
  return values;
}

template <class T>
Tensor tensor_of(ElementType type, const Shape& shape, const std::vector<T>& elements) {
  if (Tensor::byte_size(type, shape) != elements.size() * sizeof(T)) refuse_damaged();
  const Tensor tensor(type, shape);
  std::ranges::copy(elements, tensor.elements<T>().begin());
  return tensor;
}

/// The buffer has a rank, the sizes, the number of levels, the levels, and then an index into those for each weight.
std::vector<float> levels_of(FlatTable compressed) {
  std::string_view bytes = compressed.text(CompressedField::buffer);
  const bool is_wide = compressed.flag(CompressedField::has_wide_shape);
  const std::size_t rank = element_at<std::uint8_t>(bytes, 0);
  bytes.remove_prefix(1);
  Shape shape;
  for (std::size_t i = 0; i < rank; ++i)
    shape.push_back(is_wide ? element_at<std::uint32_t>(bytes, i) : element_at<std::uint16_t>(bytes, i));
  bytes.remove_prefix(rank * (is_wide ? 4 : 2));

  const unsigned stated = element_at<std::uint8_t>(bytes, 0);
  std::vector<float> levels(stated == 0 ? 256 : stated);
  for (std::size_t i = 0; i < levels.size(); ++i) levels[i] = element_at<std::int8_t>(bytes, 1 + i);
  std::ranges::sort(levels);
  bytes.remove_prefix(1 + levels.size());

  const auto width = std::max<unsigned>(1, std::bit_width(levels.size() - 1));
  const std::size_t count = Tensor::byte_size(ElementType::uint8, shape);
  if (count > bytes.size() * 8 / width) refuse_damaged();
  std::vector<float> weights(count);
  for (std::size_t i = 0; i < count; ++i) {
    const unsigned index = bits_at(bytes, i, width, BitOrder::highest_first);
    if (index >= levels.size()) refuse_damaged();
    weights[i] = levels[index];
  }
  return weights;
}

/// Each run of weights has a step in `alpha`, after the value of the lowest level if it `has_offsets`.
std::vector<float> dequantize(FlatTable compressed) {
  std::vector<float> weights = levels_of(compressed);
  std::vector<float> alpha = compressed.numbers<float>(CompressedField::alpha);
  for (const std::uint16_t bits : compressed.numbers<std::uint16_t>(CompressedField::alpha_float16))
    alpha.push_back(from_float16(bits));
  const bool has_offsets = compressed.number<std::int32_t>(CompressedField::has_offsets) != 0;
  const std::size_t runs = alpha.size() / (has_offsets ? 2 : 1);
  if (runs == 0 || weights.size() % runs != 0) refuse_damaged();

  const auto stated_lowest = static_cast<float>(compressed.number<std::int32_t>(CompressedField::lowest));
  const float lowest = stated_lowest == 0 ? -128 : std::min(stated_lowest, 0.0F);
  const float scale =
      compressed.flag(CompressedField::is_prescaled) ? 1 : compressed.number<float>(CompressedField::scale);
  const std::size_t length = weights.size() / runs;
  for (std::size_t run = 0; run < runs; ++run) {
    const float step = alpha[has_offsets ? 2 * run + 1 : run];
    const float offset = has_offsets ? alpha[2 * run] - lowest * step : 0;
    for (float& weight : std::span(weights).subspan(run * length, length)) weight = (weight * step + offset) * scale;
  }
  return weights;
}

std::vector<float> weights_of(FlatTable convolution) {
  if (convolution.has(ConvolutionField::external)) refuse_external();
  const FlatTable compressed = convolution.table(ConvolutionField::compressed);
  if (!compressed.exists()) return convolution.numbers<float>(ConvolutionField::weights);
  switch (compressed.number<std::int32_t>(CompressedField::type)) {
    case CompressedType::palette: return dequantize(compressed);
    case CompressedType::float16: return from_halves(compressed.text(CompressedField::buffer));
    default: refuse("with weights that are stored as sparse");
  }
}

Variables convolution(const Call& call, bool is_transposed) {
  constexpr int kPadSame = 2;
  if (call.inputs.size() != 1) refuse("with weights that are computed");
  const FlatTable common = call.parameters.table(ConvolutionField::common);
  const auto pair = [&](int x_field, std::int32_t fallback) {
    return Index{common.number(x_field + 1, fallback), common.number(x_field, fallback)};
  };
  const Index kernel = pair(CommonField::kernel_x, 1);
  const std::int64_t groups = common.number<std::int32_t>(CommonField::groups, 1);
  const std::int64_t outputs = common.number<std::int32_t>(CommonField::outputs);
  const std::vector<float> weights = weights_of(call.parameters);
  if (std::min({kernel[0], kernel[1], groups, outputs}) < 1) refuse_damaged();
  const std::int64_t inputs_per_group = std::ssize(weights) / outputs / kernel[0] / kernel[1];
  const Shape shape = is_transposed ? Shape{inputs_per_group * groups, outputs / groups, kernel[0], kernel[1]}
                                    : Shape{outputs, inputs_per_group, kernel[0], kernel[1]};

  std::vector<Attribute> attributes{integers_attribute("strides", pair(CommonField::stride_x, 1)),
                                    integers_attribute("dilations", pair(CommonField::dilation_x, 1)),
                                    integer_attribute("group", groups)};
  const Index even = pair(CommonField::pad_x, 0);
  const Index pads = common.numbers<std::int32_t, std::int64_t>(CommonField::pads);
  attributes.push_back(
      common.number<std::int8_t>(CommonField::pad_mode) == kPadSame
          ? string_attribute("auto_pad", "SAME_UPPER")
          : integers_attribute("pads", pads.empty() ? Index{even[0], even[1], even[0], even[1]} : pads));
  if (const Index more = common.numbers<std::int32_t, std::int64_t>(CommonField::output_pads);
      is_transposed && !more.empty())
    attributes.push_back(integers_attribute("output_padding", more));

  const Tensor bias =
      tensor_of(ElementType::float32, {outputs}, call.parameters.numbers<float>(ConvolutionField::bias));
  const Expr result = op(is_transposed ? "ConvTranspose" : "Conv",
                         {call[0], call.constant(tensor_of(ElementType::float32, shape, weights)), call.constant(bias)},
                         std::move(attributes));
  if (common.flag(CommonField::relu6)) return call.gives(clip(result, 0, 6));
  return call.gives(common.flag(CommonField::relu) ? relu(result) : result);
}

Tensor elements_of(FlatTable blob) {
  using enum ElementType;
  if (blob.has(BlobField::external)) refuse_external();
  const Shape shape = blob.numbers<std::int32_t, std::int64_t>(BlobField::dims);
  switch (blob.number<std::int32_t>(BlobField::type, BlobType::float32)) {
    case BlobType::float32: return tensor_of(float32, shape, blob.numbers<float>(BlobField::floats));
    case BlobType::float16: return tensor_of(float32, shape, from_halves(blob.text(BlobField::bytes)));
    case BlobType::boolean:
    case BlobType::int32: return tensor_of(int64, shape, blob.numbers<std::int32_t, std::int64_t>(BlobField::int32s));
    case BlobType::int64: return tensor_of(int64, shape, blob.numbers<std::int64_t>(BlobField::int64s));
    default: refuse("with elements of this type");
  }
}

}  // namespace

Variables constant(const Call& call) {
  const Tensor tensor = elements_of(call.parameters);
  return {{call.constant(tensor), tensor.type() == ElementType::float32, tensor}};
}

Variables convolve(const Call& call) { return convolution(call, false); }

Variables deconvolve(const Call& call) { return convolution(call, true); }

}  // namespace tercel::mnn
