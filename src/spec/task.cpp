#include "spec/task.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/error.h"
#include "base/text.h"

namespace tercel {

std::string_view to_string(Task task) { return kTaskNames.at(static_cast<std::size_t>(task)); }

std::optional<Task> find_task(std::string_view name) {
  const auto* found = std::ranges::find(kTaskNames, name);
  if (found == kTaskNames.end()) return std::nullopt;
  return static_cast<Task>(found - kTaskNames.begin());
}

Task parse_task(std::string_view name) {
  if (const std::optional<Task> task = find_task(name)) return *task;
  fail(ErrorKind::argument, "'{}' is not a task that Tercel runs ({}).{}", name, fmt::join(kTaskNames, ", "),
       did_you_mean(name, std::vector<std::string>(kTaskNames.begin(), kTaskNames.end())));
}

}  // namespace tercel
