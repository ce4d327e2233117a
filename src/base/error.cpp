#include "base/error.h"

#include <optional>
#include <system_error>
#include <variant>

namespace tercel {
namespace {

template <class... Types>
bool is_any(const std::exception& error) {
  return (... || (dynamic_cast<const Types*>(&error) != nullptr));
}

/// A failed allocation, or a thread that could not get its stack.
bool is_out_of_memory(const std::exception& error) {
  const auto* from_system = dynamic_cast<const std::system_error*>(&error);
  return is_any<std::bad_alloc>(error) ||
         (from_system != nullptr && from_system->code() == std::errc::resource_unavailable_try_again);
}

}  // namespace

Error current_error(std::string_view subject, ErrorKind kind) {
  const std::string start = subject.empty() ? "" : fmt::format("{}: ", subject);
  try {
    throw;
  } catch (const Error& error) {
    return {error.kind(), start + error.what(), error.is_missing_file()};
  } catch (const std::exception& error) {
    if (is_out_of_memory(error)) return {ErrorKind::limit, start + "out of memory"};
    if (kind == ErrorKind::internal && is_any<std::system_error>(error)) kind = ErrorKind::unavailable;
    const bool is_misuse = is_any<std::logic_error, std::bad_optional_access, std::bad_variant_access>(error);
    if (kind == ErrorKind::internal || (is_misuse && kind != ErrorKind::model))
      return {ErrorKind::internal,
              fmt::format("{}a bug in Tercel, which we ask you to report: {}", start, error.what())};
    return {kind, start + error.what()};
  }
}

}  // namespace tercel
