// Stands in for NVIDIA's driver, with one GPU that $STAND_IN_GPU names. It runs Tercel's kernels on the host.
//
// As on a GPU, work waits in its stream until that is synchronised, and the host cannot touch the device's memory.
// At exit, what was copied and started goes to $STAND_IN_LOG. $STAND_IN_STATUS is what cuInit gives, and
// $STAND_IN_OLD_DRIVER names the call at which it finds that the kernels were built with a newer CUDA.

#include <sys/mman.h>

#include <atomic>
#include <barrier>
#include <cstring>
#include <fstream>
#include <functional>
#include <map>
#include <mutex>
#include <thread>
#include <utility>

#include "cuda/kernels/head.h"
#include "cuda/kernels/letterbox.h"
#include "cuda/kernels/masks.h"
#include "stand_in.h"

namespace tercel::test {
namespace {

using Work = std::vector<std::function<void()>>;

struct Stream {
  Work queued;
  std::unique_ptr<Work> captured;
};

struct Gpu {
  static constexpr std::size_t kBytes = std::size_t{1} << 32;

  std::recursive_mutex mutex;
  char* memory =
      static_cast<char*>(mmap(nullptr, kBytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0));
  std::size_t used = 0;
  std::map<const char*, std::size_t, std::greater<>> on_device;  // The sizes of blocks, by their start.
  std::map<const char*, std::size_t, std::greater<>> pinned;
  std::map<std::string, std::size_t> counts;
};

Gpu& gpu() {
  static auto* const only = new Gpu;
  return *only;
}

[[gnu::destructor]] void write_log() {
  std::ofstream log(setting("STAND_IN_LOG"), std::ios::app);
  for (const auto& [name, count] : gpu().counts) log << name << ' ' << count << '\n';
}

constexpr int kUnsupportedPtx = 222;

thread_local int contexts = 0;

/// Held by every call that needs a context.
std::unique_lock<std::recursive_mutex> enter() {
  require(contexts > 0);
  return std::unique_lock(gpu().mutex);
}

bool holds(const auto& blocks, const void* address, std::size_t bytes) {
  const auto* start = static_cast<const char*>(address);
  const auto block = blocks.lower_bound(start);
  return block != blocks.end() && start + bytes <= block->first + block->second;
}

int add(Stream* stream, std::function<void()> step) {
  const auto lock = enter();
  (stream->captured ? *stream->captured : stream->queued).push_back(std::move(step));
  return 0;
}

int copy(void* to, const void* from, std::size_t bytes, Stream* stream, bool is_up) {
  return add(stream, [=] {
    require(holds(gpu().on_device, is_up ? to : from, bytes) && holds(gpu().pinned, is_up ? from : to, bytes));
    gpu().counts[is_up ? "up" : "down"] += bytes;
    std::memcpy(to, from, bytes);
  });
}

struct HostTeam : cuda::Share {
  std::barrier<>* barrier;

