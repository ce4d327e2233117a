#include "tercel/source.h"

#include <utility>

#include "media/files.h"

namespace tercel {

Source::Source(const std::string& location) : Source(find_inputs(location)) {}

Source::Source(Input input)
    : next_([left = std::optional(std::move(input))]() mutable { return std::exchange(left, std::nullopt); }) {}

Source::Next Source::copying(Next next) {
  return [next = std::move(next)]() -> std::optional<Input> {
    std::optional<Input> input = next();
    if (!input || input->image() == nullptr) return input;
    return Input(input->image()->clone(), input->name());
  };
}

}  // namespace tercel
