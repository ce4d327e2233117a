#include "calibration/calibration.h"

#include <nlohmann/json.hpp>

namespace tercel {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Calibration::Grid, step, zero)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Calibration::Layer, input, shifts)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Calibration, layers, maps, kept_in_floats, is_symmetric, pictures)

// In CBOR, since a graph's names need not be UTF-8.

std::string Calibration::to_bytes() const {
  std::string bytes;
  nlohmann::json::to_cbor(*this, bytes);
  return bytes;
}

Calibration Calibration::from_bytes(std::string_view bytes) {
  return nlohmann::json::from_cbor(bytes).get<Calibration>();
}

}  // namespace tercel
