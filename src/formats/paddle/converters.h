#pragma once

#include <span>
#include <string_view>

#include "base/words.h"
#include "formats/paddle/call.h"

// Each family of operators has a file in converters/, with a table.

namespace tercel::paddle {

/// An operation's results in order, with each item of a vector. Those that only training reads are left off the end.
struct Lowered {
  Lowered(Expr value, std::optional<Setting> elements = std::nullopt)
      : values{std::move(value)}, known(std::move(elements)) {}
  Lowered(Exprs all) : values(std::move(all)) {}

  Exprs values;
  std::optional<Setting> known;  ///< The elements of the first.
};

struct Converter {
  Words names;  ///< Each also stands for its form in place, which ends in _.
  Lowered (*convert)(const Call& call);
};

using Converters = std::span<const Converter>;

Converters activation_converters();
Converters arithmetic_converters();
Converters control_flow_converters();
Converters convolution_converters();
Converters creation_converters();
Converters detection_converters();
Converters indexing_converters();
Converters layout_converters();
Converters network_converters();
Converters pooling_converters();
Converters recurrent_converters();
Converters reduction_converters();
Converters resampling_converters();

/// Null if there is none.
const Converter* find_converter(std::string_view name);

/// Adds the block's operations to the scope's graph.
void lower_block(const Block& block, Scope& scope);

}  // namespace tercel::paddle
