#include "bindings/snapshot.h"

#include "base/error.h"
#include "bindings/parts.h"

namespace tercel::python {

Image view_of(const PixelArray& pixels) {
  return Image::from_array(pixels.data(), size_of(pixels.shape(0), pixels.shape(1)),
                           pixels.shape(2) < 3 ? PixelFormat::gray : PixelFormat::bgr,
                           {pixels.stride(0), pixels.stride(1), pixels.stride(2)});
}

Snapshot::Snapshot(const nb::dict& parts, Sides shape, const nb::list& class_names, std::optional<PixelArray> picture,
                   const ImageInfo* geometry)
    : pixels(std::move(picture)),
      result(from_parts(parts, size_of(shape.first, shape.second), class_names.size(), geometry)) {
  for (const nb::handle name : class_names) {
    const auto bytes = nb::cast<nb::bytes>(name);
    names.emplace_back(bytes.c_str(), bytes.size());
  }
  if (!pixels) return;
  if (pixels->size() == 0 || size_of(pixels->shape(0), pixels->shape(1)) != result.size())
    fail(ErrorKind::argument, "the picture must have the result's height and width, {} x {}", shape.first,
         shape.second);
  result.image = view_of(*pixels);
}

Result Snapshot::in_place_of(const Result& original) const {
  Result changed = result;
  changed.path = original.path;
  changed.input = original.input;
  changed.frame = original.frame;
  changed.feature_maps = original.feature_maps;
  changed.truncated = original.truncated;
  changed.speed = original.speed;
  return changed;
}

}  // namespace tercel::python
