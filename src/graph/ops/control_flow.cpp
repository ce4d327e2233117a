#include <algorithm>
#include <array>

#include "graph/ops/rules.h"

namespace tercel {
namespace {

const Graph& subgraph(const Site& site, std::string_view name) {
  return site.attribute(name, Attribute::Kind::graph).graphs.back();
}

void branch(Site& site) {
  const Dim condition = site.scalar(0).integer();
  if (condition.constant()) return site.set_all(site.walk(condition == 0 ? "else_branch" : "then_branch", {}, false));

  // Exporters branch on a size, so one side may contradict the shapes. No run that succeeds takes that side.
  std::vector<std::vector<Fact>> sides;
  for (const std::string_view name : {"then_branch", "else_branch"}) {
    const Graph& side = subgraph(site, name);
    try {
      sides.push_back(site.walk(name, {}, true));
    } catch (const Error& error) {
      const bool is_of_shapes = error.kind() != ErrorKind::limit && !site.engine().found_malformed;
      if (!is_of_shapes || (name == "else_branch" && sides.empty())) throw;
      site.engine().forget(side);
    }
  }
  if (sides.front().size() != sides.back().size())
    refuse("its branches give {} and {} outputs", sides.front().size(), sides.back().size());
  std::vector<Fact> outputs = sides.front();
  for (std::size_t i = 0; sides.size() == 2 && i < outputs.size(); ++i)
    outputs[i] = either(sides[0][i], sides[1][i], condition);
  site.set_all(std::move(outputs));
}

/// A body that runs again and again. A symbol made inside it means another size each time, and must not leave it.
class Repetition {
 public:
  explicit Repetition(Site& site) : site_(site) {}

  bool is_local(const Dim& dim) const {
    return std::ranges::any_of(dim.symbols(), [&](const std::string& name) { return name.starts_with(prefix_); });
  }

  Type outside(Type type) const {
    if (type.shape) std::ranges::replace_if(*type.shape, [&](const Dim& dim) { return is_local(dim); }, Dim::unknown());
    if (type.inner) type.inner = std::make_shared<Type>(outside(*type.inner));
    return type;
  }

  /// With a symbol for each unknown size, which holds during one run of the body.
  Fact inside(Fact fact, std::size_t input) const {
    for (std::size_t axis = 0; fact.type.shape && axis < fact.type.shape->size(); ++axis) {
      Dim& size = (*fact.type.shape)[axis];
      if (size.is_unknown()) size = site_.engine().symbols().fresh(fmt::format("{}i{}__d{}", prefix_, input, axis));
    }
    return fact;
  }

  /// Walks the body until what is known of the carried values holds for every run of it. They stand at `first` among
  /// its inputs and at `first_out` among its outputs. Leaves that knowledge in `inputs`, and returns the outputs.
  std::vector<Fact> settle(std::vector<Fact>& inputs, std::size_t first, std::size_t first_out,
                           std::size_t count) const {
    while (true) {
      std::vector<Fact> named(inputs.size());
      for (std::size_t i = 0; i < inputs.size(); ++i) named[i] = inside(inputs[i], i);
      std::vector<Fact> outputs = site_.walk("body", std::move(named), true);
      if (outputs.size() < first_out + count)
        refuse("its body gives {} outputs, and must give at least {}", outputs.size(), first_out + count);

      bool changed = false;
      for (std::size_t i = 0; i < count; ++i) {
        Fact& carried = inputs[first + i];
        const Fact& next = outputs[first_out + i];
        // An empty sequence says nothing about its items.
        const bool was_empty = carried.length == 0 && next.length != 0;
        Fact wider = either(carried, next);
        if (was_empty) wider.type = outside(next.type);
        changed = changed || was_empty || carried.items || knowledge(wider) != knowledge(carried);
        carried = std::move(wider);
      }
      if (!changed) return outputs;
    }
  }

 private:
  /// How much is known. Widening only ever loses some, so it ends.
  static std::size_t knowledge(const Type& type) {
    const auto is_known = [](const Dim& dim) { return !dim.is_unknown(); };
    return static_cast<std::size_t>(type.kind != Type::Kind::unknown) + (type.inner ? knowledge(*type.inner) : 0) +
           (type.shape ? 1 + std::ranges::count_if(*type.shape, is_known) : 0);
  }

  static std::size_t knowledge(const Fact& fact) {
    const auto is_known = [](const Number& value) { return value.constant() || !value.integer().is_unknown(); };
    return knowledge(fact.type) + static_cast<std::size_t>(!fact.length.is_unknown()) +
           (fact.values ? std::ranges::count_if(*fact.values, is_known) : 0);
  }

