// The JSON of Paddle 3.

#include <algorithm>
#include <array>
#include <limits>
#include <unordered_map>

#include "base/error.h"
#include "base/json.h"
#include "base/limits.h"
#include "base/text.h"
#include "formats/paddle/program.h"

namespace tercel::paddle {
namespace {

using Json = nlohmann::json;

constexpr int kNewestVersion = 4;

const std::string& tag_of(const Json& object) { return object.at("#").get_ref<const std::string&>(); }

const Json& list_at(const Json& object, const char* key) {
  static const Json none = Json::array();
  return object.contains(key) ? object.at(key) : none;
}

ElementType element_type(std::string_view tag) {
  using Pair = std::pair<std::string_view, ElementType>;
  using enum ElementType;
  constexpr auto kTypes = std::to_array<Pair>({{"0.t_bool", boolean},
                                               {"0.t_i8", int8},
                                               {"0.t_ui8", uint8},
                                               {"0.t_i16", int16},
                                               {"0.t_i32", int32},
                                               {"0.t_i64", int64},
                                               {"0.t_index", int64},
                                               {"0.t_f16", float16},
                                               {"0.t_bf16", bfloat16},
                                               {"0.t_f32", float32},
                                               {"0.t_f64", float64}});
  const auto* found = std::ranges::find(kTypes, tag, &Pair::first);
  return found == kTypes.end() ? undefined : found->second;
}

Variable tensor_variable(std::string name, const Json& type) {
  if (tag_of(type) != "0.t_dtensor") return {std::move(name)};
  const Json& parts = type.at("D");
  return {std::move(name), element_type(tag_of(parts.at(0))), checked_shape(integers_of(parts.at(1)))};
}

void read_setting(const Json& value, Setting& setting, int depth) {
  limits::kNesting.check(depth, "an attribute");
  if (value.is_string()) setting.text = value.get<std::string>();
  if (value.is_boolean()) setting.append(std::int64_t{value.get<bool>() ? 1 : 0});
  if (value.is_number_integer()) setting.append(value.get<std::int64_t>());
  if (value.is_number_float()) setting.append(value.get<double>());
  if (value.is_array()) {
    for (const Json& item : value) read_setting(item, setting, depth + 1);
  } else if (value.contains("VD")) {
    setting.append(
        parse_number<double>(value.at("VD").get<std::string>()).value_or(std::numeric_limits<double>::quiet_NaN()));
  } else if (value.contains("D")) {
    read_setting(value.at("D"), setting, depth + 1);
  }
}

class PirReader {
 public:
  Program read(const Json& root) && {
    const Json& base = root.at("base_code");
    if (base.at("magic") != "pir") fail(ErrorKind::model, "it is not a PIR program");
    if (const std::int64_t version = integer_of(base.at("version")); version > kNewestVersion) {
      fail(ErrorKind::model, "its PIR version is {}, and Tercel reads up to {}. Save it with Paddle 3.3", version,
           kNewestVersion);
    }
    program_.main = read_region(root.at("program").at("regions").at(0), 0);
    return std::move(program_);
  }

 private:
  /// A vector is a variable for each of its items.
  std::vector<Variable> define(std::int64_t id, const Json& type) {
    std::vector<Variable> variables;
    if (tag_of(type) == "0.t_vec") {
      for (const Json& item : type.at("D"))
        variables.push_back(tensor_variable(fmt::format("%{}.{}", id, variables.size()), item));
    } else {
      variables.push_back(tensor_variable(fmt::format("%{}", id), type));
    }
    std::vector<std::string>& names = names_[id] = {};
    for (const Variable& variable : variables) names.push_back(variable.name);
    return variables;
  }

  std::vector<std::string> names_of(std::int64_t id) {
    if (id == 0) return {};
    const auto found = names_.find(id);
    if (found == names_.end()) fail(ErrorKind::model, "the value %{} is read before anything gives it", id);
    names_read_ += found->second.size();
    limits::kValues.check(names_read_, "the program");
    return found->second;
  }

  Block read_region(const Json& region, int depth) {
    limits::kNesting.check(depth, "a block");
    const Json& source = region.at("blocks").at(0);
    Block block;
    for (const Json& argument : list_at(source, "args"))
      block.arguments.push_back(define(integer_of(argument.at("#")), argument.at("TT")).at(0));
    for (const Json& operation : source.at("ops")) {
      if (tag_of(operation) == "p") {
        const Json& result = operation.at("O");
        program_.parameters[operation.at("A").at(3)] = define(integer_of(result.at("%")), result.at("TT")).at(0);
      } else {
        place(read_operation(operation, depth), list_at(operation, "O"), block);
      }
    }
    return block;
  }

  Operation read_operation(const Json& source, int depth) {
    const std::string& tag = tag_of(source);
    Operation operation{tag.starts_with("1.") ? tag.substr(2) : tag};
    for (const Json& operand : list_at(source, "I"))
      operation.operands.push_back(names_of(integer_of(operand.at("%"))));
    for (const Json& attribute : list_at(source, "A"))
      read_setting(attribute.at("AT"), operation.settings[attribute.at("N")], 0);
    for (const Json& region : list_at(source, "regions")) operation.blocks.push_back(read_region(region, depth + 1));
    for (const Json& result : list_at(source, "O"))
      operation.results.push_back(define(integer_of(result.at("%")), result.at("TT")));
    return operation;
  }

  /// Packing and unpacking vectors only gives other names to variables, as does a write in place.
  void place(Operation operation, const Json& results, Block& block) {
    const auto result = [&](std::size_t index) -> std::vector<std::string>& {
      return names_.at(integer_of(results.at(index).at("%")));
    };
    std::vector<std::string> all;
    for (const std::vector<std::string>& operand : operation.operands)
      all.insert(all.end(), operand.begin(), operand.end());
    if (operation.name == "2.yield") {
      block.yields = std::move(all);
    } else if (operation.name == "0.combine") {
      result(0) = std::move(all);
    } else if (operation.name == "0.split") {
      for (std::size_t i = 0; i < results.size(); ++i) result(i) = {all.at(i)};
    } else if (operation.name == "0.slice") {
      result(0) = {all.at(operation.settings["index"].integers.at(0))};
    } else {
      if (operation.name.ends_with('_') &&
          !is_one_of(operation.name, {"batch_norm_", "sync_batch_norm_", "rnn_", "share_data_"})) {
        result(0) = {all.at(operation.name == "assign_out_" ? 1 : 0)};
        operation.results.at(0).at(0).name = result(0).front();
      }
      block.operations.push_back(std::move(operation));
    }
  }

  Program program_;
  std::unordered_map<std::int64_t, std::vector<std::string>> names_;  // Of the variables that each value stands for.
  std::size_t names_read_ = 0;
};

}  // namespace

Program read_pir(std::string_view json) {
  try {
    return PirReader().read(Json::parse(json));
  } catch (const Json::parse_error& error) {
    fail(ErrorKind::model, "its program is cut short or damaged at byte {}", error.byte);
  } catch (const Json::exception& error) {
    fail(ErrorKind::model, "its program is malformed: {}", error.what());
  } catch (const std::out_of_range&) {
    fail(ErrorKind::model, "its program is malformed: an operation lacks an operand or a result");
  }
}

}  // namespace tercel::paddle
