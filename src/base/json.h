#pragma once

#include <algorithm>
#include <nlohmann/json.hpp>
#include <string>

#include "base/error.h"
#include "base/tensor.h"

namespace tercel {

/// As text, on one line unless `indent` is given. A byte that is not UTF-8, as in a file's name, becomes U+FFFD.
template <class Json>
std::string dumped(const Json& json, int indent = -1) {
  return json.dump(indent, ' ', false, Json::error_handler_t::replace);
}

/// The library would convert a fraction or 1e300 too, and the second is undefined behaviour.
inline std::int64_t integer_of(const nlohmann::json& value) {
  if (!value.is_number_integer()) fail(ErrorKind::model, "its JSON lacks an integer where one belongs");
  return value.get<std::int64_t>();
}

inline Shape integers_of(const nlohmann::json& list) {
  Shape integers(list.size());
  std::ranges::transform(list, integers.begin(), integer_of);
  return integers;
}

}  // namespace tercel
