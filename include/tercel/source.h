#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <ranges>
#include <string>
#include <type_traits>
#include <variant>
#include <vector>

#include "tercel/api.h"
#include "tercel/image.h"

namespace tercel {

/// The content of a file, held in memory.
using Bytes = std::vector<std::uint8_t>;

/// One picture, video or live stream. It converts implicitly from all that it can be.
class TERCEL_API Input {
 public:
  /// A file or a URL.
  Input(std::string location) : name_(std::move(location)) {}
  Input(const char* location) : name_(location) {}
  Input(const std::filesystem::path& file) : name_(file.string()) {}
  /// Pixels. `name` becomes the result's path, which is otherwise "image0.jpg", "image1.jpg" and so on.
  Input(Image image, std::string name = {}) : name_(std::move(name)), content_(std::move(image)) {}
  /// An encoded picture, such as a JPEG.
  Input(Bytes encoded, std::string name = {}) : name_(std::move(name)), content_(std::move(encoded)) {}

  /// A URL, or a camera's number or device, that is read as a live stream whatever it answers at first.
  static Input stream(std::string location) {
    Input input(std::move(location));
    input.is_stream_ = true;
    return input;
  }

  /// Says which entry of a list it is, from 1. A URL with hidden parts has that number at the end of its result's path.
  void set_entry(std::size_t entry) { entry_ = entry; }

  const std::string& name() const { return name_; }
  bool is_stream() const { return is_stream_; }
  /// 0 if it is not known.
  std::size_t entry() const { return entry_; }
  /// Null unless the input is of that kind.
  const Image* image() const { return std::get_if<Image>(&content_); }
  const Bytes* bytes() const { return std::get_if<Bytes>(&content_); }

 private:
  std::string name_;
  std::variant<std::monostate, Image, Bytes> content_;
  bool is_stream_ = false;
  std::size_t entry_ = 0;
};

/// A sequence of inputs, which is read once, lazily, and only on the thread that reads the results.
///
/// Prediction reads a few inputs ahead. So an input must not wait for an earlier one's result, and the pixels from a
/// function or a generating range are copied, which lets it reuse its buffer. Those of a container are not.
/// Live streams are read side by side, once the other inputs are done.
class TERCEL_API Source {
 public:
  /// Gives the next input, or nothing at the end. What it throws reaches the reader of the results.
  using Next = std::function<std::optional<Input>()>;

  /// A file, a folder, a glob, a .txt, .csv or .streams list, a URL, or a camera's number. Throws if it names nothing.
  Source(const std::string& location);
  Source(const char* location) : Source(std::string(location)) {}
  Source(const std::filesystem::path& location) : Source(location.string()) {}

  Source(Input input);
  Source(Image image) : Source(Input(std::move(image))) {}
  Source(Bytes encoded) : Source(Input(std::move(encoded))) {}

  template <std::invocable Function>
    requires std::convertible_to<Function, Next>
  Source(Function next) : next_(copying(std::move(next))) {}

  /// Any range of paths, pictures or bytes. A temporary is taken over; any other must outlive the results.
  template <std::ranges::input_range Range>
    requires(std::convertible_to<std::ranges::range_reference_t<Range>, Input> && !std::convertible_to<Range, Input>)
  Source(Range&& inputs)  // NOLINT(bugprone-forwarding-reference-overload): a Source is not a range.
      : next_(walk<Range>(std::forward<Range>(inputs))) {
    constexpr bool kStoresItsElements =
        std::ranges::forward_range<Range> && std::is_lvalue_reference_v<std::ranges::range_reference_t<Range>>;
    if constexpr (!kStoresItsElements) next_ = copying(std::move(next_));
  }

  std::optional<Input> next() { return next_(); }

 private:
  static Next copying(Next next);

  /// `Range` is a reference for a range that is borrowed.
  template <class Range>
  static Next walk(Range inputs) {
    struct Cursor {
      Range range;
      std::optional<std::ranges::iterator_t<Range>> position;
    };
    auto cursor = std::make_shared<Cursor>(Cursor{std::forward<Range>(inputs), std::nullopt});
    return [cursor]() -> std::optional<Input> {
      auto& [range, position] = *cursor;
      if (!position) {
        position.emplace(std::ranges::begin(range));
      } else if (*position != std::ranges::end(range)) {
        ++*position;  // Only now: advancing may overwrite the input before.
      }
      if (*position == std::ranges::end(range)) return std::nullopt;
      return Input(**position);
    };
  }

  Next next_;
};

}  // namespace tercel
