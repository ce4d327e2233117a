#include "backends/tensorrt/library.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <mutex>
#include <utility>

#include "base/environment.h"
#include "base/module.h"
#include "base/runtimes.h"
#include "base/text.h"

namespace tercel::tensorrt {
namespace {

thread_local std::string logged_error;
std::string why_no_plugins;  // Set once, before the first parser or runtime is made.

template <class Interface>
struct Logger final : Interface {
  void log(api::ILogger::Severity severity, const char* message) noexcept override {
    constexpr std::size_t kEnough = 200;
    // The parser first says where it is, in a dump of the node.
    const std::string_view text = trim(message);
    const bool is_dump = text.find("--- Begin node") != std::string_view::npos ||
                         text.find("--- End node") != std::string_view::npos || text.starts_with("input: ") ||
                         text.starts_with("output: ");
    if (severity > api::ILogger::Severity::kERROR || is_dump || logged_error.size() > kEnough) return;
    logged_error.append(logged_error.empty() ? "" : " ").append(text);
    std::ranges::replace(logged_error, '\n', ' ');
  }
};

/// TensorRT keeps the first logger that it is given, and engines in statics log as they end, so it is never freed.
void* logger(Release release) {
  static void* const only = release < Release::v11 ? static_cast<void*>(new Logger<api::ILoggerBefore11>)
                                                   : static_cast<void*>(new Logger<api::ILogger>);
  return only;
}

constexpr std::string_view kAdvice =
    "Install TensorRT from NVIDIA, and put its lib folder on LD_LIBRARY_PATH or give its libnvinfer in TERCEL_TENSORRT";

std::filesystem::path find_library() {
  if (const std::optional<std::string> chosen = environment("TERCEL_TENSORRT")) return *chosen;
  for (const int major : api::kMajors) {
    std::filesystem::path file = fmt::format("libnvinfer.so.{}", major);
    if (dlopen(file.c_str(), RTLD_NOW | RTLD_LOCAL) != nullptr) return file;
  }
  if (auto rtx = find_runtime("tensorrt_rtx_libs/libtensorrt_rtx.so.1")) return *std::move(rtx);
  fail(ErrorKind::unavailable, "there is no libnvinfer.so.{}. {}", fmt::join(api::kMajors, " or ."), kAdvice);
}

bool is_rtx(const std::filesystem::path& file) { return file.filename().string().starts_with("libtensorrt_rtx"); }

}  // namespace

Library::Library(const std::filesystem::path& file)
    : file_(file), library_(file, kAdvice), version_(library_.function<int()>("getInferLibVersion")()) {
  const int per_major = version_ < 10'000 ? 1'000 : 10'000;  // Before 10, the minor version had one digit.
  const int major = version_ / per_major;
  minor_ = version_ % per_major / 100;
  name_ = fmt::format("TensorRT{} {}.{}.{}", is_rtx(file) ? "-RTX" : "", major, minor_, version_ % 100);
  release_ = is_rtx(file) ? Release::rtx : release_of(major);
  // The library takes any version's number without a word, and a call through the wrong table lands anywhere.
  if (!api::adopt(release_, major, minor_)) {
    fail(ErrorKind::unavailable,
         "{} is {}, and this build of Tercel fits TensorRT {}. Build it again with TENSORRT_ROOT set to the SDK of "
         "that version, which must be 8.6 or later",
         file.string(), name_, fmt::join(api::kMajors, " and "));
  }
}

const Library& Library::get() {
  static const Library* const opened = new Library(find_library());
  return *opened;
}

std::filesystem::path Library::beside(std::string_view stem) const {
  const std::string name = file_.filename().string();
  return file_.parent_path() / fmt::format("{}{}", stem, name.substr(std::min(name.find(".so"), name.size())));
}

// The parser maps RoiAlign, DeformConv and reducing scatters to these, and an engine that holds one needs it to load.
// Other models run without them, so their absence is told only where TensorRT misses a plugin.
void Library::register_plugins() const {
  static std::once_flag once;
  std::call_once(once, [&] {
    if (release_ == Release::rtx) return;
    try {
      const SharedLibrary plugins(beside("libnvinfer_plugin"), "TensorRT's standard plugins are in that library");
      plugins.function<bool(void*, const char*)>("initLibNvInferPlugins")(logger(release_), "");
    } catch (const Error& error) {
      why_no_plugins = error.what();
    }
  });
}

std::unique_ptr<api::IBuilder> Library::create_builder() const {
  const auto create = library_.function<api::IBuilder*(void*, int)>("createInferBuilder_INTERNAL");
  return made(create(logger(release_), version_), "start");
}

std::unique_ptr<api::IParser> Library::create_parser(api::INetworkDefinition& network) const {
  constexpr int kParserVersion = 100;
  register_plugins();
  const SharedLibrary parser(beside(release_ == Release::rtx ? "libtensorrt_onnxparser_rtx" : "libnvonnxparser"),
                             "Building an engine needs TensorRT's ONNX parser");
  const auto create =
      parser.function<api::IParser*(api::INetworkDefinition*, void*, int)>("createNvOnnxParser_INTERNAL");
  return made(create(&network, logger(release_), kParserVersion), "start its ONNX parser");
}

std::unique_ptr<api::IRuntime> Library::create_runtime() const {
  register_plugins();
  const auto create = library_.function<api::IRuntime*(void*, int)>("createInferRuntime_INTERNAL");
  return made(create(logger(release_), version_), "start");
}

std::string take_logged_error() {
  std::string text = std::exchange(logged_error, {});
  if (lowercase(text).find("plugin") == std::string::npos || why_no_plugins.empty()) return text;
  return fmt::format("{} ({})", text, why_no_plugins);
}

void refuse(std::string_view purpose) {
  const std::string cause = take_logged_error();
  fail(ErrorKind::model, "{} could not {}{}{}", Library::get().name(), purpose, cause.empty() ? "" : ": ", cause);
}

Shape to_shape(const api::Dims& dims) {
  return {std::begin(dims.d), std::begin(dims.d) + std::clamp<int>(dims.nbDims, 0, api::Dims::MAX_DIMS)};
}

api::Dims to_dims(const Shape& shape) {
  if (std::ssize(shape) > api::Dims::MAX_DIMS)
    fail(ErrorKind::model, "TensorRT takes no shape of {}", to_string(shape));
  api::Dims dims{static_cast<std::int32_t>(shape.size()), {}};
  std::ranges::copy(shape, std::begin(dims.d));
  return dims;
}

ElementType to_element_type(api::DataType type) {
  using enum ElementType;
  // By number, since 8.6 has no name for the last two.
  constexpr std::array kTypes{float32, float16, int8, int32, boolean, uint8, undefined, bfloat16, int64};
  const auto index = static_cast<std::size_t>(type);
  return index < kTypes.size() ? kTypes[index] : undefined;
}

}  // namespace tercel::tensorrt
