#include "backends/onnxruntime/api.h"

#include <algorithm>
#include <cstdlib>
#include <string>

#include "backends/backend.h"
#include "base/error.h"
#include "base/handle.h"
#include "base/runtimes.h"
#include "base/shared_library.h"
#include "base/text.h"

namespace tercel::ort {
namespace {

// NOLINTBEGIN(concurrency-mt-unsafe)
const Entry& open_library() {
  // The API's own switch comes after the first event has been sent.
  const char* disabled = std::getenv("ORT_DISABLE_TELEMETRY");
  if (disabled == nullptr || std::string_view(disabled) != "1") setenv("ORT_DISABLE_TELEMETRY", "1", 1);
  const std::optional<std::filesystem::path> file = find_runtime("onnxruntime/capi/libonnxruntime.so");
  if (!file)
    fail(ErrorKind::unavailable, "ONNX Runtime is not installed. {}", how_to_add("onnxruntime", "onnxruntime"));
  const Entry& found = *SharedLibrary(*file, "Install its wheel again").function<const Entry*()>("OrtGetApiBase")();
  if (found.table(kApiVersion) == nullptr) {
    fail(ErrorKind::unavailable, "ONNX Runtime {} is too old; Tercel needs 1.{}", found.version(), kApiVersion);
  }
  return found;
}
// NOLINTEND(concurrency-mt-unsafe)

}  // namespace

const Entry& entry() {
  static const Entry& opened = open_library();
  return opened;
}

Slot slot(std::size_t index) {
  static const auto* const table = static_cast<const Slot*>(entry().table(kApiVersion));
  return table[index];
}

void check(OrtStatus* status) {
  if (status == nullptr) return;
  const Handle<OrtStatus, ReleaseStatus> owned(status);
  std::string message(trim(GetErrorMessage(status)));
  std::ranges::replace(message, '\n', ' ');
  if (message.find("bad_alloc") != std::string::npos || message.find("Failed to allocate") != std::string::npos)
    throw std::bad_alloc();
  // An operator that it has no schema for counts as a fault of the graph, and has no code of its own.
  if (GetErrorCode(status) == kNotImplemented || message.find("is not a registered function/op") != std::string::npos)
    throw MissingOperator("ONNX Runtime: " + message);
  fail(ErrorKind::model, "ONNX Runtime: {}", message);
}

}  // namespace tercel::ort
