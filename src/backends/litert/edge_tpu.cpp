#include "backends/litert/edge_tpu.h"

#include <span>

#include "base/handle.h"

namespace tercel::litert {
namespace {

// As in libedgetpu's edgetpu_c.h.
struct Device {
  int bus;
  const char* path;
};

constexpr std::string_view kAdvice =
    "An Edge TPU needs a libedgetpu that is built for a recent TensorFlow Lite, such as the community's at "
    "github.com/feranick/libedgetpu";

/// Google's own builds ended with TensorFlow 2.5, whose structs have grown since, so LiteRT would crash on their
/// delegate. Later builds give the same version number, and differ only in the compiler that they name.
SharedLibrary open_driver() {
  SharedLibrary opened("libedgetpu.so.1", kAdvice);
  const std::string_view label = opened.function<const char*()>("edgetpu_version")();
  if (label.starts_with("BuildLabel(COMPILER=5.4.0 ") || label.starts_with("BuildLabel(COMPILER=6.3.0 "))
    fail(ErrorKind::unavailable, "this libedgetpu is Google's, which is built for TensorFlow 2.5 or older. {}",
         kAdvice);
  return opened;
}

const SharedLibrary& driver() {
  static const SharedLibrary opened = open_driver();
  return opened;
}

void free_devices(Device* devices) { driver().function<void(Device*)>("edgetpu_free_devices")(devices); }

void free_delegate(Delegate* delegate) { driver().function<void(Delegate*)>("edgetpu_free_delegate")(delegate); }

struct Devices {
  std::size_t count = 0;
  Handle<Device, free_devices> list{driver().function<Device*(std::size_t*)>("edgetpu_list_devices")(&count)};
};

// LiteRT gives the function that hands it over no way to reach data of ours.
thread_local Handle<Delegate, free_delegate> offered;

Status hand_over(void* /*context*/, Environment* /*environment*/, const Accelerator* /*accelerator*/,
                 Options* /*options*/, WrappedDelegate** wrapped) noexcept {
  try {
    WrapDelegate(offered.release(), free_delegate, wrapped);
    return 0;
  } catch (const std::exception&) {
    return 1;
  }
}

}  // namespace

std::vector<std::string> edge_tpus() {
  std::vector<std::string> names;
  try {
    for (const std::size_t count = Devices().count; names.size() < count;)
      names.push_back(fmt::format("tpu:{}", names.size()));
  } catch (const Error&) {
    return {};
  }
  return names;
}

void attach_edge_tpu(Environment* environment, int index) {
  const Devices devices;
  if (std::cmp_greater_equal(index, devices.count))
    fail(ErrorKind::unavailable, "there is no tpu:{}: libedgetpu finds {} devices", index, devices.count);
  const Device& device = devices.list.get()[index];
  const auto create =
      driver().function<Delegate*(int, const char*, const void*, std::size_t)>("edgetpu_create_delegate");
  offered.reset(create(device.bus, device.path, nullptr, 0));
  if (!offered) fail(ErrorKind::unavailable, "tpu:{}, at {}, cannot be opened. Is it in use?", index, device.path);

  Accelerator* accelerator = nullptr;
  CreateAccelerator(&accelerator);
  SetAcceleratorName(accelerator, [](const Accelerator*, const char** name) {
    *name = "Edge TPU";
    return 0;
  });
  SetAcceleratorVersion(accelerator, [](const Accelerator*, Version* version) {
    *version = {1, 0, 0};
    return 0;
  });
  SetAcceleratorHardware(accelerator, [](const Accelerator*, int* hardware) {
    *hardware = kCpu;  // LiteRT passes over an NPU unless its own compiler made the model.
    return 0;
  });
  SetDelegateFunction(accelerator, hand_over);
  RegisterAccelerator(environment, accelerator, nullptr, nullptr);
}

}  // namespace tercel::litert
