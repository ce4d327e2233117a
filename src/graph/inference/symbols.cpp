#include "graph/inference/symbols.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>

namespace tercel {
namespace {

/// Some exporters give every open size the same such name, which does not make them equal.
bool is_placeholder(const std::string& name) {
  return name.empty() || name == "?" || name == "*" || name == "-1" || name == "None";
}

}  // namespace

std::string as_identifier(std::string text) {
  std::ranges::replace_if(text, [](unsigned char c) { return std::isalnum(c) == 0; }, '_');
  return is_identifier(text) ? text : '_' + text;
}

Symbols::Symbols(const Graph& graph, const InferenceOptions& options) : options_(options) {
  const std::vector<const ValueInfo*> inputs = graph.required_inputs();
  for (const ValueInfo* input : inputs) {
    for (const Dim& dim : input->type.shape.value_or(Dims{})) {
      if (!is_placeholder(dim.name().value_or(""))) inputs_.insert(*dim.name());
    }
  }
  for (const std::string& name : inputs_) {
    const std::optional<Dim> parsed = is_identifier(name) ? std::nullopt : parse_dim(name);
    const bool is_size = parsed && !parsed->is_unknown() && parsed->constant().value_or(0) >= 0;
    if (is_size && std::ranges::includes(inputs_, parsed->symbols())) expressions_.insert(name);
  }
  for (const ValueInfo* input : inputs) {
    std::vector<std::string>& names = axis_names_[input->name] = {};
    for (const Dim& dim : input->type.shape.value_or(Dims{})) {
      std::string name = dim.name().value_or("");
      if (is_placeholder(name) && dim.constant().value_or(-1) < 0) {
        name = as_identifier(fmt::format("{}_d{}", input->name, names.size()));
        while (!inputs_.insert(name).second) name += '_';
      }
      names.push_back(std::move(name));
    }
  }
}

Dim Symbols::input_symbol(const std::string& name, bool narrowed) const {
  const auto lookup = [&](const std::string& other) { return input_symbol(other, narrowed); };
  if (const auto merge = merges_.find(name); merge != merges_.end()) {
    return inputs_.contains(merge->second) ? lookup(merge->second)
                                           : parse_dim(merge->second, lookup).value_or(Dim::unknown());
  }
  if (narrowed && expressions_.contains(name)) return parse_dim(name, lookup).value_or(Dim::unknown());
  const auto range = ranges_.find(name);
  return Dim::symbol(name, narrowed && range != ranges_.end() ? range->second : Interval{0});
}

Type Symbols::typed(const ValueInfo& input, bool narrowed) const {
  Type type = input.type;
  const std::vector<std::string>& names = axis_names_.at(input.name);
  for (std::size_t axis = 0; type.shape && axis < std::min(names.size(), type.shape->size()); ++axis) {
    if (!names[axis].empty()) (*type.shape)[axis] = input_symbol(names[axis], narrowed);
  }
  return type;
}

Type Symbols::input_type(const ValueInfo& input) const { return typed(input, true); }

Type Symbols::declared_type(const ValueInfo& input) const { return typed(input, false); }

Dim Symbols::fresh(std::string name, std::int64_t at_least, const Dim& at_most) {
  name = as_identifier(std::move(name));
  while (inputs_.contains(name)) name += '_';
  return Dim::symbol(std::move(name), {at_least}, at_most);
}

bool Symbols::is_of_inputs(const Dim& dim) const {
  return !dim.is_unknown() && std::ranges::includes(inputs_, dim.symbols());
}

void Symbols::require(const Constraint& constraint) {
  if (is_of_inputs(constraint.a) && is_of_inputs(constraint.b) && recorded_.insert(constraint.to_string()).second) {
    constraints_.push_back(constraint);
  }
}

bool Symbols::is_simpler(const Dim& a, const Dim& b) const {
  const auto cost = [&](const Dim& dim) {
    return std::tuple(dim.is_unknown(), !dim.constant(), !is_of_inputs(dim), !dim.name(),
                      dim.name() ? 0 : dim.to_string().size());
  };
  return cost(a) <= cost(b);
}

Dim Symbols::unite(const Dim& a, const Dim& b, bool always) {
  const Dim first = representative(a);
  const Dim second = representative(b);
  const auto& [kept, dropped] = is_simpler(first, second) ? std::tie(first, second) : std::tie(second, first);
  if (!always || dropped.is_unknown() || kept.to_string() == dropped.to_string()) return kept;
  united_.emplace(dropped.to_string(), kept);

  // Each merge refers only to symbols that are not merged yet, so there can be no cycle.
  const std::string name = dropped.name().value_or("");
  const auto is_free = [&](const std::string& other) {
    return other != name && !new_merges_.contains(other) && (kept.name() || is_identifier(other));
  };
  if (options_.auto_merge && inputs_.contains(name) && is_of_inputs(kept) &&
      std::ranges::all_of(kept.symbols(), is_free)) {
    new_merges_.emplace(name, kept.to_string());
  }
  return kept;
}

Dim Symbols::representative(Dim dim) const {
  for (auto found = united_.find(dim.to_string()); found != united_.end(); found = united_.find(dim.to_string()))
    dim = found->second;
  return dim;
}

bool Symbols::learn() {
  bool changed = !new_merges_.empty();
  for (const auto& [name, size] : new_merges_) {
    if (options_.trace_level >= 1) options_.trace(fmt::format("merged: {} is now {}", name, size));
  }
  merges_.merge(new_merges_);

  std::map<std::string, std::vector<Constraint>> by_symbol;
  for (const Constraint& constraint : constraints_) {
    if (const std::set<std::string> names = constraint.symbols(); names.size() == 1)
      by_symbol[*names.begin()].push_back(constraint);
  }
  for (const auto& [name, constraints] : by_symbol) {
    Interval& range = ranges_.try_emplace(name, Interval{0}).first->second;
    const Interval narrower = narrow(name, range, constraints);
    changed = changed || narrower != range;
    range = narrower;
  }
  if (!changed) return false;
  constraints_.clear();
  recorded_.clear();
  united_.clear();
  new_merges_.clear();
  estimates.clear();
  return true;
}

std::vector<Constraint> Symbols::input_constraints() const {
  std::vector<Constraint> all = constraints_;
  for (const auto& [name, range] : ranges_) {
    const auto kind = range.lowest == range.highest ? Constraint::Kind::equal : Constraint::Kind::at_least;
    if (range != Interval{0}) all.push_back({kind, input_symbol(name, false), range.lowest});
  }
  std::erase_if(all, [](const Constraint& constraint) { return constraint.decide() == Truth::yes; });
  return all;
}

}  // namespace tercel
