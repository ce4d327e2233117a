#include "cuda/launcher.h"

#include <algorithm>
#include <mutex>

#include "base/log.h"
#include "base/module.h"
#include "cuda/kernels/letterbox.h"
#include "gpu/driver.h"

namespace tercel::cuda {
namespace {

std::filesystem::path kernel_file() { return module_folder() / "kernels.fatbin"; }

/// Null if the driver does not take them.
void* load_kernels(const gpu::Device& device) {
  const gpu::Device::Scope scope(device);
  void* kernels = nullptr;
  gpu::Status status = gpu::driver().load_kernels(&kernels, kernel_file().c_str());
  void* any = nullptr;  // A driver may leave the loading until a kernel is asked for.
  if (status == gpu::kSuccess) status = gpu::driver().find_kernel(&any, kernels, Letterbox::kName);
  if (status == gpu::kSuccess) return kernels;
  warn(
      "Tercel's kernels do not load on {} (CUDA error {}), so the CPU does the work before and after the model, with "
      "the same results. A newer driver, or a build with an nvcc that fits this GPU and its driver, is faster",
      device.name(), status);
  return nullptr;
}

/// They stay loaded until the process ends.
void* kernels_on(const gpu::Device& device) {
  static std::mutex mutex;
  static std::map<int, void*> loaded;
  const std::scoped_lock lock(mutex);
  if (!loaded.contains(device.index())) loaded.emplace(device.index(), load_kernels(device));
  return loaded.at(device.index());
}

}  // namespace

bool has_kernels() { return std::filesystem::exists(kernel_file()); }

Launcher::Launcher(const gpu::Device& device) : Stream(device), kernels_(kernels_on(device)) {}

void Launcher::start(const char* name, void* argument, std::size_t threads, std::size_t items) {
  constexpr std::size_t kMostBlocks = 4096;  // Enough to fill any GPU. Each thread then takes several elements.
  const gpu::Device::Scope scope(device());
  void*& kernel = found_[name];
  if (kernel == nullptr) gpu::check(gpu::driver().find_kernel(&kernel, kernels_, name));
  const std::size_t blocks = std::clamp<std::size_t>((threads + kBlock - 1) / kBlock, 1, kMostBlocks);
  gpu::check(gpu::driver().launch(kernel, blocks, items, 1, kBlock, 1, 1, 0, handle(), &argument, nullptr));
}

}  // namespace tercel::cuda
