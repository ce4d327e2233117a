#include "base/module.h"

#include <dlfcn.h>

#include <filesystem>
#include <map>
#include <mutex>

#include "base/address_space.h"
#include "base/error.h"
#include "base/runtimes.h"

namespace tercel {
namespace {

std::filesystem::path find_module_folder() {
  static const char anchor = 0;
  Dl_info library{};
  dladdr(&anchor, &library);
  std::error_code ignored;
  return std::filesystem::absolute(library.dli_fname, ignored).parent_path() / "tercel";
}

// Found as the library loads, since its path may be relative to a working folder that changes later.
const std::filesystem::path kModuleFolder = find_module_folder();  // NOLINT(bugprone-throwing-static-initialization)

const Module& open_module(const ModuleName& name) {
  const std::filesystem::path file = kModuleFolder / fmt::format("{}.so", name.file);
  if (name.is_optional && !std::filesystem::exists(file)) {
    fail(ErrorKind::unavailable, "this Tercel has no {0} module. In its source, './run --with {0}' builds one from {1}",
         name.file, name.needs);
  }
  if (!std::filesystem::exists(file))
    fail(ErrorKind::unavailable, "this Tercel has no {} module. Install {}, and build it again", name.file, name.needs);
  if (!name.release.empty() && !find_runtime(*std::rbegin(name.libraries), name.release)) {
    const std::size_t dash = name.release.rfind('-');
    const std::string wheel = fmt::format("{}=={}", name.release.substr(0, dash), name.release.substr(dash + 1));
    fail(ErrorKind::unavailable, "{} is not installed. {}", name.release, how_to_add(name.file, wheel));
  }
  require_room(64 * kMebibyte);  // A library whose start-up code runs out of memory ends the process.
  load_runtimes(name.libraries);
  void* library = dlopen(file.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) {
    fail(ErrorKind::unavailable, "the {} module cannot be loaded ({}). Install {}", name.file,
         dlerror(),  // NOLINT(concurrency-mt-unsafe): glibc keeps the text per thread.
         name.needs);
  }
  const auto entry = reinterpret_cast<const Module* (*)(const char*)>(dlsym(library, "tercel_module"));
  const Module* module = entry != nullptr ? entry(TERCEL_VERSION) : nullptr;
  if (module == nullptr) {
    fail(ErrorKind::unavailable, "{} is not a module of Tercel {}; build or install it again", file.string(),
         TERCEL_VERSION);
  }
  return *module;
}

}  // namespace

const std::filesystem::path& module_folder() { return kModuleFolder; }

const Module& load_any_module(const ModuleName& name) {
  static std::mutex mutex;
  static std::map<std::string, const Module*, std::less<>> loaded;
  const std::scoped_lock lock(mutex);
  auto found = loaded.find(name.file);
  if (found == loaded.end()) found = loaded.emplace(name.file, &open_module(name)).first;
  return *found->second;
}

}  // namespace tercel
