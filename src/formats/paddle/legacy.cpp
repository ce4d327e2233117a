// The .pdmodel of Paddle 1 and 2.

#include <unordered_map>
#include <utility>

#include "base/error.h"
#include "base/limits.h"
#include "base/text.h"
#include "formats/paddle/legacy_names.h"
#include "formats/paddle/protobuf.h"

namespace tercel::paddle {
namespace {

using Slots = std::map<std::string, std::vector<std::string>, std::less<>>;

template <class T>
void append_numbers(const Field& field, Setting& setting) {
  std::vector<T> values;
  field.append_to(values);
  for (const T value : values) setting.append(static_cast<std::conditional_t<std::is_integral_v<T>, T, double>>(value));
}

void read_scalar(std::string_view message, Setting& setting) {
  for_each_field(message, [&](const Field& field) {
    if (field.number() == 2 || field.number() == 3) append_numbers<std::int64_t>(field, setting);
    if (field.number() == 4) append_numbers<double>(field, setting);
  });
}

/// An operator as the file has it.
struct Description {
  std::string type;
  Slots inputs;  ///< With the attributes that are variables, as @name.
  Slots outputs;
  std::map<std::string, Setting, std::less<>> settings;

  explicit Description(std::string_view message) {
    for_each_field(message, [&](const Field& field) {
      if (field.number() == 1 || field.number() == 2) read_slot(field.bytes(), field.number() == 1 ? inputs : outputs);
      if (field.number() == 3) type = field.bytes();
      if (field.number() == 4) read_attribute(field.bytes());
    });
  }

 private:
  static void read_slot(std::string_view message, Slots& slots) {
    std::string name;
    std::vector<std::string> variables;
    for_each_field(message, [&](const Field& field) {
      if (field.number() == 1) name = field.bytes();
      if (field.number() == 2) variables.emplace_back(field.bytes());
    });
    if (!variables.empty()) slots[name] = std::move(variables);
  }

  void read_attribute(std::string_view message) {
    std::string name;
    Setting setting;
    std::vector<std::string> variables;
    for_each_field(message, [&](const Field& field) {
      switch (field.number()) {  // clang-format off
        case 1: name = field.bytes(); break;
        case 3: case 6: case 10: case 11: case 12: case 13: case 15: append_numbers<std::int64_t>(field, setting); break;
        case 4: case 7: append_numbers<float>(field, setting); break;
        case 16: case 19: append_numbers<double>(field, setting); break;
        case 5: setting.text = field.bytes(); break;
        case 17: case 18: variables.emplace_back(field.bytes()); break;
        case 20: case 21: read_scalar(field.bytes(), setting); break;
        default: break;
      }  // clang-format on
    });
    if (!variables.empty()) inputs['@' + name] = std::move(variables);
    settings[name] = std::move(setting);
  }
};

/// fill_constant's float has lost digits that its text has kept.
void prefer_exact_value(Description& description) {
  const std::string text = description.settings["str_value"].text;
  Setting exact;
  if (const auto integer = parse_number<std::int64_t>(text)) {
    exact.append(*integer);
  } else if (const auto real = parse_number<double>(text)) {
    exact.append(*real);
  }
  if (!exact.reals.empty()) description.settings["value"] = std::move(exact);
}

class LegacyReader {
 public:
  Program read(std::string_view message) && {
    for_each_field(message, [&](const Field& field) {
      if (field.number() == 1) blocks_.push_back(field.bytes());
    });
    if (blocks_.empty()) fail(ErrorKind::model, "its program is empty");
    for (const std::string_view block : blocks_) {
      for_each_field(block, [&](const Field& field) {
        if (field.number() == 3) read_variable(field.bytes());
      });
    }
    program_.main = read_block(0, 0);
    program_.is_legacy = true;
    return std::move(program_);
  }

