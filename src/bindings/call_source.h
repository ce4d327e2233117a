#pragma once

#include <variant>
#include "bindings/convert.h"
#include "spec/recipe.h"
#include "tercel/source.h"

namespace tercel::python {

using Planes = nb::ndarray<const float, nb::c_contig, nb::device::cpu>;

/// What Python gives as the source of one call, with the arrays that it lends. Only its constructor and its destructor
/// need the GIL.
class CallSource {
 public:
  /// Where an input came from.
  struct Origin {
    std::size_t item = 0;
    bool must_succeed = true;  ///< It was named outright, and is neither one of a folder's nor a live stream.
  };

  /// An item is a location as bytes, an encoded picture in a list, or (array, whether it is RGB, name). `planes` go
  /// into the network as they are, in place of items.
  CallSource(const nb::list& items, std::optional<Planes> planes);

  /// Finds the files of each location. With `keeps_errors`, one that stands for nothing fails only in its turn.
  void find_files(bool keeps_errors);
  /// An array is an empty picture until `take_inputs`.
  std::span<const Input> inputs() const { return inputs_; }
  /// How many channels an array stands for depends on the model.
  std::vector<Input> take_inputs(const Recipe& recipe);

  std::vector<std::string> locations() const;
  /// It has no elements if there are none.
  Tensor planes() const;
  Origin& origin_of(std::size_t input) { return origins_.at(input); }

 private:
  struct Lent {
    PixelArray pixels;
    bool is_rgb = false;
    std::string name;
  };

  void add_location(std::size_t item, const std::string& location, bool keeps_errors);

  std::vector<std::variant<std::string, Lent, Bytes>> items_;
  std::optional<Planes> planes_;
  std::vector<Input> inputs_;
  std::vector<Origin> origins_;
};

}  // namespace tercel::python
