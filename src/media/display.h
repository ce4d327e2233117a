#pragma once

#include <chrono>
#include <cstddef>
#include <memory>
#include <string>

#include "base/module.h"
#include "tercel/image.h"

namespace tercel {

/// Windows on the user's screen, for the thread that opened them.
class Display {
 public:
  virtual ~Display() = default;

  /// Puts a BGR picture into the window of that number, which opens if it is new.
  virtual void show(std::size_t window, const std::string& title, const Image& picture) = 0;
  /// Waits for that long. True at once if a window is closed, or Q or Escape is pressed.
  virtual bool wants_to_quit(std::chrono::milliseconds wait) = 0;
};

class DisplayModule : public Module {
 public:
  /// Throws an Error of kind `unavailable` if there is no screen.
  virtual std::unique_ptr<Display> open() const = 0;
};

inline constexpr ModuleName kDisplayModule{"display", "SDL 2"};

/// Null, after a warning, if there is no screen.
std::unique_ptr<Display> open_display();

}  // namespace tercel
