#pragma once

#include <map>
#include <set>
#include <string>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "graph/inference/inference.h"

namespace tercel {

/// With "_" for all that a Python name cannot hold.
std::string as_identifier(std::string text);

/// The symbols of one model, and what is learnt about them. A graph is walked in passes: what one pass finds that every
/// run must satisfy, such as a height of at least 1, lets the next write simpler expressions.
class Symbols {
 public:
  /// Names the open sizes of the graph's inputs.
  Symbols(const Graph& graph, const InferenceOptions& options);

  /// With all that is known of its sizes.
  Type input_type(const ValueInfo& input) const;
  /// With only the merges applied, so that it rules out no run unasked.
  Type declared_type(const ValueInfo& input) const;

  /// A size that the inputs' sizes do not determine. One name means the same size in every pass.
  Dim fresh(std::string name, std::int64_t at_least = 0, const Dim& at_most = Dim::unknown());
  bool is_of_inputs(const Dim& dim) const;

  /// For a size that lies between two expressions which almost always agree.
  std::map<std::string, std::pair<Dim, Dim>> estimates;

  /// Records what every run must satisfy.
  void require(const Constraint& constraint);
  /// Of two equal sizes, the one to go on with. With `always`, the other is known to equal it from here on.
  Dim unite(const Dim& a, const Dim& b, bool always);
  /// The size that this one has been united with, or itself.
  Dim representative(Dim dim) const;

  /// Starts another pass and returns true, if this one has learnt anything that would change it.
  bool learn();
  std::vector<Constraint> input_constraints() const;

 private:
  Dim input_symbol(const std::string& name, bool narrowed) const;
  Type typed(const ValueInfo& input, bool narrowed) const;
  bool is_simpler(const Dim& a, const Dim& b) const;

  const InferenceOptions& options_;
  std::map<std::string, std::vector<std::string>> axis_names_;  // By input. Empty for a size that is a number.
  std::set<std::string> inputs_;
  std::set<std::string> expressions_;  // Inputs' sizes that are written as expressions of the others.
  std::map<std::string, Interval> ranges_;
  std::map<std::string, std::string> merges_;

  // Of this pass.
  std::vector<Constraint> constraints_;
  std::unordered_set<std::string> recorded_;
  std::unordered_map<std::string, Dim> united_;
  std::map<std::string, std::string> new_merges_;
};

}  // namespace tercel
