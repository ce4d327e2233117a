#include "formats/paddle/legacy_names.h"

#include <algorithm>
#include <array>

#include "base/text.h"

namespace tercel::paddle {
namespace {

constexpr std::string_view kResized = "X OutSize SizeTensor Scale";
constexpr std::string_view kLayout = "data_layout=data_format";
constexpr std::string_view kKept = "keep_dim=keepdim out_dtype=dtype";
constexpr std::string_view kSliced =
    "Input StartsTensor|StartsTensorList|@starts EndsTensor|EndsTensorList|@ends "
    "StridesTensor|StridesTensorList|@strides";

// clang-format off
constexpr Table<LegacyOperator> kOperators{
    {{"arg_max"}, "argmax", "X @axis"},
    {{"arg_min"}, "argmin", "X @axis"},
    {{"argsort"}, "", "X", "Out Indices"},
    {{"assign_value"}, "", "", "Out", "fp32_values=values fp64_values=values int32_values=values int64_values=values bool_values=values"},
    {{"batch_norm", "sync_batch_norm"}, "batch_norm", "X Mean Variance Scale Bias", "Y", kLayout},
    {{"bicubic_interp", "bicubic_interp_v2"}, "bicubic_interp", kResized, "Out", kLayout},
    {{"bilinear_interp", "bilinear_interp_v2"}, "bilinear_interp", kResized, "Out", kLayout},
    {{"brelu"}, "hardtanh"},
    {{"cast"}, "", "X", "Out", "out_dtype=dtype"},
    {{"clip"}, "", "X Min|@min Max|@max"},
    {{"concat"}, "", "X AxisTensor|@axis"},
    {{"conditional_block"}, "", "Cond", ""},
    {{"conv2d", "conv3d", "depthwise_conv2d"}, "", "Input Filter", "Output"},
    {{"conv2d_transpose", "conv3d_transpose", "depthwise_conv2d_transpose"}, "", "Input Filter @output_size", "Output"},
    {{"cumsum"}, "", "X @axis"},
    {{"deformable_conv", "deformable_conv_v1"}, "deformable_conv", "Input Offset Filter Mask", "Output"},
    {{"dropout"}, "", "X Seed @dropout_prob", "Out", "dropout_implementation=mode"},
    {{"einsum"}, "", "Operands"},
    {{"elementwise_add"}, "add"},
    {{"elementwise_div"}, "divide"},
    {{"elementwise_floordiv"}, "floor_divide"},
    {{"elementwise_max"}, "maximum"},
    {{"elementwise_min"}, "minimum"},
    {{"elementwise_mod"}, "remainder"},
    {{"elementwise_mul"}, "multiply"},
    {{"elementwise_sub"}, "subtract"},
    {{"expand"}, "tile", "X ExpandTimes|expand_times_tensor|@expand_times"},
    {{"expand_as_v2"}, "expand_as"},
    {{"expand_v2"}, "expand", "X Shape|expand_shapes_tensor|@shape"},
    {{"feed"}, "data", ""},
    {{"fill_any_like"}, "full_like", "X @value"},
    {{"fill_constant"}, "full_with_tensor", "ValueTensor|@value ShapeTensor|ShapeTensorList|@shape"},
    {{"fill_constant_batch_size_like"}, "full_batch_size_like", "Input"},
    {{"flatten_contiguous_range"}, "flatten"},
    {{"gather"}, "", "X Index Axis|@axis"},
    {{"gather_nd", "index_select"}, "", "X Index"},
    {{"grid_sampler"}, "grid_sample", "X Grid", "Output"},
    {{"group_norm", "instance_norm", "layer_norm"}, "", "X Scale Bias", "Y", kLayout},
    {{"hard_sigmoid"}, "hardsigmoid"},
    {{"hard_swish"}, "hardswish"},
    {{"isnan_v2"}, "isnan"},
    {{"leaky_relu"}, "", "X", "Out", "alpha=negative_slope"},
    {{"linear_interp", "linear_interp_v2"}, "linear_interp", kResized, "Out", kLayout},
    {{"lookup_table_v2"}, "embedding", "Ids W"},
    {{"matmul"}, "", "X Y", "Out", "transpose_X=transpose_x transpose_Y=transpose_y"},
    {{"matmul_v2"}, "matmul", "X Y", "Out", "trans_x=transpose_x trans_y=transpose_y"},
    {{"max_pool2d_with_index"}, "", "X", "Out", "ksize=kernel_size"},
    {{"mish"}, "", "X", "Out", "threshold=lambda"},
    {{"multiclass_nms3"}, "", "BBoxes Scores RoisNum", "Out Index NmsRoisNum"},
    {{"nearest_interp", "nearest_interp_v2"}, "nearest_interp", kResized, "Out", kLayout},
    {{"one_hot_v2"}, "one_hot", "X depth_tensor|@depth"},
    {{"pad"}, "", "X @pad_value"},
    {{"pad3d"}, "", "X Paddings|@paddings", "Out", "value=pad_value"},
    {{"pool2d"}, "", "X @ksize"},
    {{"pool3d"}, "", "X", "Out", "ksize=kernel_size"},
    {{"pow"}, "", "X FactorTensor", "Out", "factor=y"},
    {{"prelu"}, "", "X Alpha"},
    {{"range"}, "arange", "Start End Step"},
    {{"reduce_all"}, "all", "X", "Out", "dim=axis keep_dim=keepdim"},
    {{"reduce_any"}, "any", "X", "Out", "dim=axis keep_dim=keepdim"},
    {{"reduce_max"}, "max", "X @dim", "Out", kKept},
    {{"reduce_mean", "mean"}, "mean", "X @dim", "Out", kKept},
    {{"reduce_min"}, "min", "X @dim", "Out", kKept},
    {{"reduce_prod"}, "prod", "X @dim", "Out", kKept},
    {{"reduce_sum"}, "sum", "X @dim", "Out", kKept},
    {{"reshape", "reshape2"}, "reshape", "X ShapeTensor|Shape|@shape"},
    {{"rnn"}, "", "Input PreState WeightList SequenceLength", "Out DropoutState State"},
    {{"roi_align"}, "", "X ROIs RoisNum"},
    {{"roll"}, "", "X ShiftsTensor|@shifts"},
    {{"scale"}, "", "X ScaleTensor|@scale"},
    {{"select_input"}, "", "X Mask"},
    {{"set_value"}, "", "Input ValueTensor StartsTensorList|@starts EndsTensorList|@ends StepsTensorList|@steps", "Out",
     "fp32_values=values fp64_values=values int32_values=values int64_values=values bool_values=values"},
    {{"shape"}, "", "Input"},
    {{"size"}, "numel", "Input"},
    {{"slice", "strided_slice"}, "", kSliced},
    {{"split"}, "", "X SectionsTensorList|@sections AxisTensor|@axis"},
    {{"squeeze", "squeeze2"}, "squeeze", "X @axes"},
    {{"stack", "unstack"}, "", "X", "Y"},
    {{"sum"}, "add_n"},
    {{"take_along_axis"}, "", "Input Index", "Result", "Axis=axis"},
    {{"tile"}, "", "X RepeatTimes|repeat_times_tensor|@repeat_times"},
    {{"top_k", "top_k_v2"}, "topk", "X K|@k", "Out Indices"},
    {{"transpose", "transpose2"}, "transpose", "X", "Out", "axis=perm"},
    {{"trilinear_interp", "trilinear_interp_v2"}, "trilinear_interp", kResized, "Out", kLayout},
    {{"unsqueeze", "unsqueeze2"}, "unsqueeze", "X AxesTensor|AxesTensorList|@axes"},
    {{"where"}, "", "Condition X Y"},
    {{"where_index"}, "nonzero", "Condition"},
    {{"while"}, "", "Condition", ""},
    {{"yolo_box"}, "", "X ImgSize", "Boxes Scores"},
};
// clang-format on

}  // namespace

const LegacyOperator& find_legacy_operator(std::string_view name) {
  static constexpr LegacyOperator kUsual;
  const auto* found =
      std::ranges::find_if(kOperators, [&](const LegacyOperator& each) { return is_one_of(name, each.names); });
  return found == std::end(kOperators) ? kUsual : *found;
}

}  // namespace tercel::paddle
