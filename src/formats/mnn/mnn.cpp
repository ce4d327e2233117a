#include "formats/mnn/mnn.h"

#include <algorithm>
#include <unordered_map>

#include "base/error.h"
#include "formats/metadata.h"
#include "formats/mnn/call.h"
#include "formats/unknown_operators.h"
#include "graph/edit.h"

namespace tercel {
namespace mnn {
namespace {

// clang-format off
struct NetField { enum : std::uint8_t { user_text, operators = 3, output_names, tensor_names = 7 }; };
struct OperatorField { enum : std::uint8_t { inputs, parameters = 2, name, outputs, type }; };
struct InputField { enum : std::uint8_t { dims, type, format }; };
// clang-format on

constexpr int kInput = 34;
constexpr int kChannelsLast = 1;

int type_of(FlatTable entry) { return entry.number<std::int32_t>(OperatorField::type); }

void check_operators(const std::vector<FlatTable>& entries) {
  UnknownOperators unknown;
  for (const FlatTable& entry : entries) {
    if (type_of(entry) != kInput && find_operator(type_of(entry)) == nullptr)
      unknown.add(fmt::format("OpType {}", type_of(entry)));
  }
  unknown.refuse_if_any();
}

Variables add_input(const Call& call, std::string_view name) {
  if (call.parameters.number<std::int8_t>(InputField::format, 0) == kChannelsLast)
    fail(ErrorKind::model, "it has its channels last. Give the TensorFlow or LiteRT model that it came from");
  Dims dims;
  for (const std::int64_t size : call.numbers(InputField::dims)) dims.push_back(size > 0 ? Dim(size) : Dim::unknown());
  return {{{call.builder, call.builder.input(std::string(name), Type::tensor(ElementType::float32, dims))}}};
}

GraphModel lower(FlatTable net) {
  const std::vector<FlatTable> entries = net.tables(NetField::operators);
  check_operators(entries);
  GraphBuilder builder("mnn");
  std::unordered_map<std::int64_t, Variable> tensors;
  const auto tensor = [&](std::int64_t index) {
    if (!tensors.contains(index)) refuse_damaged();
    return tensors.at(index);
  };
  for (const FlatTable& entry : entries) {
    const std::vector outputs = entry.numbers<std::int32_t>(OperatorField::outputs);
    Call call{builder, entry.table(OperatorField::parameters), {}, outputs.size()};
    for (const std::int32_t index : entry.numbers<std::int32_t>(OperatorField::inputs))
      call.inputs.push_back(tensor(index));
    const std::string_view name = entry.text(OperatorField::name);
    const Operator* known = find_operator(type_of(entry));
    const Variables results = known == nullptr ? add_input(call, name)
                                               : concerning(fmt::format("{} {}", known->name, name), ErrorKind::model,
                                                            [&] { return known->convert(call); });
    for (std::size_t i = 0; i < std::min(results.size(), outputs.size()); ++i)
      tensors.insert_or_assign(outputs[i], results[i]);
  }

  const std::vector names = net.texts(NetField::tensor_names);
  for (const std::string_view name : net.texts(NetField::output_names))
    builder.output(op("Identity", {tensor(std::ranges::find(names, name) - names.begin()).expr}).name());
  GraphModel model = std::move(builder).model({{"", kBuiltOpset}});
  if (model.graph.outputs.empty()) fail(ErrorKind::model, "it names no outputs. Convert it with a newer MNN");
  prune(model.graph);
  declare_outputs(model);
  return model;
}

}  // namespace
}  // namespace mnn

// It has no mark, so this looks for a net that has named tensors and an input.
bool is_mnn(const ModelSource& source) {
  try {
    const FlatTable net = FlatTable::root(source.content());
    return !net.texts(mnn::NetField::tensor_names).empty() &&
           std::ranges::count(net.tables(mnn::NetField::operators), mnn::kInput, mnn::type_of) > 0;
  } catch (const Error&) {
    return false;
  }
}

ModelFile open_mnn(const ModelSource& source, const OpenOptions& /*options*/) {
  const FlatTable net = FlatTable::root(source.content());
  const std::string_view text = net.text(mnn::NetField::user_text);
  const ModelFile file{.format = kMnnFormat,
                       .metadata = text.starts_with('{') ? parse_metadata(text, parse_json) : Metadata()};
  return file.with_graph(mnn::lower(net));
}

}  // namespace tercel
