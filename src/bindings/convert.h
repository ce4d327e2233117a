#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>

#include <span>
#include <string>
#include <vector>

#include "keys/arguments.h"
#include "tercel/result.h"

// Values between Python and C++. Text comes from Python as bytes, since a path need not be UTF-8.

namespace tercel::python {

namespace nb = nanobind;

/// An array that Python lends, with no gaps.
template <class T, std::size_t kRank>
using Dense = nb::ndarray<const T, nb::ndim<kRank>, nb::c_contig, nb::device::cpu>;

/// Height, width and channels, with any strides.
using PixelArray = nb::ndarray<const std::uint8_t, nb::ndim<3>, nb::device::cpu>;

/// Throws for a NUL, which would cut a path short.
std::string to_string(const nb::bytes& text);

/// Bytes that are not UTF-8 become U+FFFD.
nb::str to_text(std::string_view text);
nb::list to_texts(std::span<const std::string> texts);
/// As `os.fsdecode`.
nb::str to_path(std::string_view path);

/// From keys whose values are None, bytes or lists of bytes. They still need `checked_arguments`.
Arguments to_arguments(const nb::dict& keys);
Value to_value(nb::handle value);

/// Milliseconds, under Ultralytics' names.
nb::dict to_speeds(const Speed& speed);

/// An array's height and width, once they are known to be within the limit.
Size size_of(std::size_t height, std::size_t width);

/// A NumPy array of memory that `owner` keeps alive.
template <class T, class Owner>
nb::object to_array(T* first, const std::vector<std::size_t>& shape, std::unique_ptr<Owner> owner) {
  const nb::capsule capsule(owner.release(), [](void* owned) noexcept { delete static_cast<Owner*>(owned); });
  return nb::cast(nb::ndarray<nb::numpy, T>(first, shape.size(), shape.data(), capsule));
}

template <class T>
nb::object to_array(std::vector<T> values, const std::vector<std::size_t>& shape) {
  auto owner = std::make_unique<std::vector<T>>(std::move(values));
  owner->reserve(1);  // An empty array needs an address too.
  T* first = owner->data();
  return to_array(first, shape, std::move(owner));
}

/// Height, width and channels. It shares the pixels, unless they are borrowed.
nb::object to_array(const Image& image);

}  // namespace tercel::python
