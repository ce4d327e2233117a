#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include "base/words.h"

namespace tercel {

/// A part of Tercel that links a large third-party library, and so lives in a file of its own that is loaded on
/// first use. Each kind of module derives its interface from this.
class Module {
 public:
  virtual ~Module() = default;

  /// The library behind the module, with its version.
  virtual std::string version() const = 0;
};

struct ModuleName {
  std::string_view file;     ///< In `module_folder()`, without its suffix.
  std::string_view needs;    ///< What to install if it does not load.
  bool is_optional = false;  ///< It is built only after `./run --with`, which takes the name of its file.
  Words libraries;           ///< Of a runtime's wheel, as `load_runtimes` takes them. The last is the main one.
  std::string_view release;  ///< Of that wheel, if the module fits no other.
};

/// The folder `tercel` beside the library.
const std::filesystem::path& module_folder();

/// The module stays loaded until the process ends. Throws an Error of kind `unavailable`. Safe from any thread.
const Module& load_any_module(const ModuleName& name);

template <class Interface>
const Interface& load_module(const ModuleName& name) {
  return dynamic_cast<const Interface&>(load_any_module(name));
}

}  // namespace tercel

/// Makes `Type` the module of this file. C++ types cross the boundary, so only a module of the same version is taken.
/// The instance is never destroyed: at exit, the library behind it may be gone first.
#define TERCEL_MODULE(Type)                                              \
  extern "C" const tercel::Module* tercel_module(const char* version) {  \
    if (std::string_view(version) != TERCEL_VERSION) return nullptr;     \
    static const tercel::Module* const instance = new Type; /* NOLINT */ \
    return instance;                                                     \
  }
