#include "backends/tensorrt/legalise/rewrites.h"
#include "passes/opsets/changes.h"
#include "passes/passes.h"
#include "passes/spell_out.h"

namespace tercel::tensorrt {
namespace {

/// TensorRT's own takes four axes, and neither a cache nor a cap.
bool is_plain_attention(const NodeSite& site) {
  const bool has_past = site.has_input(4) || site.has_input(5);
  return site.scope.rank(site.node.inputs.at(0)) == 4 && site.node.outputs.size() == 1 && !has_past &&
         (!site.has_input(3) || site.scope.rank(site.node.inputs[3]) == 4) &&
         find_attribute(site.node, "softcap") == nullptr;
}

void spell_out_attention_unless(GraphModel& model, bool (*stays)(const NodeSite&)) {
  constexpr std::int64_t kAttentionSince = 23;
  constexpr std::size_t kUnpaddedLengths = 6;  // An input that has no other form.
  if (model.opset() < kAttentionSince || model.opset() > kNewestExportOpset) return;
  rewrite_nodes(model, "attention", [&, opset = model.opset()](const NodeSite& site) {
    const bool goes = site.node.is("Attention") && !stays(site) && !site.has_input(kUnpaddedLengths);
    return goes ? opsets::write_out_attention({site, opset}) : std::nullopt;
  });
}

}  // namespace

void spell_out_pooling(GraphModel& model) {
  constexpr std::int64_t kPadsAsInput = 11;
  if (model.opset() < kPadsAsInput) return;
  rewrite_nodes(model, "pooling", [](const NodeSite& site) {
    if (site.node.is_one_of({"AveragePool", "MaxPool"})) spell_out_ceil_mode(site);
    return std::nullopt;
  });
}

void spell_out_attention(GraphModel& model) {
  spell_out_attention_unless(model, [](const NodeSite& /*site*/) { return false; });
}

void spell_out_unusual_attention(GraphModel& model) { spell_out_attention_unless(model, is_plain_attention); }

void spell_out_swish(GraphModel& model) {
  constexpr std::int64_t kSwishSince = 24;
  if (model.opset() < kSwishSince) return;
  rewrite_nodes(model, "swish", [opset = model.opset()](const NodeSite& site) {
    return site.node.is("Swish") ? opsets::write_out_swish({site, opset}) : std::nullopt;
  });
}

}  // namespace tercel::tensorrt