 private:
  void read_variable(std::string_view message) {
    const auto within = [](std::string_view outer, std::uint32_t number) {
      std::string_view inner;
      for_each_field(outer, [&](const Field& field) {
        if (field.number() == number) inner = field.bytes();
      });
      return inner;
    };
    Variable variable{std::string(within(message, 1))};
    read_description(within(within(within(message, 2), 3), 1), variable);
    for_each_field(message, [&](const Field& field) {
      const bool is_persistable = field.number() == 3 && field.integer() != 0;
      if (is_persistable && variable.type != ElementType::undefined) program_.parameters[variable.name] = variable;
    });
    variables_[variable.name] = variable;
  }

  Block read_block(std::size_t index, int depth) {
    // Each is taken once, so that blocks cannot hold themselves or multiply.
    if (index >= blocks_.size() || blocks_[index].empty()) fail(ErrorKind::model, "its blocks are not a tree");
    limits::kNesting.check(depth, "a block");
    Block block;
    for_each_field(std::exchange(blocks_[index], {}), [&](const Field& field) {
      if (field.number() == 4) translate(Description(field.bytes()), block, depth);
    });
    return block;
  }

  /// An attribute that PIR has as an operand becomes a constant of its own.
  std::vector<std::string> operand(std::string_view choices, const Description& description, Block& block) {
    for (const std::string_view choice : split(choices, '|')) {
      if (const auto slot = description.inputs.find(choice); slot != description.inputs.end()) return slot->second;
      const auto setting =
          choice.starts_with('@') ? description.settings.find(choice.substr(1)) : description.settings.end();
      if (setting == description.settings.end()) continue;
      const bool is_integral = std::ranges::equal(setting->second.integers, setting->second.reals,
                                                  [](std::int64_t a, double b) { return static_cast<double>(a) == b; });
      const Variable constant{fmt::format("\n{}", constants_++),
                              is_integral ? ElementType::int64 : ElementType::float64,
                              {std::ssize(setting->second.reals)}};
      block.operations.push_back({"full_int_array", {}, {{constant}}, {{"value", setting->second}}});
      return {constant.name};
    }
    return {};
  }

  void translate(Description description, Block& block, int depth) {
    const LegacyOperator& form = find_legacy_operator(description.type);
    if (description.settings.contains("str_value")) prefer_exact_value(description);
    Operation operation{std::string(form.successor.empty() ? description.type : form.successor)};
    for (const std::string_view choices : split(form.operands, ' '))
      operation.operands.push_back(operand(choices, description, block));
    for (const std::string_view slot : split(form.results, ' ')) {
      std::vector<Variable>& result = operation.results.emplace_back();
      for (const std::string& name : description.outputs[std::string(slot)])
        result.push_back(variables_.try_emplace(name, name).first->second);
    }
    operation.settings = std::move(description.settings);
    for (const std::string_view pair : split(form.renamed, ' ')) {
      const std::vector<std::string_view> names = split(pair, '=');
      const auto old = operation.settings.find(names.front());
      if (old != operation.settings.end() && (!old->second.reals.empty() || !old->second.text.empty()))
        operation.settings[std::string(names.back())] = old->second;
    }
    if (operation.name == "data") operation.settings["name"].text = operation.results.at(0).at(0).name;
    if (operation.name == "fetch") operation.settings["name"].text = operation.operands.at(0).at(0);
    if (operation.name == "set_value") operation.name = "set_value_with_tensor";  // Its second operand may be absent.
    if (const auto sub = operation.settings.find("sub_block"); sub != operation.settings.end()) {
      operation.blocks.push_back(read_block(sub->second.integers.at(0), depth + 1));
      if (operation.name == "while") operation.blocks.front().yields = operation.operands.at(0);
    }
    block.operations.push_back(std::move(operation));
  }

  Program program_;
  std::vector<std::string_view> blocks_;
  std::unordered_map<std::string, Variable> variables_;
  std::size_t constants_ = 0;
};

}  // namespace

Program read_legacy(std::string_view protobuf) {
  try {
    return LegacyReader().read(protobuf);
  } catch (const protozero::exception&) {
    fail(ErrorKind::model, "its program is cut short or damaged");
  } catch (const std::out_of_range&) {
    fail(ErrorKind::model, "its program is malformed: an operator lacks an input or an output");
  }
}

}  // namespace tercel::paddle
