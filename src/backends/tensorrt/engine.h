#pragma once

#include <memory>
#include <string>
#include <vector>

#include "backends/backend.h"
#include "backends/tensorrt/api.h"
#include "gpu/device.h"

namespace tercel::tensorrt {

/// A plan, loaded onto a GPU.
class Engine final : public Program {
 public:
  enum class Origin : std::uint8_t {
    file,   ///< Its outputs are sorted by name, as Ultralytics reads them.
    graph,  ///< Tercel built it, and can save it.
  };

  /// Throws an Error that says what to do about a plan that is cut, or is for another version or GPU.
  Engine(std::string_view plan, Origin origin, const CompileOptions& options);
  ~Engine() override;

  const Signature& signature() const override { return signature_; }
  int concurrency() const override { return concurrency_; }
  Placement placement() const override { return placement_; }
  std::optional<ShapeRange> range() const override;
  std::unique_ptr<Request> create_request() const override;
  std::string save() const override { return plan_; }

  const gpu::Device& device() const { return device_; }
  api::ICudaEngine& handle() const { return *engine_; }
  /// Of its first profile, which is the one that runs.
  ShapeRange range_of(const Port& input) const;

 private:
  void describe(Origin origin);

  const gpu::Device& device_;
  std::unique_ptr<api::IRuntime> runtime_;
  std::unique_ptr<api::ICudaEngine> engine_;
  std::string plan_;
  Signature signature_;
  Placement placement_;
  int concurrency_;
};

}  // namespace tercel::tensorrt
