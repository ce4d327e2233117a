#pragma once

#include <cstdio>
#include <cstdlib>
#include <source_location>

#include "backends/registry.h"

namespace tercel::test {

/// Ends the process at a call that the vendor's library would not take.
inline void require(bool holds, std::source_location place = std::source_location::current()) {
  if (holds) return;
  std::fprintf(stderr, "a wrong call, at %s:%u\n", place.file_name(), place.line());
  std::abort();
}

inline std::string setting(const char* name) {
  const char* value = std::getenv(name);  // NOLINT(concurrency-mt-unsafe): the tests set none meanwhile.
  return value == nullptr ? "" : value;
}

/// Does a chip's work with the ONNX model that $STAND_IN_MODEL names.
class Chip {
 public:
  const Signature& signature() const { return program_->signature(); }

  /// `value` gives each element of the picture, by its place in NHWC.
  std::vector<Tensor> run(auto value) {
    const Tensor input = request_->input(0, signature().inputs.at(0).shape);
    const std::size_t pixels = input.count() / 3;
    for (std::size_t at = 0; at < input.count(); ++at) input.elements<float>()[at % 3 * pixels + at / 3] = value(at);
    return request_->run();
  }

 private:
  std::unique_ptr<Program> program_ = named_backend("onnxruntime").load().compile({setting("STAND_IN_MODEL")}, {});
  std::unique_ptr<Request> request_ = program_->create_request();
};

}  // namespace tercel::test
