#include "http/microhttpd/form.h"

#include <algorithm>
#include <cstring>

#include "base/error.h"
#include "base/text.h"

namespace tercel::microhttpd {
namespace {

constexpr std::size_t kMostParts = 256;
/// Bytes of boundaries and headers. The library passes over those very slowly, on the thread that serves everyone.
constexpr std::size_t kMostFraming = 1 << 16;

struct Form {
  std::vector<HttpField> parts;
  bool has_nameless_part = false;
  bool is_whole = false;
  std::size_t content_bytes = 0;
};

MHD_Result take_piece(void* context, MHD_ValueKind /*kind*/, const char* name, const char* file_name,
                      const char* /*type*/, const char* /*encoding*/, const char* data, std::uint64_t offset,
                      std::size_t size) noexcept {
  auto& [parts, has_nameless_part, is_whole, content_bytes] = *static_cast<Form*>(context);
  has_nameless_part = has_nameless_part || name == nullptr;
  if (name == nullptr || parts.size() > kMostParts) return MHD_NO;
  try {
    const bool continues = !parts.empty() && parts.back().name == name && parts.back().value.size() == offset;
    if (!continues) parts.push_back({.name = name, .file_name = file_name != nullptr ? file_name : ""});
    parts.back().value.append(std::string_view(data, size));
    content_bytes += size;
    return MHD_YES;
  } catch (const std::exception&) {
    return MHD_NO;
  }
}

Form parse(MHD_Connection* connection, std::string_view body) {
  constexpr std::size_t kBufferBytes = 1 << 14;
  Form form;
  MHD_PostProcessor* reader = MHD_create_post_processor(connection, kBufferBytes, take_piece, &form);
  if (reader == nullptr) fail(ErrorKind::input, "the form's Content-Type has no boundary of two characters or more");
  form.is_whole = true;
  for (std::size_t at = 0; form.is_whole && at < body.size(); at += kBufferBytes) {
    const std::string_view piece = body.substr(at, kBufferBytes);
    form.is_whole =
        at <= form.content_bytes + kMostFraming && MHD_post_process(reader, piece.data(), piece.size()) == MHD_YES;
  }
  form.is_whole = MHD_destroy_post_processor(reader) == MHD_YES && form.is_whole;
  return form;
}

/// .NET writes name=image, where the library reads only name="image".
std::string with_quoted_names(std::string_view body) {
  constexpr std::string_view kBeforeName = "\r\nContent-Disposition: form-data; name=";
  std::string quoted;
  for (std::size_t at = 0; (at = body.find(kBeforeName)) != std::string_view::npos;) {
    quoted += body.substr(0, at + kBeforeName.size());
    body.remove_prefix(at + kBeforeName.size());
    if (body.starts_with('"')) continue;
    const std::string_view name = body.substr(0, body.find_first_of(";\r"));
    quoted += fmt::format("\"{}\"", name);
    body.remove_prefix(name.size());
  }
  return quoted += body;
}

/// Java's clients put a charset after the boundary, which the library would take for a part of it.
void end_type_at_boundary(MHD_Connection* connection) {
  // The text lies in the connection's own buffer, and the request has a copy.
  char* type = const_cast<char*>(MHD_lookup_connection_value(connection, MHD_HEADER_KIND, "Content-Type"));  // NOLINT
  if (char* boundary = std::strstr(type, "boundary=")) boundary[std::strcspn(boundary, ";")] = '\0';
}

}  // namespace

void read_form(MHD_Connection* connection, HttpRequest& request) {
  const std::string type = lowercase(request.header("content-type"));
  // curl states this type for any body, so only its characters tell a form from a picture.
  const bool has_pairs = type.starts_with("application/x-www-form-urlencoded") &&
                         std::ranges::all_of(request.body, [](char each) { return each > ' ' && each <= '~'; });
  if (request.body.empty() || (!has_pairs && !type.starts_with("multipart/form-data"))) return;

  end_type_at_boundary(connection);
  Form form = parse(connection, request.body);
  if (form.has_nameless_part) form = parse(connection, with_quoted_names(request.body));
  if (form.has_nameless_part) fail(ErrorKind::input, "a part of the form has no name");
  if (form.parts.size() > kMostParts) fail(ErrorKind::input, "the form has more than {} parts", kMostParts);
  if (!form.is_whole) fail(ErrorKind::input, "the form is cut short, or does not match its Content-Type");
  std::string().swap(request.body);
  std::ranges::move(form.parts, std::back_inserter(request.fields));
}

}  // namespace tercel::microhttpd
