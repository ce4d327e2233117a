#include "media/display.h"

#include "base/log.h"
#include "tercel/error.h"

namespace tercel {

std::unique_ptr<Display> open_display() {
  try {
    return load_module<DisplayModule>(kDisplayModule).open();
  } catch (const Error& error) {
    warn("show=True has no effect: {}", error.what());
    return nullptr;
  }
}

}  // namespace tercel
