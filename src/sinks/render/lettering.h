#pragma once

#include <string>

#include "base/module.h"
#include "tercel/image.h"

namespace tercel {

/// Draws text with Pango. It is a module, so that a program which draws nothing loads no fonts.
class Lettering : public Module {
 public:
  /// One line of text as a grey picture of its ink, with a little room around it. Any script is shaped and given a font
  /// that has it. `size` is the font's, in pixels; text wider than `max_width` is shortened. `family` is tried first.
  /// Safe from any thread.
  virtual Image letter(const std::string& text, int size, int max_width, const std::string& family) const = 0;
};

inline Image letter(const std::string& text, int size, int max_width, const std::string& family = {}) {
  return load_module<Lettering>({"lettering", "Pango"}).letter(text, size, max_width, family);
}

}  // namespace tercel
