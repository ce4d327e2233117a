#include "cpu/plan/pattern.h"

#include <cmath>

namespace tercel::cpu {

Pattern Pattern::any(std::size_t name) { return Pattern(Kind::any).as(name); }

Pattern::Pattern(const char* op_type, std::vector<Pattern> operands)
    : kind_(Kind::operation), op_type_(op_type), parts_(std::move(operands)) {}

Pattern Pattern::either(std::vector<Pattern> choices) {
  Pattern pattern(Kind::either);
  pattern.parts_ = std::move(choices);
  return pattern;
}

Pattern Pattern::as(std::size_t name) const {
  Pattern pattern = *this;
  pattern.name_ = name;
  return pattern;
}

std::vector<Match> Pattern::matches(const Draft& draft, const std::string& value, Match bound) const {
  constexpr float kRounding = 2e-7F;
  if (name_ && !bound.at(*name_).empty()) return bound[*name_] == value ? std::vector{bound} : std::vector<Match>();
  if (name_) bound[*name_] = value;
  std::vector<Match> found;
  const auto extend = [&](std::vector<Match>& all, const Pattern& part, const std::string& input, const Match& so_far) {
    std::ranges::move(part.matches(draft, input, so_far), std::back_inserter(all));
  };

  if (kind_ == Kind::any) return {bound};
  if (kind_ == Kind::number) {
    if (std::abs(draft.number(value).value_or(NAN) - number_) <= kRounding * std::abs(number_)) found.push_back(bound);
    return found;
  }
  if (kind_ == Kind::either) {
    for (const Pattern& choice : parts_) extend(found, choice, value, bound);
    return found;
  }
  const Operation* source = draft.source(value);
  if (source == nullptr || !source->is(op_type_) || source->inputs.size() < parts_.size()) return found;
  for (std::size_t turn = 0; turn < (source->is_one_of({"Add", "Mul"}) ? 2U : 1U); ++turn) {
    std::vector<Match> partial{bound};
    for (std::size_t i = 0; i < parts_.size(); ++i) {
      for (const Match& so_far : std::exchange(partial, {}))
        extend(partial, parts_[i], source->inputs[i ^ turn], so_far);
    }
    std::ranges::move(partial, std::back_inserter(found));
  }
  return found;
}

std::optional<Match> Pattern::match(const Draft& draft, const std::string& value) const {
  std::vector<Match> all = matches(draft, value, {});
  return all.empty() ? std::nullopt : std::optional(std::move(all.front()));
}

}  // namespace tercel::cpu
