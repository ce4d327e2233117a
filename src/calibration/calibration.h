#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "graph/graph.h"

namespace tercel {

/// The oldest operator set in which weights can have a scale for each channel.
inline constexpr std::int64_t kQuantisedOpset = 13;

/// How a network is to compute in 8 bits. It names the values of the graph that it was made for.
struct Calibration {
  /// The 256 values that a tensor is rounded to: `(code - zero) * step`.
  struct Grid {
    float step = 1;
    int zero = 0;
  };

  struct Layer {
    Grid input;
    std::vector<float> shifts;  ///< For each output: what its bias gains, to make up for the rounding.
  };

  std::map<std::string, Layer> layers;  ///< By their outputs.
  /// The maps that are rounded where they are made, and so stored as bytes. Others only as a layer reads them.
  std::map<std::string, Grid> maps;
  std::vector<std::string> kept_in_floats;  ///< The nodes that hurt in 8 bits.
  bool is_symmetric = false;                ///< Its codes are signed, and 0 stands for 0.
  std::size_t pictures = 0;                 ///< That it was made from.

  /// For a cache.
  std::string to_bytes() const;
  static Calibration from_bytes(std::string_view bytes);
};

/// Writes it into the graph as QuantizeLinear and DequantizeLinear, and stores those layers' weights as bytes.
void quantise(GraphModel& model, const Calibration& calibration);

}  // namespace tercel
