#pragma once

#include "base/error.h"
#include "c_api/handles.h"

// How the C API's functions check their pointers, and let no exception through.

namespace tercel {

/// The one error that needs no memory when it is needed.
// NOLINTNEXTLINE(bugprone-throwing-static-initialization)
inline tercel_error out_of_memory{{ErrorKind::limit, "out of memory"}};

template <class T>
T* required(T* pointer, std::string_view name) {
  if (pointer == nullptr) fail(ErrorKind::argument, "{} is NULL", name);
  return pointer;
}

/// What `action` throws, or NULL.
tercel_error* guarded(auto action) noexcept {
  try {
    try {
      action();
      return nullptr;
    } catch (const std::exception&) {
      return new tercel_error{current_error("")};
    }
  } catch (const std::bad_alloc&) {
    return &out_of_memory;
  }
}

/// Puts what `make` gives into `place`, or else NULL.
template <class Handle>
tercel_error* give(Handle** place, auto make) noexcept {
  return guarded([&] {
    *required(place, "the place for the answer") = nullptr;
    *place = make().release();
  });
}

inline Image view_of(const uint8_t* pixels, Size size, tercel_pixel_format format, ptrdiff_t row_stride) {
  static_assert(TERCEL_RGBA == static_cast<int>(PixelFormat::rgba));
  return Image::view(pixels, size,
                     static_cast<PixelFormat>(in_range<int>("format", format, {TERCEL_GRAY, TERCEL_RGBA})), row_stride);
}

}  // namespace tercel
