#include "gpu/stream.h"

#include "gpu/driver.h"

namespace tercel::gpu {

Stream::Stream(const Device& device) : device_(device) {
  const Device::Scope scope(device_);
  check(driver().create_stream(&handle_, kNonBlockingStream));
}

Stream::~Stream() {
  const Device::Scope scope(device_);
  driver().destroy_stream(handle_);
}

void Stream::upload(void* to, const void* from, std::size_t bytes) const {
  const Device::Scope scope(device_);
  check(driver().upload(to, from, bytes, handle_));
}

void Stream::download(void* to, const void* from, std::size_t bytes) const {
  const Device::Scope scope(device_);
  check(driver().download(to, from, bytes, handle_));
}

void Stream::clear(void* memory, std::size_t bytes) const {
  const Device::Scope scope(device_);
  check(driver().fill(memory, 0, bytes, handle_));
}

Tensor Stream::download(const Tensor& from, Buffer& host) const {
  Tensor copy = host.tensor(from.type(), from.shape());
  if (copy.count() > 0) download(copy.data(), from.data(), copy.byte_size());
  return copy;
}

Recording Stream::record(const std::function<bool()>& enqueue) const {
  const Device::Scope scope(device_);
  check(driver().begin_capture(handle_, kCaptureOnThisThread));
  const bool is_whole = enqueue();
  void* graph = nullptr;
  if (driver().end_capture(handle_, &graph) != kSuccess) return nullptr;
  void* instance = nullptr;
  const bool is_ready = is_whole && driver().instantiate_graph(&instance, graph, 0) == kSuccess;
  driver().destroy_graph(graph);
  if (!is_ready) return nullptr;
  return {instance, [&device = device_](void* done) {
            const Device::Scope owner(device);
            driver().destroy_instance(done);
          }};
}

void Stream::replay(const Recording& recording) const {
  const Device::Scope scope(device_);
  check(driver().launch_instance(recording.get(), handle_));
}

void Stream::wait() const {
  const Device::Scope scope(device_);
  check(driver().wait(handle_));
}

}  // namespace tercel::gpu
