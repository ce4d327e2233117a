#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <string>

#include "base/tensor.h"
#include "tercel/size.h"

namespace tercel {

/// The shapes that an input may have, and the one that an engine is tuned for.
struct ShapeRange {
  Shape least;
  Shape usual;
  Shape most;

  bool contains(const Shape& shape) const;
  /// With room for this shape too, and for somewhat larger ones.
  ShapeRange widened(const Shape& shape) const;
};

/// "[1, 3, 32, 32] to [4, 3, 1280, 1280]".
std::string to_string(const ShapeRange& range);

/// For a runtime that builds an engine for a range of input shapes.
struct EngineOptions {
  int batch = 1;        ///< The most that an open first axis takes.
  Size size{640, 640};  ///< Of the usual picture. An open side then takes from 32 to twice that.
  /// In place of those two, for the first input. It shrinks to the shapes that the graph allows.
  std::optional<ShapeRange> reach;
  /// By input, and taken as they are. A shape that is left empty is planned. Of an input that holds sizes, its values.
  std::map<std::string, ShapeRange> stated;
  std::optional<std::size_t> workspace;  ///< Bytes. By default, all of the GPU's.
};

}  // namespace tercel
