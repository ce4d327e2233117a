#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace tercel {

/// The values are ONNX's. Its types of under 16 bits that follow these have a name, but no enumerator.
enum class ElementType : std::uint8_t {
  undefined = 0,
  float32 = 1,
  uint8 = 2,
  int8 = 3,
  uint16 = 4,
  int16 = 5,
  int32 = 6,
  int64 = 7,
  string = 8,
  boolean = 9,
  float16 = 10,
  float64 = 11,
  uint32 = 12,
  uint64 = 13,
  complex64 = 14,
  complex128 = 15,
  bfloat16 = 16,
};

std::string_view to_string(ElementType type);
std::optional<ElementType> find_element_type(std::string_view name);

/// 0 for a type whose elements have no fixed size in bytes.
std::size_t element_size(ElementType type);

/// IEEE half precision, as its bits. Rounds to nearest, ties to even.
std::uint16_t to_float16(float value);
float from_float16(std::uint16_t bits);

using Shape = std::vector<std::int64_t>;

/// In a model's signature: a size that is chosen, or known, only at run time.
inline constexpr std::int64_t kDynamic = -1;

/// "[1, 3, ?, ?]".
std::string to_string(const Shape& shape);

/// A dense, row-major array in host memory. Copies share their elements.
class Tensor {
 public:
  Tensor() = default;
  /// Allocates. The elements start undefined.
  Tensor(ElementType type, Shape shape);
  /// Uses memory that `owner` keeps alive; with no owner, the caller does.
  Tensor(ElementType type, Shape shape, void* data, std::shared_ptr<void> owner = nullptr);

  /// Allocates, and copies these elements.
  static Tensor of(Shape shape, std::span<const float> elements);

  /// Throws for a negative size or a tensor past the limit.
  static std::size_t byte_size(ElementType type, const Shape& shape);

  ElementType type() const { return type_; }
  const Shape& shape() const { return shape_; }
  std::size_t rank() const { return shape_.size(); }
  std::size_t count() const { return count_; }
  std::size_t byte_size() const { return count_ * element_size(type_); }
  void* data() const { return data_; }

  /// `T` must have the size of the element type.
  template <class T>
  std::span<T> elements() const {
    return {static_cast<T*>(data_), count_};
  }

  /// One item along the first axis, which is dropped. It shares the elements.
  Tensor operator[](std::int64_t index) const;

  /// The same elements in another shape, which must have as many.
  Tensor reshaped(Shape shape) const;

  /// This tensor if it is float32 already, else a converted copy.
  Tensor to_float32() const;

 private:
  ElementType type_ = ElementType::undefined;
  Shape shape_;
  std::size_t count_ = 0;
  std::shared_ptr<void> owner_;
  void* data_ = nullptr;
};

}  // namespace tercel
