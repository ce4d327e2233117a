#include "sparse/split.h"

#include <algorithm>
#include <map>

#include "base/error.h"
#include "cpu/plan/make_plan.h"
#include "cpu/plan/rewrites.h"
#include "graph/probes.h"
#include "sparse/trace.h"

namespace tercel {
namespace {

constexpr std::size_t kBoxRows = 4;

/// The map channels that this row is the sigmoid of, if it is no more than that.
const TracedSource* logits_of(const Trace& trace, std::size_t row) {
  using Kind = Decoder::Step::Kind;
  const std::vector<Decoder::Step>& steps = trace.decoder.steps;
  if (row >= trace.decoder.rows.size()) return nullptr;
  const Decoder::Step& step = steps[trace.decoder.rows[row]];
  if (step.kind != Kind::sigmoid || steps[step.a].kind != Kind::source) return nullptr;
  const TracedSource& source = trace.sources[steps[step.a].a];
  return source.levels.empty() ? nullptr : &source;
}

/// The rows after the box that are the sigmoids of consecutive channels.
std::size_t count_classes(const Trace& trace, const TracedSource& first) {
  for (std::size_t count = 1;; ++count) {
    const TracedSource* next = logits_of(trace, kBoxRows + count);
    const auto follows = [&](const auto& a, const auto& b) { return a.map == b.map && a.index + count == b.index; };
    if (next == nullptr || !std::ranges::equal(first.levels, next->levels, follows)) return count;
  }
}

class Splitter {
 public:
  Splitter(const GraphModel& model, const Inference& inference)
      : model_(model),
        types_(inference.types.at(&model.graph)),
        flow_(model.graph),
        draft_(model.graph, model.opset(), inference, cpu::usual_sizes(inference, cpu::PlanOptions().usual_size)),
        trace_(trace_anchors(model, inference, flow_, model.graph.outputs.front().name)) {
    cpu::rewrite(draft_);
  }

  SplitModel split() && {
    const TracedSource* logits = logits_of(trace_, kBoxRows);
    if (logits == nullptr) fail(ErrorKind::model, "its scores are not the sigmoids of maps");
    head_.classes = count_classes(trace_, *logits);
    for (const TracedSource::Channel& channel : logits->levels) {
      head_.levels.push_back({trunk_output(channel.map), channel.index});
      add_part(Branch::at(channel.map), head_.levels.size() - 1);
    }
    for (const TracedSource& source : trace_.sources) head_.sources.push_back(placed(source));
    if (model_.graph.outputs.size() > 1) add_prototypes(model_.graph.outputs[1].name);
    head_.decoder = std::move(trace_.decoder);

    SplitModel split{with_probes(model_, outputs_), std::move(head_)};
    const Flow rest(split.trunk.graph);
    const auto is_saved = [&](const SparseHead::Part& part) {
      return !part.branch.empty() && rest.source(part.branch.output()) == nullptr;
    };
    if (std::ranges::none_of(split.head.parts, is_saved))
      fail(ErrorKind::model, "its boxes have no convolutions of their own");
    return split;
  }

 private:
  std::size_t trunk_output(const std::string& value, bool is_map = true) {
    const Probe output{value, is_map};
    if (std::ranges::count(outputs_, output) == 0) outputs_.push_back(output);
    return std::ranges::find(outputs_, output) - outputs_.begin();
  }

  std::size_t add_part(Branch branch, std::size_t level) {
    const std::size_t input = trunk_output(branch.input());
    parts_[{branch.output(), level}] = head_.parts.size();
    head_.parts.push_back({std::move(branch), input, level});
    return head_.parts.size() - 1;
  }

  SparseHead::Source placed(const TracedSource& traced) {
    if (traced.levels.empty())
      return {
          {},           trunk_output(traced.table, /*is_map=*/false), traced.outer, traced.inner, traced.inner_count,
          traced.varies};
    SparseHead::Source source;
    for (const TracedSource::Channel& channel : traced.levels) {
      const std::size_t level = source.levels.size();
      const auto found = parts_.find({channel.map, level});
      source.levels.push_back(
          {found != parts_.end() ? found->second : add_part(Branch::ending_in(channel.map, flow_, draft_), level),
           channel.index});
    }
    return source;
  }

  void add_prototypes(const std::string& value) {
    const Type& type = types_.at(value);
    const std::int64_t channels = type.shape && type.shape->size() == 4 ? (*type.shape)[1].constant().value_or(0) : 0;
    if (channels < 1 || type.element != ElementType::float32)
      fail(ErrorKind::model, "its second output is not one of mask prototypes");
    head_.prototype_channels = channels;
    head_.prototypes = add_part(Branch::ending_in(value, flow_, draft_), head_.levels.size());
  }

  const GraphModel& model_;
  const ValueTypes& types_;
  Flow flow_;
  cpu::Draft draft_;
  Trace trace_;
  SparseHead head_;
  std::vector<Probe> outputs_;
  std::map<std::pair<std::string, std::size_t>, std::size_t> parts_;  // By their output and level.
};

}  // namespace

SplitModel split_head(const GraphModel& model, const Inference& inference) {
  if (model.graph.required_inputs().size() != 1 || model.graph.outputs.empty() || model.graph.outputs.size() > 2) {
    fail(ErrorKind::model, "its inputs and outputs are not those of a detector");
  }
  return Splitter(model, inference).split();
}

}  // namespace tercel
