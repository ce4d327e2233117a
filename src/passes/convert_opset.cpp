#include <algorithm>
#include <array>

#include "base/error.h"
#include "passes/opsets/changes.h"
#include "passes/passes.h"

namespace tercel {
namespace {

/// The oldest version of the file format that has this operator set.
std::int64_t ir_version_of(std::int64_t opset) {
  constexpr std::array<std::int64_t, 6> kFirstOpsets{12, 15, 19, 21, 23, 24};  // Of the versions from 7 on.
  return 6 + std::ranges::count_if(kFirstOpsets, [&](std::int64_t first) { return first <= opset; });
}

bool has_node(Graph& graph, const std::function<bool(const Node&)>& is_wanted) {
  bool found = false;
  for_each_graph(graph, [&](const Graph& each) { found = found || std::ranges::any_of(each.nodes, is_wanted); });
  return found;
}

/// Takes a model from set to set. Each rewrite then knows only two, and what it writes goes through the later steps.
class OpsetConverter {
 public:
  OpsetConverter(GraphModel& model, std::int64_t to) : model_(model), from_(model.opset()), to_(to) {}

  void convert() {
    for (std::int64_t own = from_; own > to_; --own) {
      rewrite(opsets::has_gained_types, own, opsets::avoid_gained_types, own);
      rewrite(opsets::has_changed, own, opsets::lower, own - 1);
    }
    for (std::int64_t next = from_ + 1; next <= to_; ++next) rewrite(opsets::has_changed, next, opsets::raise, next);
    for_each_node(model_, [&](const Node& node, const Scope& scope) {
      if (!canonical_domain(node.domain).empty()) return;
      for (const auto* values : {&node.inputs, &node.outputs}) {
        for (const std::string& value : *values) naming(node, [&] { opsets::require_type(scope.type(value), to_); });
      }
    });
  }

 private:
  template <class Action>
  std::invoke_result_t<Action> naming(const Node& node, const Action& action) const {
    try {
      return action();
    } catch (const std::exception&) {
      throw current_error(fmt::format("{} cannot be taken from opset {} to {}", node.describe(), from_, to_),
                          ErrorKind::model);
    }
  }

  /// Applies `change` to the nodes that set `since` concerns, which makes the model one of set `written`.
  void rewrite(bool (*concerns)(const Node&, std::int64_t), std::int64_t since, opsets::Rewrite* change,
               std::int64_t written) {
    if (has_node(model_.graph, [&](const Node& node) { return concerns(node, since); })) {
      rewrite_nodes(model_, fmt::format("opset{}to{}_", since, written), [&](const NodeSite& site) {
        return concerns(site.node, since) ? naming(site.node, [&] { return change({site, written}); }) : std::nullopt;
      });
    }
    model_.opsets.erase("ai.onnx");
    model_.opsets[""] = written;
  }

  GraphModel& model_;
  std::int64_t from_;
  std::int64_t to_;
};

}  // namespace

void convert_opset(GraphModel& model, std::int64_t opset) {
  const std::int64_t own = model.opset();
  if (own == opset) return;
  if (std::min(own, opset) < kOldestExportOpset || std::max(own, opset) > kNewestExportOpset) {
    fail(ErrorKind::argument, "it cannot be taken from opset {} to {}: Tercel converts those from {} to {}", own, opset,
         kOldestExportOpset, kNewestExportOpset);
  }
  inline_functions(model);
  OpsetConverter(model, opset).convert();
  model.ir_version = std::max(model.ir_version, ir_version_of(opset));
}

}  // namespace tercel
