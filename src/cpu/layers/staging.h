#pragma once

#include <vector>

#include "cpu/kernels/dots.h"
#include "cpu/ops/windows.h"

namespace tercel::cpu {

/// The left side of a narrow product, in scratch: blocks of a map side by side, with their padding, as words.
class Staging {
 public:
  static Extent words_of(const DotKernels& dots, Extent channels) {
    return divide_up(channels, numbers_in_word(dots.format));
  }

  /// What all tasks of a layer share.
  struct Layout {
    /// With room for this many rows of outputs, and this many columns of inputs in all.
    Layout(const DotKernels& kernels, const Slides& window, Extent channels, Extent rows, Extent columns);

    /// In floats.
    Extent scratch_size() const;

    const DotKernels& dots;
    Slides slides;
    Extent pixel_words;
    Extent line_words;
    Extent lines;
    std::vector<Extent> offsets;  ///< Of a window's words.
  };

  /// `coding` is for kernels that take codes.
  Staging(const Kernels& kernels, const Layout& layout, Coding coding, float* scratch);

  /// Adds what lies under a block of outputs. They become the next rows of the product.
  void add(const Map& in, Tile corner, Extent rows, Extent columns);

  /// The same for whole rows, as the only block. Where the map's own codes can serve, nothing is copied.
  void add_rows(const Map& in, Extent picture, Extent top, Extent rows);

  /// A product with its left side filled in, which borrows this.
  Dots finish();

 private:
  void add_pixels(const Map& in, Extent first, Extent count, Extent word);
  void add_starts(Extent first, Extent count, Extent step);
  void add_padding(Extent count, Extent word);
  std::uint8_t* codes_at(Extent word) const { return codes_ + word * numbers_in_word(layout_.dots.format); }

  const Kernels& kernels_;
  const Layout& layout_;
  Coding coding_;
  Word* words_;
  std::uint8_t* codes_;   // Where they wait, if they must be widened. Otherwise in the words themselves.
  Extent next_word_ = 0;  // Of the first line.
  std::vector<Extent> starts_;
};

}  // namespace tercel::cpu
