#include "bindings/convert.h"

#include "base/error.h"
#include "base/pixels.h"
#include "base/text.h"

namespace tercel::python {
namespace {

nb::str decoded(std::string_view text, const char* errors) {
  // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage): the size follows.
  auto made = nb::steal<nb::str>(PyUnicode_DecodeUTF8(text.data(), std::ssize(text), errors));
  if (!made.is_valid()) throw nb::python_error();
  return made;
}

}  // namespace

std::string to_string(const nb::bytes& text) {
  std::string copy(text.c_str(), text.size());
  if (copy.find('\0') != std::string::npos) fail(ErrorKind::argument, "'{}' holds a NUL character", printable(copy));
  return copy;
}

nb::str to_text(std::string_view text) { return decoded(text, "replace"); }

nb::str to_path(std::string_view path) { return decoded(path, "surrogateescape"); }

nb::list to_texts(std::span<const std::string> texts) {
  nb::list list;
  for (const std::string& text : texts) list.append(to_text(text));
  return list;
}

Value to_value(nb::handle value) {
  if (value.is_none()) return Value::none();
  if (nb::isinstance<nb::bytes>(value)) return Value::scalar(to_string(nb::borrow<nb::bytes>(value)));
  Value list = Value::list();
  for (const nb::handle item : nb::cast<nb::list>(value)) list.append(to_value(item));
  return list;
}

Arguments to_arguments(const nb::dict& keys) {
  Arguments arguments;
  for (const auto [key, value] : keys) arguments.emplace(to_string(nb::cast<nb::bytes>(key)), to_value(value));
  return arguments;
}

nb::dict to_speeds(const Speed& speed) {
  nb::dict speeds;
  speeds["preprocess"] = speed.preprocess;
  speeds["inference"] = speed.inference;
  speeds["postprocess"] = speed.postprocess;
  return speeds;
}

Size size_of(std::size_t height, std::size_t width) {
  return checked_size(static_cast<std::int64_t>(width), static_cast<std::int64_t>(height));
}

nb::object to_array(const Image& image) {
  auto owner = std::make_unique<Image>(image.owns_pixels() ? image : image.clone());
  std::uint8_t* first = owner->mutable_row(0);
  const auto side = [](int count) { return static_cast<std::size_t>(count); };
  return to_array(first, {side(image.height()), side(image.width()), side(image.channels())}, std::move(owner));
}

}  // namespace tercel::python
