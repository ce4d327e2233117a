#include "backends/tensorrt/legalise/legalise.h"

#include <fmt/format.h>

#include <algorithm>
#include <climits>

#include "backends/tensorrt/legalise/rewrites.h"
#include "base/error.h"
#include "base/text.h"
#include "passes/passes.h"

namespace tercel::tensorrt {
namespace {

template <std::int64_t kNewest>
void limit_opset(GraphModel& model) {
  if (model.opset() <= kNewest) return;
  convert_opset(model, kNewest);
  fold_constants(model);  // The lists that the older operators take are computed from the newer ones.
}

struct Rewrite {
  void (*apply)(GraphModel& model);
  Words releases;  ///< That need it. None stands for all.
  bool is_for_half = false;
  int before_minor = INT_MAX;  ///< The first minor version that does not need it.
};

constexpr Table<Rewrite> kRewrites{
    {fold_constants},  // First: TensorRT and the steps below want axes and scales as constants.
    {limit_opset<17>, {"8.6"}},
    {.apply = limit_opset<20>, .releases = {"10"}, .before_minor = 15},  // 10.15 takes 24.
    {spell_out_swish, {"10"}},
    {spell_out_unusual_attention, {"10", "11"}},
    {spell_out_attention, {"rtx"}},
    {center_quantization},
    {replace_element_types},  // After the last, whose arithmetic is on 8-bit integers.
    {cast_operands},
    {fix_scalar_ranks},
    {spell_out_pooling},
    {.apply = to_half_precision, .is_for_half = true},
    {separate_outputs},
    {shorten_names},
};

}  // namespace

void legalise(GraphModel& model, const Target& target) {
  const std::string_view release = kReleaseNames.at(static_cast<std::size_t>(target.release));
  for (const Rewrite& rewrite : kRewrites) {
    const bool is_needed =
        (std::empty(rewrite.releases) || is_one_of(release, rewrite.releases)) && target.minor < rewrite.before_minor;
    if (is_needed && (target.half || !rewrite.is_for_half)) rewrite.apply(model);
  }
  const std::vector<std::string> obstacles = find_obstacles(model, target.release);
  if (obstacles.empty()) return;
  fail(ErrorKind::model, "TensorRT{}{} cannot run it. On a GPU, backend=onnxruntime may. In the way: {}",
       target.release == Release::rtx ? "-" : " ", target.release == Release::rtx ? "RTX" : release,
       fmt::join(obstacles, "; "));
}

}  // namespace tercel::tensorrt
