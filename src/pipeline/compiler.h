#pragma once

#include <memory>
#include <optional>
#include <string>

#include "backends/registry.h"
#include "base/cache.h"
#include "formats/model_file.h"

namespace tercel {

/// A back end, and how many passes it runs side by side on the threads that there are.
struct Setup {
  const BackendEntry* backend = nullptr;
  int streams = 1;

  friend bool operator==(const Setup&, const Setup&) = default;
};

/// Compiles one model in any setup, through the cache on disk. It is safe to share between threads.
class Compiler {
 public:
  /// If the file is not `is_held`, it can be compiled only while it is still open.
  Compiler(ModelFile file, CompileOptions options, std::optional<Cache> cache);

  const ModelFile& file() const { return file_; }
  const CompileOptions& options() const { return options_; }

  /// For any input that the model takes, or for this shape alone.
  std::unique_ptr<Program> compile(const Setup& setup, const Shape& only = {}) const;
  /// For a back end that `builds_engines`, and these shapes.
  std::unique_ptr<Program> compile(const Setup& setup, const ShapeRange& reach) const;
  bool is_cached(const Setup& setup, const Shape& only) const;

  /// The setup that an earlier measurement chose for this model and machine, in a contest of this name.
  std::optional<Setup> recall(std::string_view contest) const;
  void remember(std::string_view contest, const Setup& setup) const;

 private:
  auto with_content(auto use) const;
  CompileOptions options_for(const Setup& setup, const Shape& only) const;
  std::string program_key(const BackendEntry& backend, const CompileOptions& options) const;
  std::unique_ptr<Program> compile(const BackendEntry& entry, const CompileOptions& options) const;

  ModelFile file_;
  CompileOptions options_;
  std::optional<Cache> cache_;
  std::string identity_;  // Of the content, the options and the CPU.
};

}  // namespace tercel
