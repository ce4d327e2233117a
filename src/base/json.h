#pragma once

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/error.h"
#include "base/tensor.h"

namespace tercel {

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
