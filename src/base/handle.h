#pragma once

#include <memory>
#include <type_traits>

namespace tercel {

/// Calls a C library's release function, whether it takes the pointer or, like FFmpeg's, the pointer's address.
template <auto kRelease>
struct Releaser {
  template <class T>
  void operator()(T* object) const {
    if constexpr (std::is_invocable_v<decltype(kRelease), T*>) {
      kRelease(object);
    } else {
      kRelease(&object);
    }
  }
};

/// Owns an object of a C library.
template <class T, auto kRelease>
using Handle = std::unique_ptr<T, Releaser<kRelease>>;

}  // namespace tercel
