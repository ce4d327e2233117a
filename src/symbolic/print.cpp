#include <fmt/format.h>

#include <algorithm>
#include <cctype>

#include "symbolic/polynomial.h"

namespace tercel {
namespace {

/// One signed part of a sum.
struct Part {
  std::int64_t coefficient;
  std::vector<std::string> factors;
  bool is_division = false;  ///< Its one factor is a // or %, which needs brackets after a sign or a number.
};

std::string as_operand(const Dim& dim) {
  const std::string text = dim.to_string();
  const Atom* atom = Polynomial::lone_atom(dim);
  const bool is_call = atom != nullptr && (atom->kind == Atom::Kind::minimum || atom->kind == Atom::Kind::maximum);
  return is_call || is_identifier(text) || dim.constant().value_or(-1) >= 0 ? text : fmt::format("({})", text);
}

Part part_of(const Term& term) {
  Part part{term.coefficient};
  for (const AtomPtr& atom : term.factors) {
    const bool is_quotient = atom->kind == Atom::Kind::quotient;
    const bool odd_name = atom->kind == Atom::Kind::symbol && !is_identifier(atom->text);
    part.is_division = is_quotient && term.factors.size() == 1;
    part.factors.push_back(odd_name || (is_quotient && !part.is_division) ? fmt::format("({})", atom->text)
                                                                          : atom->text);
  }
  return part;
}

/// Takes m*(x - k*(x//k)) out of `dim` as m*(x % k), wherever that leaves fewer terms.
std::vector<Part> take_remainders(Dim& dim) {
  std::vector<Part> parts;
  for (const Term& term : Polynomial::terms(dim)) {
    if (term.factors.size() != 1 || term.factors[0]->kind != Atom::Kind::quotient) continue;
    const Dims& operands = term.factors[0]->arguments;
    const std::int64_t by = operands[1].constant().value_or(0);
    if (by == 0 || term.coefficient % by != 0) continue;
    const std::int64_t times = -term.coefficient / by;
    const Dim rest = dim - Polynomial::from({term}) - times * operands[0];
    if (rest.is_unknown() || Polynomial::terms(rest).size() + 1 >= Polynomial::terms(dim).size()) continue;
    parts.push_back({times, {fmt::format("{} % {}", as_operand(operands[0]), by)}, true});
    dim = rest;
  }
  return parts;
}

}  // namespace

bool is_identifier(std::string_view text) {
  const auto is_letter = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_' || c >= 0x80; };
  return !text.empty() && std::isdigit(static_cast<unsigned char>(text[0])) == 0 &&
         std::ranges::all_of(text, is_letter);
}

std::string atom_text(Atom::Kind kind, const Dims& arguments) {
  if (kind == Atom::Kind::quotient) return fmt::format("{}//{}", as_operand(arguments[0]), as_operand(arguments[1]));
  const std::string list = to_string(arguments);
  const std::string_view inside = std::string_view(list).substr(1, list.size() - 2);
  if (kind == Atom::Kind::broadcast) return fmt::format("max({0})*min({0}, 1)", inside);
  return fmt::format("{}({})", kind == Atom::Kind::minimum ? "min" : "max", inside);
}

std::string Dim::to_string() const {
  if (!terms_) return unknown_ ? "?" : std::to_string(value_);
  if (const Atom* atom = Polynomial::lone_atom(*this)) return atom->text;

  Dim rest = *this;
  std::vector<Part> parts = take_remainders(rest);
  for (const Term& term : Polynomial::terms(rest)) parts.push_back(part_of(term));
  // "4 - x" reads better than "-x + 4".
  const auto first_positive = std::ranges::find_if(parts, [](const Part& part) { return part.coefficient > 0; });
  if (first_positive != parts.end()) std::rotate(parts.begin(), first_positive, first_positive + 1);

  std::string text;
  for (auto& [coefficient, factors, is_division] : parts) {
    const std::string number = std::to_string(coefficient).substr(coefficient < 0 ? 1 : 0);
    if (is_division && (number != "1" || (coefficient < 0 && text.empty())))
      factors[0] = fmt::format("({})", factors[0]);
    if (number != "1" || factors.empty()) factors.insert(factors.begin(), number);
    if (!text.empty()) text += coefficient < 0 ? " - " : " + ";
    if (text.empty() && coefficient < 0) text += '-';
    text += fmt::format("{}", fmt::join(factors, "*"));
  }
  return text;
}

std::string to_string(std::span<const Dim> dims) {
  std::vector<std::string> texts;
  for (const Dim& dim : dims) texts.push_back(dim.to_string());
  return fmt::format("[{}]", fmt::join(texts, ", "));
}

}  // namespace tercel
