#include "gpu/device.h"

#include <array>
#include <map>
#include <mutex>

#include "gpu/driver.h"

namespace tercel::gpu {
namespace {

int device_count() {
  int count = 0;
  check(driver().count_devices(&count));
  return count;
}

}  // namespace

Device::Device(int index) : index_(index) {
  if (const int count = device_count(); index >= count) {
    fail(ErrorKind::unavailable, "there is no GPU {}: this machine has {}, counted from 0", index, count);
  }
  int device = 0;
  check(driver().get_device(&device, index));
  std::array<char, 256> model{};
  check(driver().get_name(model.data(), static_cast<int>(model.size()) - 1, device));
  int major = 0;
  int minor = 0;
  check(driver().get_attribute(&major, kCapabilityMajor, device));
  check(driver().get_attribute(&minor, kCapabilityMinor, device));
  name_ = fmt::format("{} ({}.{})", model.data(), major, minor);
  check(driver().retain_context(&context_, device));
}

const Device& Device::at(int index) {
  static std::mutex mutex;
  static auto* const devices = new std::map<int, Device>;  // Models in other statics use them as they end.
  const std::scoped_lock lock(mutex);
  const auto found = devices->find(index);
  return found == devices->end() ? devices->emplace(index, Device(index)).first->second : found->second;
}

// Destructors enter one, so it does not throw. If it fails, so does the call that needed it.
Device::Scope::Scope(const Device& device) : is_entered_(driver().push_context(device.context_) == kSuccess) {}

Device::Scope::~Scope() {
  void* context = nullptr;
  if (is_entered_) driver().pop_context(&context);
}

std::vector<std::string> device_names() {
  try {
    std::vector<std::string> names(device_count());
    for (std::size_t i = 0; i < names.size(); ++i) names[i] = fmt::format("{}{}", kDevicePrefix, i);
    return names;
  } catch (const Error&) {
    return {};
  }
}

}  // namespace tercel::gpu