  Site& site_;
  std::string prefix_ = as_identifier(site_.label() + "_body_");
};

Type stacked(Type each, std::int64_t axis, const Dim& count) {
  if (each.shape)
    each.shape->insert(each.shape->begin() + static_cast<std::ptrdiff_t>(Site::axis(axis, each.shape->size() + 1)),
                       count);
  return each;
}

void loop(Site& site) {
  const Repetition body(site);
  const std::size_t carried = std::max<std::size_t>(site.inputs(), 2) - 2;
  // Inside the body the condition is true, or it would not be running.
  std::vector<Fact> inputs{{Type::tensor(ElementType::int64, Dims{})},
                           {Type::tensor(ElementType::boolean, Dims{}), Numbers{Dim(1)}}};
  const std::vector<ValueInfo>& declared = subgraph(site, "body").inputs;
  for (std::size_t i = 0; i < std::min<std::size_t>(declared.size(), 2); ++i) {
    if (declared[i].type.shape.value_or(Dims{}).size() == 1) inputs[i].type.shape = Dims{1};
  }
  for (std::size_t i = 0; i < carried; ++i) inputs.push_back(site.fact(2 + i));
  const std::vector<Fact> outputs = body.settle(inputs, 2, 1, carried);

  const auto is_true = [](const Fact& fact) {
    return fact.values && fact.values->size() == 1 && fact.values->front().integer() == 1;
  };
  const Dim most = site.has(0) ? max(site.scalar(0).integer(), 0) : Dim::unknown();
  const bool runs_out = !most.is_unknown() && is_true(outputs[0]) && (!site.has(1) || is_true(site.fact(1)));
  const Dim trips = runs_out ? most : site.engine().symbols().fresh(site.label() + "_trips", 0, most);

  std::vector<Fact> results(inputs.begin() + 2, inputs.end());
  for (std::size_t i = 0; i < carried; ++i) {
    if (!results[i].type.shape) continue;
    // A size that grows by the same amount in each trip.
    const Dims during = *body.inside(results[i], 2 + i).type.shape;
    for (std::size_t axis = 0; axis < during.size(); ++axis) {
      const Dim growth = (*outputs[1 + i].type.shape)[axis] - during[axis];
      if (!body.is_local(growth)) (*results[i].type.shape)[axis] = site.shape(2 + i)[axis] + growth * trips;
    }
  }
  for (std::size_t i = 1 + carried; i < outputs.size(); ++i)
    results.push_back({stacked(body.outside(outputs[i].type), 0, trips)});
  site.set_all(std::move(results));
}

void scan(Site& site) {
  const bool batched = site.opset() < 9;  // The first form has a list of lengths, and a batch axis on everything.
  const std::size_t first = batched ? 1 : 0;
  const auto scanned = static_cast<std::size_t>(site.positive("num_scan_inputs"));
  if (scanned + first > site.inputs()) refuse("num_scan_inputs is {}, and it has {} inputs", scanned, site.inputs());
  const std::size_t states = site.inputs() - first - scanned;
  const auto axis_of = [&](std::string_view name, std::size_t i) {
    const Index axes = site.integers(name, Index{});
    return i < axes.size() ? axes[i] : 0;
  };
  const auto remove_axis = [](Fact& fact, std::int64_t axis) {
    if (!fact.type.shape) return Dim::unknown();
    const auto at = fact.type.shape->begin() + static_cast<std::ptrdiff_t>(Site::axis(axis, fact.type.shape->size()));
    Dim size = *at;
    fact.type.shape->erase(at);
    return size;
  };

  Dim batch = Dim::unknown();
  Dim length = Dim::unknown();
  std::vector<Fact> inputs;
  for (std::size_t i = 0; i < states + scanned; ++i) {
    Fact& input = inputs.emplace_back(site.fact(first + i).type);
    if (batched) batch = site.equal(batch, remove_axis(input, 0), "the batches");
    if (i >= states)
      length = site.equal(length, remove_axis(input, axis_of("scan_input_axes", i - states)), "the lengths to scan");
  }
  const Repetition body(site);
  std::vector<Fact> outputs = body.settle(inputs, 0, 0, states);
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    const Type type = i < states
                          ? inputs[i].type
                          : stacked(body.outside(outputs[i].type), axis_of("scan_output_axes", i - states), length);
    outputs[i] = {batched ? stacked(type, 0, batch) : type};
  }
  site.set_all(std::move(outputs));
}

void sequence_map(Site& site) {
  std::vector<Fact> inputs(site.inputs());
  for (std::size_t i = 0; i < inputs.size(); ++i)
    inputs[i] = site.fact(i).type.inner ? Fact{*site.fact(i).type.inner} : site.fact(i);
  const Repetition body(site);
  std::vector<Fact> outputs = body.settle(inputs, 0, 0, 0);
  for (Fact& output : outputs)
    output = {.type = Type::holding(Type::Kind::sequence, body.outside(output.type)), .length = site.fact(0).length};
  site.set_all(std::move(outputs));
}

constexpr Table<Rule> kControlFlowRules{
    {{"If"}, branch},
    {{"Loop"}, loop},
    {{"Scan"}, scan},
    {{"SequenceMap"}, sequence_map},
};

}  // namespace

std::span<const Rule> control_flow_rules() { return kControlFlowRules; }

}  // namespace tercel
