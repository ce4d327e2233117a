#include "graph/inference/site.h"

#include <algorithm>

namespace tercel {

const Attribute* resolve(const Attribute& attribute, const CallFrame& frame) {
  if (attribute.reference.empty()) return &attribute;
  if (frame.arguments == nullptr)
    refuse("its attribute '{}' refers to a function's, outside any function", attribute.name);
  const auto found = frame.arguments->find(attribute.reference);
  return found == frame.arguments->end() ? nullptr : found->second;
}

Site::Site(Engine& engine, const Node& node, const CallFrame& frame, std::string label)
    : engine_(engine), node_(node), frame_(frame), label_(std::move(label)), outputs_(node.outputs.size()) {}

std::int64_t Site::opset() const {
  for (const auto& [domain, version] : *frame_.opsets) {
    if (canonical_domain(domain) == canonical_domain(node_.domain)) return version;
  }
  refuse("the model imports no operator set for its domain, '{}'", node_.domain);
}

void Site::refuse_malformed(const std::string& cause) const {
  engine_.found_malformed = true;
  refuse("{}", cause);
}

bool Site::has(std::size_t input) const {
  return input < inputs() && !node_.inputs[input].empty() && !frame_.find(node_.inputs[input]).is_absent;
}

const Fact& Site::fact(std::size_t input) const {
  if (!has(input)) refuse_malformed(fmt::format("its input {} is missing", input));
  return frame_.find(node_.inputs[input]);
}

const Dims& Site::shape(std::size_t input) const {
  const Type& type = fact(input).type;
  if (type.inner) refuse("its input '{}' is a {}, and must be a tensor", node_.inputs[input], type.to_string());
  if (!type.shape) throw Undetermined{fmt::format("the rank of its input '{}' is unknown", node_.inputs[input])};
  return *type.shape;
}

const Dims& Site::shape(std::size_t input, std::size_t lowest, std::optional<std::size_t> highest) const {
  const Dims& dims = shape(input);
  if (dims.size() < lowest || dims.size() > highest.value_or(lowest)) {
    const bool too_low = dims.size() < lowest;
    const std::string_view bound = too_low ? "at least " : "at most ";
    refuse("its input '{}' has the shape {}, and must have rank {}{}", node_.inputs[input], to_string(dims),
           highest ? bound : "", too_low ? lowest : highest.value_or(lowest));
  }
  return dims;
}

std::optional<Numbers> Site::values(std::size_t input) const {
  if (fact(input).values) return fact(input).values;
  if (!small_shape(fact(input).type.shape)) return std::nullopt;
  return Numbers(*product(shape(input)).constant());
}

Dims Site::list(std::size_t input) const {
  const std::optional<Numbers> numbers = values(input);
  if (!numbers) throw Undetermined{fmt::format("the length of its input '{}' is unknown", node_.inputs[input])};
  Dims dims(numbers->size());
  std::ranges::transform(*numbers, dims.begin(), &Number::integer);
  return dims;
}

Dims Site::list(std::size_t input, std::size_t length) const {
  Dims dims = values(input) ? list(input) : Dims(length, Dim::unknown());
  if (dims.size() != length)
    refuse("its input '{}' is {}, and must have {} elements", node_.inputs[input], to_string(dims), length);
  return dims;
}

Number Site::scalar(std::size_t input) const {
  const std::optional<Numbers> numbers = values(input);
  if (numbers && numbers->size() != 1)
    refuse("its input '{}' has {} elements, and must have one", node_.inputs[input], numbers->size());
  return numbers ? numbers->front() : Number();
}

std::optional<Dims> Site::list_or_attribute(std::size_t input, std::string_view name) const {
  if (has(input)) return list(input);
  if (attribute(name) == nullptr) return std::nullopt;
  const Index given = integers(name);
  return Dims(given.begin(), given.end());
}

const Attribute* Site::attribute(std::string_view name) const {
  const auto found = std::ranges::find(node_.attributes, name, &Attribute::name);
  return found == node_.attributes.end() ? nullptr : resolve(*found, frame_);
}

const Attribute& Site::attribute(std::string_view name, Attribute::Kind kind) const {
  const Attribute* found = attribute(name);
  if (found == nullptr) refuse_malformed(fmt::format("its attribute '{}' is missing", name));
  const bool is_empty = (kind == Attribute::Kind::graph && found->graphs.empty()) ||
                        (kind == Attribute::Kind::tensor && found->tensors.empty());
  if (found->kind != kind || is_empty) refuse_malformed(fmt::format("its attribute '{}' has the wrong type", name));
  return *found;
}

// A writer may leave out a zero or an empty string.
std::int64_t Site::integer(std::string_view name, std::optional<std::int64_t> fallback) const {
  if (fallback && attribute(name) == nullptr) return *fallback;
  const Index& given = attribute(name, Attribute::Kind::integer).integers;
  return given.empty() ? 0 : given.back();
}

std::int64_t Site::positive(std::string_view name, std::optional<std::int64_t> fallback) const {
  const std::int64_t value = integer(name, fallback);
  if (value < 1) refuse("its attribute '{}' is {}, and must be at least 1", name, value);
  return value;
}

Index Site::integers(std::string_view name, std::optional<Index> fallback) const {
  return fallback && attribute(name) == nullptr ? *std::move(fallback)
                                                : attribute(name, Attribute::Kind::integers).integers;
}

std::string Site::text(std::string_view name, std::optional<std::string> fallback) const {
  if (fallback && attribute(name) == nullptr) return *std::move(fallback);
  const std::vector<std::string>& given = attribute(name, Attribute::Kind::string).strings;
  return given.empty() ? "" : given.back();
}

ElementType Site::element_attribute(std::string_view name, ElementType fallback) const {
  const std::int64_t code = integer(name, 0);
  if (code < 0 || code > 255) refuse("its attribute '{}' is {}, which is no element type", name, code);
  return code == 0 ? fallback : static_cast<ElementType>(code);
}

std::size_t Site::axis(std::int64_t axis, std::size_t rank) {
  const auto count = static_cast<std::int64_t>(rank);
  if (axis < -count || axis >= count) refuse("axis {} is outside a tensor of rank {}", axis, rank);
  return axis < 0 ? axis + count : axis;
}

std::optional<std::vector<std::size_t>> Site::axes(const Dims& axes, std::size_t rank) {
  std::vector<std::size_t> resolved;
  for (const Dim& each : axes) {
    if (!each.constant()) return std::nullopt;
    resolved.push_back(axis(*each.constant(), rank));
  }
  return resolved;
}

void Site::require(const Constraint& constraint, std::string_view what) {
  const Truth truth = constraint.decide();
  if (truth == Truth::no) refuse("in {}, {}", what, constraint.to_string());
  if (truth == Truth::unknown && !frame_.conditional) engine_.symbols().require(constraint);
}

Dim Site::equal(const Dim& a, const Dim& b, std::string_view what) {
  if (a == b) return a;
  if (is_equal(a, b) == Truth::no) refuse("in {}, {} and {} must be equal", what, a.to_string(), b.to_string());
  require({Constraint::Kind::equal, a, b}, what);
  return engine_.symbols().unite(a, b, !frame_.conditional);
}

Dims Site::equal(const Dims& a, const Dims& b, std::string_view what) {
  if (a == b) return a;
  const std::string both = fmt::format("{}, {} and {}", what, to_string(a), to_string(b));
  if (a.size() != b.size()) refuse("{}, must have one rank", both);
  Dims result(a.size());
  for (std::size_t i = 0; i < a.size(); ++i) result[i] = equal(a[i], b[i], both);
  return result;
}

Dim Site::divide(const Dim& a, const Dim& b, std::string_view what) {
  require({Constraint::Kind::multiple, a, b}, what);
  return floor_div(a, b);
}

Dims Site::broadcast(const Dims& a, const Dims& b) {
  if (a.size() < b.size()) return broadcast(b, a);
  const Symbols& symbols = engine_.symbols();
  Dims result = a;
  for (std::size_t i = 1; i <= b.size(); ++i) {
    Dim& size = result[a.size() - i];
    const Dim& other = b[b.size() - i];
    if (other == 1 || other == size || symbols.representative(size) == symbols.representative(other)) continue;
    const Constraint constraint{Constraint::Kind::broadcast, size, other};
    if (constraint.decide() == Truth::no) refuse("the shapes {} and {} do not broadcast", to_string(a), to_string(b));

    const Dim exact = tercel::broadcast(size, other);
    const bool neither_is_one = is_equal(size, 1) == Truth::no && is_equal(other, 1) == Truth::no;
    const bool merges = options().auto_merge && !frame_.conditional && exact != size && exact != other;
    if (neither_is_one || merges) {
      size = equal(size, other, "broadcasting");
      continue;
    }
    require(constraint, "broadcasting");
    size = exact;
  }
  return result;
}

void Site::stretch(const Dims& from, const Dims& to, std::string_view what) {
  if (from.size() > to.size()) refuse("{}, {}, does not broadcast to {}", what, to_string(from), to_string(to));
  for (std::size_t i = 1; i <= from.size(); ++i)
    require({Constraint::Kind::stretch, from[from.size() - i], to[to.size() - i]}, what);
}

void Site::set_all(std::vector<Fact> facts) {
  if (facts.size() < outputs_.size())
    refuse("it has {} outputs, and its graph gives {}", outputs_.size(), facts.size());
  facts.resize(outputs_.size());
  outputs_ = std::move(facts);
}

void Site::set_values(const std::function<Number(const Index&)>& element, std::size_t output) {
  const std::optional<Shape> sizes = small_shape(out(output).type.shape);
  if (!sizes) return;
  Numbers numbers(*product(*out(output).type.shape).constant());
  Index index(sizes->size());
  for (Number& number : numbers) {
    number = element(index);
    for (std::size_t axis = index.size(); axis-- > 0;) {
      index[axis] = (index[axis] + 1) % (*sizes)[axis];
      if (index[axis] != 0) break;
    }
  }
  out(output).values = std::move(numbers);
}

Number Site::at(std::size_t input, const Index& index) const {
  const Fact& source = fact(input);
  if (!source.values || source.type.shape->size() != index.size()) return {};
  std::int64_t offset = 0;
  for (std::size_t axis = 0; axis < index.size(); ++axis) {
    const std::int64_t size = *(*source.type.shape)[axis].constant();
    if (index[axis] < 0 || index[axis] >= size) return {};
    offset = offset * size + index[axis];
  }
  return (*source.values)[offset];
}

Dim Site::fresh(std::size_t output, std::size_t axis, std::int64_t at_least, const Dim& at_most) {
  return engine_.symbols().fresh(fmt::format("{}_o{}__d{}", label_, output, axis), at_least, at_most);
}

std::vector<Fact> Site::walk(std::string_view subgraph, std::vector<Fact> inputs, bool conditional) {
  return engine_.walk(attribute(subgraph, Attribute::Kind::graph).graphs.back(), std::move(inputs),
                      {frame_.opsets, frame_.arguments, &frame_, fmt::format("{}_{}_", label_, subgraph),
                       frame_.conditional || conditional, frame_.depth + 1});
}

void Site::apply(ShapeRule rule) {
  opset();
  const ElementType first = has(0) && fact(0).type.kind == Type::Kind::tensor ? element(0) : ElementType::undefined;
  for (Fact& output : outputs_) output.type = Type::tensor(first, std::nullopt);
  rule(*this);
}

Fact Site::finish(std::size_t output) {
  Fact fact = std::move(outputs_[output]);
  fact.type.raw_dims.clear();
  for (std::size_t axis = 0; fact.type.shape && axis < fact.type.shape->size(); ++axis) {
    Dim& size = (*fact.type.shape)[axis];
    if (size.is_unknown()) size = fresh(output, axis);
    if (size.constant().value_or(0) < 0)
      refuse("{}: its output would have the shape {}", node_.describe(), to_string(*fact.type.shape));
  }
  const bool values_fit =
      fact.values && small_shape(fact.type.shape) && product(*fact.type.shape) == std::ssize(*fact.values);
  if (!values_fit) fact.values.reset();
  return fact;
}

}  // namespace tercel
