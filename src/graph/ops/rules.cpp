#include "graph/ops/rules.h"

#include <map>

#include "base/text.h"

namespace tercel {

ShapeRule find_rule(std::string_view domain, std::string_view op_type) {
  static const auto by_name = [] {
    std::map<std::pair<std::string_view, std::string_view>, ShapeRule> all;
    for (const auto family : {control_flow_rules, data_dependent_rules, elementwise_rules, indexing_rules, layout_rules,
                              microsoft_rules, ml_rules, network_rules, product_rules, reduction_rules,
                              resampling_rules, sequence_rules, source_rules, window_rules}) {
      for (const Rule& rule : family()) {
        for (const std::string_view name : rule.operators) all.emplace(std::pair(rule.domain, name), rule.apply);
      }
    }
    return all;
  }();
  const auto found = by_name.find({domain, op_type});
  return found == by_name.end() ? nullptr : found->second;
}

void like_input(Site& site) { site.set(0, site.shape(0)); }

void guess_rank(Site& site) {
  for (std::size_t i = 0; i < site.outputs(); ++i) site.set(i, unknown_dims(site.shape(0).size()));
}

}  // namespace tercel
