#pragma once

#include <array>
#include <optional>
#include <string>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "base/words.h"
#include "formats/network/layers.h"
#include "formats/pytorch/torch_file.h"

namespace tercel {

enum class Package : std::uint8_t { torch, torchvision, ultralytics, yolov5 };

/// What the parts of one checkpoint share while they are imported.
struct TorchImport {
  TorchFile& file;
  std::unordered_set<const pickle::Object*> tensors_read;
  std::unordered_set<const pickle::Object*> modules_read;
  std::size_t parts = 0;
  std::unordered_map<std::string, Expr> overwritten;  ///< By name: the values that an activation changed in place.
};

/// One pickled `torch.nn.Module`. What it lacks, or has in another type, is an Error that names it and its place.
class Part {
 public:
  Part(TorchImport& import, const pickle::Object& object, std::string path, int depth = 0);

  /// Its class, without the Python module: files of different releases disagree on that.
  std::string_view type() const { return object_->class_name(); }
  bool is_from(Package package) const;
  /// As in a state dict: "model.2.cv1".
  const std::string& path() const { return path_; }

  /// Builds what it computes.
  Expr operator()(const Expr& x) const;
  /// What this module finds if it reads `value` now, which an activation may have changed in place since it was made.
  Expr latest(Expr value) const;
  /// Whether it is of a class that makes one value of one input.
  bool has_rule() const;

  /// Whether it has this child, and that is not None.
  bool has(std::string_view name) const { return !(*object_)["_modules"][name].is_none(); }
  /// A child whose class comes from someone's own code is an Error.
  Part operator[](std::string_view name) const;
  /// The child of a Sequential or ModuleList.
  Part at(std::size_t index) const { return (*this)[std::to_string(index)]; }
  std::vector<Part> children() const;

  /// A parameter, a buffer or a plain attribute, as a float32 tensor of its own.
  std::optional<Tensor> find_tensor(std::string_view name) const;
  Tensor tensor(std::string_view name) const;

  const pickle::Object& attribute(std::string_view name) const { return (*object_)[name]; }
  /// False if it is missing, as in files from before the attribute existed.
  bool flag(std::string_view name) const { return attribute(name).integer != 0; }
  std::int64_t integer(std::string_view name, std::int64_t lowest,
                       std::optional<std::int64_t> fallback = std::nullopt) const;
  float real(std::string_view name) const;
  /// Empty if it is missing, or no text.
  std::string_view text(std::string_view name) const;
  /// A number, or a list of them.
  Index integers(std::string_view name) const;
  /// For the two axes of a map, from one number or two.
  Index pair(std::string_view name) const;
  std::array<float, 2> real_pair(std::string_view name) const;

  /// A fork can change a class and keep its name. Weights and modules that nothing has read give that away.
  void check_all_weights_are_read() const;
  /// The same check for a head, which has weights that only training reads.
  void check_children_are_among(Words names) const;

  [[noreturn]] void refuse(std::string_view cause) const;

 private:
  /// Names this part in a failure of `action`, unless a part inside it has been named.
  auto blamed(auto action) const;
  Part child(std::string_view name, const pickle::Object& object) const;
  /// The same, for one that takes part in the network.
  Part used_child(std::string_view name, const pickle::Object& object) const;
  float real_in(const pickle::Object& value, std::string_view name) const;
  [[noreturn]] void refuse_as_unknown() const;
  [[noreturn]] void refuse_as_changed(std::string_view kind, std::string_view name) const;

  TorchImport* import_;
  const pickle::Object* object_;
  std::string path_;
  int depth_;
};

}  // namespace tercel
