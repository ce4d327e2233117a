#include "backends/tensorrt/build.h"
#include "backends/tensorrt/engine.h"
#include "backends/tensorrt/library.h"
#include "base/log.h"
#include "base/text.h"

namespace tercel::tensorrt {
namespace {

class TensorRtBackend final : public Backend {
 public:
  std::string version() const override { return Library::get().name(); }

  std::vector<std::string> devices() const override {
    return Library::get().release() == Release::rtx ? std::vector<std::string>() : gpu::device_names();
  }

  void require_cuda() const override {
    if (Library::get().release() != Release::rtx) return;
    fail(ErrorKind::unavailable,
         "Tercel builds engines with {}, but runs them only with TensorRT itself. Install that from NVIDIA", version());
  }

  std::unique_ptr<Program> compile(const ModelContent& model, const CompileOptions& options) const override {
    if (model.format != "ONNX") return std::make_unique<Engine>(as_text(model.bytes), Engine::Origin::file, options);
    warn("building an engine for {} with {}, which can take minutes",
         gpu::Device::at(options.device.gpu_index()).name(), version());
    return std::make_unique<Engine>(build_plan(model, options, Purpose::run).graph, Engine::Origin::graph, options);
  }

  std::unique_ptr<Program> restore(std::string&& saved, const CompileOptions& options) const override {
    try {
      return std::make_unique<Engine>(saved, Engine::Origin::graph, options);
    } catch (const Error&) {
      return nullptr;
    }
  }

  NativeModel convert(const ModelContent& model, const CompileOptions& options) const override {
    return build_plan(model, options, Purpose::file);
  }
};

}  // namespace
}  // namespace tercel::tensorrt

TERCEL_MODULE(tercel::tensorrt::TensorRtBackend)