  static std::uint32_t claim(std::uint32_t* counter) { return std::atomic_ref(*counter)++; }
  void meet() const { barrier->arrive_and_wait(); }
  static float widen(std::uint16_t bits) { return from_float16(bits); }
};

using Launch = std::function<void()> (*)(const void* argument, std::uint32_t items);

template <class Kernel>
std::function<void()> launch(const void* argument, std::uint32_t items) {
  return [kernel = *static_cast<const Kernel*>(argument), items] {
    constexpr std::uint32_t kThreads = 3;
    std::barrier<> barrier(kThreads);
    std::vector<std::jthread> team;
    for (std::uint32_t thread = kThreads; thread-- > 0;) {
      team.emplace_back([&, thread] {
        for (std::uint32_t item = 0; item < items; ++item) kernel(HostTeam{{thread, kThreads, item}, &barrier});
      });
    }
  };
}

template <class... Kernels>
Launch find_among(std::string_view name) {
  return std::map<std::string_view, Launch>{{Kernels::kName, launch<Kernels>}...}.at(name);
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming)
extern "C" {

int cuInit(unsigned /*flags*/) {
  return setting("STAND_IN_STATUS").empty() ? 0 : std::stoi(setting("STAND_IN_STATUS"));
}

int cuGetErrorString(int /*status*/, const char** text) {
  *text = "it was told to fail";
  return 0;
}

int cuDeviceGetCount(int* count) {
  *count = 1;
  return 0;
}

int cuDeviceGet(int* device, int index) { return *device = index; }

int cuDeviceGetName(char* name, int room, int /*device*/) {
  (setting("STAND_IN_GPU").empty() ? "Stand-in" : setting("STAND_IN_GPU")).copy(name, room);
  return 0;
}

int cuDeviceGetAttribute(int* value, int attribute, int /*device*/) {
  *value = std::map<int, int>{{75, 9}, {76, 0}}.at(attribute);
  return 0;
}

int cuDevicePrimaryCtxRetain(void** context, int /*device*/) {
  *context = &gpu();
  return 0;
}

int cuCtxPushCurrent_v2(void* context) {
  require(context == &gpu());
  ++contexts;
  return 0;
}

int cuCtxPopCurrent_v2(void** /*context*/) {
  require(contexts-- > 0);
  return 0;
}

int cuCtxGetCurrent(void** context) {
  *context = contexts > 0 ? &gpu() : nullptr;
  return 0;
}

int cuMemAlloc_v2(char** memory, std::size_t bytes) {
  const auto lock = enter();
  if (bytes > Gpu::kBytes - gpu().used) return 2;
  *memory = gpu().memory + gpu().used;
  gpu().on_device[*memory] = bytes;
  gpu().used += (bytes + 511) / 512 * 512;
  return 0;
}

int cuMemFree_v2(const char* memory) {
  const auto lock = enter();
  require(gpu().on_device.erase(memory) == 1);
  return 0;
}

int cuMemAllocHost_v2(char** memory, std::size_t bytes) {
  const auto lock = enter();
  *memory = new char[bytes];
  gpu().pinned[*memory] = bytes;
  return 0;
}

int cuMemFreeHost(const char* memory) {
  const auto lock = enter();
  require(gpu().pinned.erase(memory) == 1);
  delete[] memory;
  return 0;
}

int cuStreamCreate(Stream** stream, unsigned /*flags*/) {
  const auto lock = enter();
  *stream = new Stream;
  return 0;
}

int cuStreamDestroy_v2(Stream* stream) {
  const auto lock = enter();
  delete stream;
  return 0;
}

int cuStreamSynchronize(Stream* stream) {
  const auto lock = enter();
  require(!stream->captured);
  mprotect(gpu().memory, Gpu::kBytes, PROT_READ | PROT_WRITE);
  for (const auto& step : std::exchange(stream->queued, {})) step();
  return mprotect(gpu().memory, Gpu::kBytes, PROT_NONE);
}

int cuMemcpyHtoDAsync_v2(void* to, const void* from, std::size_t bytes, Stream* stream) {
  return copy(to, from, bytes, stream, true);
}

int cuMemcpyDtoHAsync_v2(void* to, const void* from, std::size_t bytes, Stream* stream) {
  return copy(to, from, bytes, stream, false);
}

int cuMemsetD8Async(void* memory, unsigned char value, std::size_t bytes, Stream* stream) {
  return add(stream, [=] {
    require(holds(gpu().on_device, memory, bytes));
    std::memset(memory, value, bytes);
  });
}

int cuLaunchHostFunc(Stream* stream, void (*function)(void*), void* data) {
  return add(stream, [=] { function(data); });
}

int cuStreamBeginCapture_v2(Stream* stream, int /*mode*/) {
  stream->captured = std::make_unique<Work>();
  return 0;
}

int cuStreamEndCapture(Stream* stream, Work** graph) {
  *graph = stream->captured.release();
  return 0;
}

int cuGraphInstantiateWithFlags(Work** instance, const Work* graph, std::uint64_t /*flags*/) {
  *instance = new Work(*graph);
  return 0;
}

int cuGraphDestroy(const Work* graph) {
  const auto lock = enter();
  delete graph;
  return 0;
}

int cuGraphExecDestroy(const Work* instance) { return cuGraphDestroy(instance); }

int cuGraphLaunch(const Work* instance, Stream* stream) {
  const auto lock = enter();
  ++gpu().counts["graphs"];
  for (const auto& step : *instance) add(stream, step);
  return 0;
}

int cuModuleLoad(void** module, const char* file) {
  const auto lock = enter();
  if (setting("STAND_IN_OLD_DRIVER") == "cuModuleLoad") return kUnsupportedPtx;
  *module = &gpu();
  return std::ifstream(file).good() ? 0 : 301;
}

int cuModuleGetFunction(Launch* function, const void* module, const char* name) {
  require(module == &gpu());
  if (setting("STAND_IN_OLD_DRIVER") == "cuModuleGetFunction") return kUnsupportedPtx;
  using namespace cuda;
  *function = find_among<Letterbox, Widen, Scan, Rank, Suppress, Gather, MaskLogits, MaskPixels>(name);
  return 0;
}

int cuLaunchKernel(Launch function, unsigned blocks, unsigned items, unsigned depth, unsigned threads, unsigned /*y*/,
                   unsigned /*z*/, unsigned /*shared*/, Stream* stream, void** arguments, void** /*extra*/) {
  require(blocks > 0 && items > 0 && items <= 65'535 && depth == 1 && threads <= 1024);
  require(blocks == 1 || function != launch<cuda::Suppress>);
  return add(stream, function(arguments[0], items));
}
}
// NOLINTEND(readability-identifier-naming)

}  // namespace tercel::test
