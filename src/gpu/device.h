#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace tercel::gpu {

inline constexpr std::string_view kDevicePrefix = "cuda:";

/// An NVIDIA GPU, with the context that TensorRT and the other runtimes also use. It lasts as long as the process.
class Device {
 public:
  /// Throws an Error of kind `unavailable` if there is no driver, or no such GPU.
  static const Device& at(int index);

  int index() const { return index_; }
  /// "NVIDIA H100 (9.0)", with its compute capability.
  const std::string& name() const { return name_; }

  /// Makes the device this thread's own for a while. Every call to the driver or to TensorRT needs one.
  class Scope {
   public:
    explicit Scope(const Device& device);
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;
    ~Scope();

   private:
    bool is_entered_;
  };

 private:
  explicit Device(int index);

  int index_;
  std::string name_;
  void* context_ = nullptr;
};

/// "cuda:0" and so on. Empty without a driver.
std::vector<std::string> device_names();

}  // namespace tercel::gpu
