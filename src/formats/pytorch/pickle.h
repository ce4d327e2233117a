#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

// Reads a pickle as data. Where Python would import a name or call it, this keeps a record that says so.

namespace tercel::pickle {

/// Objects may be shared, and may form cycles.
struct Object {
  enum class Kind : std::uint8_t {
    none,
    integer,  ///< True and False too, with those words as `text`.
    real,     ///< An integer past 64 bits too, as a NaN.
    text,     ///< Bytes too.
    list,     ///< Tuples and sets too.
    dict,
    global,      ///< A class or function: `text` in `module`.
    call,        ///< What `callee` would have made of `arguments`. It may be given items, entries and a state.
    persistent,  ///< A reference, in `arguments`, to something outside the pickle.
  };

  Kind kind = Kind::none;
  std::int64_t integer = 0;
  double real = 0;
  std::string_view text;
  std::string_view module;
  std::vector<const Object*> items;
  std::vector<std::pair<const Object*, const Object*>> entries;
  const Object* callee = nullptr;
  const Object* arguments = nullptr;
  const Object* state = nullptr;

  bool is_none() const { return kind == Kind::none; }
  /// Of an integer or a real.
  std::optional<double> number() const;
  /// The entry under a text key, or else the attribute in its state. None if it has neither.
  const Object& operator[](std::string_view key) const;
  /// None if it has no such argument.
  const Object& argument(std::size_t index) const;
  /// Of what a call names. Empty for any other object.
  std::string_view class_name() const { return callee == nullptr ? "" : callee->text; }
  std::string_view class_module() const { return callee == nullptr ? "" : callee->module; }
};

/// Protocols 2 to 5. Throws an Error of kind `model` or `limit` that gives the cause.
class Document {
 public:
  explicit Document(std::string bytes);
  Document(const Document&) = delete;
  Document& operator=(const Document&) = delete;

  const Object& root() const { return *root_; }

 private:
  std::string bytes_;  // The objects' texts lie in these, or in the next.
  std::deque<std::string> decoded_texts_;
  std::deque<Object> objects_;
  const Object* root_;
};

}  // namespace tercel::pickle
