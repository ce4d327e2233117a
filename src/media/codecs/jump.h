#pragma once

#include <array>
#include <csetjmp>
#include <string_view>

#include "base/error.h"

namespace tercel {

/// libjpeg's and libpng's error handlers must not return, and an exception must not cross their C frames. This jumps
/// out of them, and throws once it is back in C++.
// NOLINTBEGIN(modernize-avoid-setjmp-longjmp)
class ErrorJump {
 public:
  /// `calls` may call the library, and must hold no object with a destructor while it does.
  template <class Calls>
  void guard(ErrorKind kind, Calls calls) {
    if (setjmp(target_) != 0) fail(kind, "{}", message_.data());
    calls();
  }

  /// For the library's handler, during `guard`.
  [[noreturn]] void escape(std::string_view message) {
    message_[message.copy(message_.data(), message_.size() - 1)] = '\0';
    std::longjmp(target_, 1);
  }

 private:
  std::jmp_buf target_{};
  std::array<char, 256> message_{};
};
// NOLINTEND(modernize-avoid-setjmp-longjmp)

}  // namespace tercel
