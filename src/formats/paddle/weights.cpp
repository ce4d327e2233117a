#include "formats/paddle/weights.h"

#include <utility>

#include "base/error.h"
#include "formats/paddle/protobuf.h"
#include "graph/constant.h"

namespace tercel::paddle {
namespace {

class Records {
 public:
  explicit Records(std::string_view bytes) : rest_(bytes) {}

  bool empty() const { return rest_.empty(); }

  Variable next_header() {
    if (number<std::uint32_t>() != 0) fail(ErrorKind::model, "it is not a file of Paddle's inference weights");
    for (auto levels = number<std::uint64_t>(); levels > 0; --levels) take(number<std::uint64_t>());
    number<std::uint32_t>();
    Variable stored;
    try {
      read_description(take(number<std::uint32_t>()), stored);
    } catch (const protozero::exception&) {
      fail(ErrorKind::model, "the file is damaged");
    }
    return stored;
  }

  std::string_view take(std::size_t count) {
    if (count > rest_.size()) fail(ErrorKind::model, "the file is cut short");
    return std::exchange(rest_, rest_.substr(count)).substr(0, count);
  }

 private:
  template <class T>
  T number() {
    T value;
    take(sizeof value).copy(reinterpret_cast<char*>(&value), sizeof value);
    return value;
  }

  std::string_view rest_;
};

[[noreturn]] void refuse(std::string_view cause) {
  fail(ErrorKind::model, "these weights do not belong to the program: {}", cause);
}

}  // namespace

std::vector<Constant> declare_weights(const Program& program) {
  std::vector<Constant> constants;
  constants.reserve(program.parameters.size());
  for (const auto& [name, variable] : program.parameters) constants.push_back({name, variable.type, variable.shape});
  return constants;
}

std::vector<Constant> read_weights(const Program& program, std::string_view bytes,
                                   const std::shared_ptr<const void>& owner) {
  std::vector<Constant> constants = declare_weights(program);
  Records records(bytes);
  for (Constant& constant : constants) {
    if (records.empty())
      refuse(fmt::format("the file ends before '{}', of {} parameters", constant.name, constants.size()));
    const Variable stored = records.next_header();
    const bool is_one_number = stored.shape.size() + constant.shape.size() == 1 && element_count(constant) == 1 &&
                               stored.shape.size() == static_cast<std::size_t>(std::ranges::count(stored.shape, 1));
    if (stored.type != constant.element || (stored.shape != constant.shape && !is_one_number)) {
      refuse(fmt::format("'{}' is {}{}, and the file has {}{}", constant.name, to_string(constant.element),
                         to_string(constant.shape), to_string(stored.type), to_string(stored.shape)));
    }
    constant = with_bytes(constant, records.take(Tensor::byte_size(stored.type, stored.shape)), owner);
  }
  if (!records.empty()) refuse(fmt::format("the file holds more than its {} parameters", constants.size()));
  return constants;
}

}  // namespace tercel::paddle
