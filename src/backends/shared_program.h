#pragma once

#include <unistd.h>

#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <vector>

#include "backends/compile.h"
#include "base/pool.h"

namespace tercel {

/// How the graphs of one model are compiled.
struct CompileSettings {
  CompileOptions options;
  std::vector<const BackendEntry*> backends;  ///< In order of preference, and at least one.
  std::optional<Cache> cache;
};

/// Whether a back end is missing or lacks an operator. A model that it finds damaged is not handed on.
bool lets_next_backend_try(const Error& error);

/// A Program that threads share. It bounds how many inferences run at once, and never changes its back end.
class SharedProgram {
 public:
  /// If no back end takes the model, it throws the reason of the first vendor's runtime that is installed, or else
  /// ours.
  SharedProgram(ModelFile file, CompileSettings settings);

  const ModelFile& file() const { return file_; }
  const BackendEntry& backend() const { return *backend_; }
  const Signature& signature() const { return signature_; }
  const Placement& placement() const { return placement_; }
  /// How many inferences can run at once.
  int concurrency() const { return concurrency_; }
  /// The runtime, its version, the device and the precision.
  std::string runtime() const;

  /// Waits for a free request, for an input of this shape. Releasing the pointer gives it back. A TensorRT engine that
  /// was not built for the shape is first built again, for a wider range.
  std::shared_ptr<Request> acquire(const Shape& input, const std::stop_token& stop = {}) const;

  /// Runs every request once with each shape, so that the runtime has set its memory aside.
  void warm_up(std::span<const Shape> inputs) const;

 private:
  struct Compiled {
    std::unique_ptr<Program> program;
    Pool<Request> requests{static_cast<std::size_t>(program->concurrency())};
    pid_t process = getpid();  ///< The one that has the program's threads.

    std::shared_ptr<Request> borrow(const std::stop_token& stop = {}) {
      return requests.borrow([this] { return program->create_request(); }, stop);
    }
  };

  void compile_with_first_able();
  // The caller of these holds `mutex_`.
  void widen_engine(const Shape& input) const;
  void recompile_if_forked() const;

  const ModelFile file_;
  const CompileSettings settings_;
  const BackendEntry* backend_ = nullptr;
  Signature signature_;
  Placement placement_;
  int concurrency_ = 1;

  mutable std::mutex mutex_;
  mutable std::shared_ptr<Compiled> compiled_;  // Only a wider engine or a fork replaces it.
};

}  // namespace tercel
