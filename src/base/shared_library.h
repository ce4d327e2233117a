#pragma once

#include <dlfcn.h>

#include <filesystem>
#include <string_view>

#include "base/error.h"

namespace tercel {

/// A vendor's C library whose functions Tercel declares itself. It stays loaded until the process ends.
class SharedLibrary {
 public:
  /// `advice` says where the library comes from. Throws an Error of kind `unavailable`, as `function` does.
  SharedLibrary(std::filesystem::path file, std::string_view advice)
      : file_(std::move(file)), handle_(dlopen(file_.c_str(), RTLD_NOW | RTLD_LOCAL)) {
    // NOLINTNEXTLINE(concurrency-mt-unsafe): glibc keeps the text per thread.
    if (handle_ == nullptr) fail(ErrorKind::unavailable, "{}. {}", dlerror(), advice);
  }

  template <class Type>
  Type* function(const char* name) const {
    void* symbol = dlsym(handle_, name);
    if (symbol == nullptr)
      fail(ErrorKind::unavailable, "{} has no {}, so it is of another version", file_.string(), name);
    return reinterpret_cast<Type*>(symbol);
  }

 private:
  std::filesystem::path file_;
  void* handle_;
};

}  // namespace tercel
