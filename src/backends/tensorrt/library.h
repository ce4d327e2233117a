#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <string_view>

#include "backends/backend.h"
#include "backends/tensorrt/api.h"
#include "base/shared_library.h"

namespace tercel::tensorrt {

/// The TensorRT of this machine. It stays loaded until the process ends.
class Library {
 public:
  /// Throws an Error of kind `unavailable` if there is none, or if its version does not fit `api`.
  static const Library& get();

  Release release() const { return release_; }
  int minor_version() const { return minor_; }
  /// "TensorRT 10.16.0".
  const std::string& name() const { return name_; }

  std::unique_ptr<api::IBuilder> create_builder() const;
  std::unique_ptr<api::IParser> create_parser(api::INetworkDefinition& network) const;
  std::unique_ptr<api::IRuntime> create_runtime() const;

 private:
  explicit Library(const std::filesystem::path& file);

  /// Another library of the same installation, such as "libnvonnxparser".
  std::filesystem::path beside(std::string_view stem) const;
  void register_plugins() const;

  std::filesystem::path file_;
  SharedLibrary library_;
  int version_;  // As the library numbers it.
  int minor_;
  Release release_;
  std::string name_;
};

/// The first errors that TensorRT has logged on this thread since the last call. It prints nothing.
std::string take_logged_error();

/// Throws an Error of kind `model`: "TensorRT could not `purpose`", and the logged cause.
[[noreturn]] void refuse(std::string_view purpose);

/// Owns what a call has made, and refuses if that is null.
template <class T>
std::unique_ptr<T> made(T* object, std::string_view purpose) {
  if (object == nullptr) refuse(purpose);
  return std::unique_ptr<T>(object);
}

Shape to_shape(const api::Dims& dims);
api::Dims to_dims(const Shape& shape);
ElementType to_element_type(api::DataType type);

}  // namespace tercel::tensorrt
