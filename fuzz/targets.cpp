#include "targets.h"

#include <algorithm>
#include <array>
#include <cstdlib>

#include "base/environment.h"
#include "base/error.h"
#include "base/limits.h"
#include "base/text.h"

namespace tercel::fuzz {
namespace {

struct Target {
  std::string_view name;
  void (*run)(std::string_view input);
};

// Those that share a function differ in their seeds.
constexpr auto kTargets = std::to_array<Target>({
    {"pickle", checkpoint},
    {"paddle", paddle},
    {"coreml", coreml},
    {"rfdetr", checkpoint},
    {"transformers", transformers},
    {"timm", transformers},
    {"exports", model},
    {"mnn", model},
    {"shapes", model},
    {"plans", plan},
    {"containers", model},
    {"metadata", metadata},
    {"dim", dim},
    {"labels", labels},
    {"arguments", arguments},
    {"requests", request},
});

const Target& choose_target() {
  set_warning_handler([](std::string_view /*message*/) {});
  // A size that depends on data is not known beforehand, and a valid graph must not count as a hang.
  limits::kTensorBytes.lower_usual_to(2 * limits::kMebi);
  limits::kLoopIterations.lower_usual_to(100);
  const auto* found = std::ranges::find(kTargets, environment("TERCEL_FUZZ_TARGET").value_or(""), &Target::name);
  if (found == kTargets.end()) fail(ErrorKind::argument, "TERCEL_FUZZ_TARGET names no target of fuzz/targets.cpp");
  return *found;
}

}  // namespace
}  // namespace tercel::fuzz

int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  static const auto& target = tercel::fuzz::choose_target();
  try {
    target.run(tercel::as_text({data, size}));
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): the input was refused.
  }
  return 0;
}
