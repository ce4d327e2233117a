#pragma once

#include <string_view>
#include "base/words.h"

namespace tercel::paddle {

/// How an operator of Paddle 1 and 2 is written in PIR. The last three fields are signatures, in order.
struct LegacyOperator {
  Words names;
  std::string_view successor;  ///< Empty if it has kept its name.
  /// By position. Each is a choice, separated by |, of slots, and of @attributes that stand in for an operand.
  std::string_view operands = "X Y";
  std::string_view results = "Out";
  std::string_view renamed;  ///< Attributes, as old=new.
};

/// One that is not listed has kept its name, and has the usual slots.
const LegacyOperator& find_legacy_operator(std::string_view name);

}  // namespace tercel::paddle
