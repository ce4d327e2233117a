#pragma once

// Objects that are laid out as TensorRT's are, for the version in $STAND_IN_TENSORRT.

#include <array>
#include <initializer_list>

#include "stand_in.h"

namespace tercel::test {

inline int tensorrt_version() {
  return setting("STAND_IN_TENSORRT").empty() ? 11'01'00 : std::stoi(setting("STAND_IN_TENSORRT"));
}
inline bool is_10() { return tensorrt_version() < 11'00'00; }

using AnyFunction = void (*)();
using Table = std::array<AnyFunction, 64>;

/// A function, and its slot in 10 and in 11.
struct Entry {
  std::size_t in_10;
  std::size_t in_11;
  AnyFunction function;
};

inline Table table_of(std::initializer_list<Entry> entries, std::size_t first) {
  Table table;
  table.fill([] { require(false); });
  for (const Entry& entry : entries) table.at(first + (is_10() ? entry.in_10 : entry.in_11)) = entry.function;
  return table;
}

class Object {
 public:
  struct Worker {
    const AnyFunction* table;
    Object* object;
  };

  Object(std::initializer_list<Entry> entries) : table_(table_of(entries, 2)) {}
  Object(const Object&) = delete;
  Object& operator=(const Object&) = delete;
  virtual ~Object() = default;

 private:
  [[maybe_unused]] Worker* worker_ = &inner_;
  Table table_;
  Worker inner_{table_.data(), this};
};

template <auto kMethod, class Result, class Self, class... Args>
AnyFunction through_worker(Result (Self::* /*type*/)(Args...)) {
  return reinterpret_cast<AnyFunction>(
      +[](Object::Worker* worker, Args... args) { return (static_cast<Self*>(worker->object)->*kMethod)(args...); });
}

template <auto kMethod>
Entry at(std::size_t in_10, std::size_t in_11) {
  return {in_10, in_11, through_worker<kMethod>(kMethod)};
}

}  // namespace tercel::test
