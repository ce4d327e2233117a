#include "formats/pytorch/part.h"

#include <cmath>
#include <limits>

#include "base/error.h"
#include "base/limits.h"
#include "base/text.h"
#include "formats/pytorch/modules.h"

namespace tercel {
namespace {

using pickle::Object;

/// An Error that already names its part.
class PartError : public Error {
 public:
  using Error::Error;
};

bool is_small_integer(const Object& object) {
  return object.kind == Object::Kind::integer && std::in_range<int>(object.integer);
}

ModuleRule rule_for(const Object& module) {
  const std::optional<Package> package = package_of(module.class_module());
  return package ? find_module_rule(*package, module.class_name()) : nullptr;
}

/// Whether leaving it out changes nothing.
bool is_idle(const Object& module) {
  return rule_for(module) == unchanged || (rule_for(module) == sequence && module["_modules"].entries.empty());
}

}  // namespace

Part::Part(TorchImport& import, const Object& object, std::string path, int depth)
    : import_(&import), object_(&object), path_(std::move(path)), depth_(depth) {
  // Parts can be shared, and can contain themselves.
  try {
    limits::kNesting.check(depth, "the tree of its modules");
    limits::kNodes.check(++import.parts, "the tree of its modules");
  } catch (const Error& error) {
    throw PartError(error.kind(), error.what());
  }
  // Each lookup walks these.
  for (const Object* holder :
       {&object, object.state, &object["_modules"], &object["_parameters"], &object["_buffers"]}) {
    if (holder != nullptr && holder->entries.size() > limits::kModuleEntries)
      throw PartError(ErrorKind::limit, fmt::format("a module has more than {} entries", limits::kModuleEntries));
  }
}

void Part::refuse(std::string_view cause) const {
  throw PartError(ErrorKind::model, fmt::format("layer {} ({}): {}", path_, type(), cause));
}

auto Part::blamed(auto action) const {
  try {
    return action();
  } catch (const PartError&) {
    throw;
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::limit) throw;
    refuse(error.what());
  }
}

Expr Part::operator()(const Expr& x) const {
  const ModuleRule rule = rule_for(*object_);
  if (rule == nullptr) refuse_as_unknown();
  limits::kNodes.check(x.builder().node_count(), "its network");
  x.builder().set_scope(path_);
  Expr y = blamed([&] { return rule(*this, x); });
  // Ultralytics switches `inplace` on wherever it finds it.
  if (!attribute("inplace").is_none() && y.name() != x.name()) import_->overwritten.insert_or_assign(x.name(), y);
  return y;
}

Expr Part::latest(Expr value) const {
  while (import_->overwritten.contains(value.name())) value = import_->overwritten.at(value.name());
  return value;
}

bool Part::is_from(Package package) const { return package_of(object_->class_module()) == package; }

bool Part::has_rule() const { return rule_for(*object_) != nullptr; }

Part Part::child(std::string_view name, const Object& object) const {
  constexpr std::size_t kLongestName = 100;
  return {*import_, object, fmt::format("{}{}{}", path_, path_.empty() ? "" : ".", name.substr(0, kLongestName)),
          depth_ + 1};
}

Part Part::used_child(std::string_view name, const Object& object) const {
  Part part = child(name, object);
  if (!package_of(object.class_module())) part.refuse_as_unknown();
  import_->modules_read.insert(&object);
  return part;
}

Part Part::operator[](std::string_view name) const {
  if (!has(name)) refuse(fmt::format("it has no module '{}'. Export the model to ONNX, and give that file", name));
  return used_child(name, (*object_)["_modules"][name]);
}

std::vector<Part> Part::children() const {
  std::vector<Part> parts;
  for (const auto& [name, module] : (*object_)["_modules"].entries) {
    if (!module->is_none()) parts.push_back(used_child(name->text, *module));
  }
  return parts;
}

std::optional<Tensor> Part::find_tensor(std::string_view name) const {
  for (const Object* holder : {&(*object_)["_parameters"], &(*object_)["_buffers"], object_}) {
    const Object& found = (*holder)[name];
    if (found.is_none()) continue;
    import_->tensors_read.insert(&found);
    return blamed([&] { return concerning(name, ErrorKind::model, [&] { return import_->file.tensor(found); }); });
  }
  return std::nullopt;
}

Tensor Part::tensor(std::string_view name) const {
  std::optional<Tensor> found = find_tensor(name);
  if (!found) refuse(fmt::format("it has no tensor '{}'", name));
  return *std::move(found);
}

std::int64_t Part::integer(std::string_view name, std::int64_t lowest, std::optional<std::int64_t> fallback) const {
  const Object& value = attribute(name);
  if (value.is_none() && fallback) return *fallback;
  if (!is_small_integer(value) || value.integer < lowest)
    refuse(fmt::format("'{}' is not an integer of at least {}", name, lowest));
  return value.integer;
}

float Part::real_in(const Object& value, std::string_view name) const {
  const double number = value.number().value_or(NAN);
  if (std::isnan(number) || std::abs(number) > std::numeric_limits<float>::max())
    refuse(fmt::format("'{}' is not a number", name));
  return static_cast<float>(number);
}

float Part::real(std::string_view name) const { return real_in(attribute(name), name); }

std::array<float, 2> Part::real_pair(std::string_view name) const {
  const std::vector<const Object*>& items = attribute(name).items;
  if (items.size() != 2) return {real(name), real(name)};
  return {real_in(*items[0], name), real_in(*items[1], name)};
}

std::string_view Part::text(std::string_view name) const {
  return attribute(name).kind == Object::Kind::text ? attribute(name).text : "";
}

Index Part::integers(std::string_view name) const {
  const Object& value = attribute(name);
  if (value.items.size() > limits::kModuleEntries) refuse(fmt::format("'{}' is too long a list", name));
  Index numbers;
  for (const Object* item : value.kind == Object::Kind::list ? value.items : std::vector{&value}) {
    if (!is_small_integer(*item)) refuse(fmt::format("'{}' is not an integer or a list of them", name));
    numbers.push_back(item->integer);
  }
  return numbers;
}

Index Part::pair(std::string_view name) const {
  const Index numbers = integers(name);
  if (numbers.empty() || numbers.size() > 2) refuse(fmt::format("'{}' has {} numbers", name, numbers.size()));
  return {numbers.front(), numbers.back()};
}

void Part::check_all_weights_are_read() const {
  for (const auto& [name, value] : (*object_)["_parameters"].entries) {
    if (!value->is_none() && !import_->tensors_read.contains(value)) refuse_as_changed("parameter", name->text);
  }
  for (const auto& [name, module] : (*object_)["_modules"].entries) {
    if (module->is_none()) continue;
    const Part part = child(name->text, *module);
    part.check_all_weights_are_read();
    if (!import_->modules_read.contains(module) && !is_idle(*module)) refuse_as_changed("module", part.path());
  }
}

void Part::check_children_are_among(Words names) const {
  for (const auto& [name, module] : (*object_)["_modules"].entries) {
    if (!module->is_none() && !is_one_of(name->text, names)) refuse_as_changed("module", name->text);
  }
}

void Part::refuse_as_unknown() const {
  refuse(fmt::format("Tercel does not know the module {}.{}. Export the model to ONNX, and give that file",
                     object_->class_module(), type()));
}

void Part::refuse_as_changed(std::string_view kind, std::string_view name) const {
  refuse(
      fmt::format("its {} '{}' has no place in the modules that Ultralytics defines, so the model comes from "
                  "changed code. Export it to ONNX with that code, and give that file",
                  kind, name));
}

}  // namespace tercel
