#include "fetch/hub_version.h"

#include <fmt/format.h>

#include "base/digest.h"
#include "base/text.h"

namespace tercel {
namespace {

constexpr std::size_t kSha1Digits = 40;
constexpr std::size_t kSha256Digits = 64;

bool is_hexadecimal(std::string_view text, std::size_t digits) {
  return text.size() == digits && text.find_first_not_of("0123456789abcdef") == std::string_view::npos;
}

std::string digest_in(std::string_view tag) {
  if (tag.starts_with("W/")) tag.remove_prefix(2);
  if (tag.size() >= 2 && tag.front() == '"' && tag.back() == '"') tag = tag.substr(1, tag.size() - 2);
  return is_hexadecimal(tag, kSha1Digits) || is_hexadecimal(tag, kSha256Digits) ? std::string(tag) : "";
}

}  // namespace

bool is_commit(std::string_view text) { return is_hexadecimal(text, kSha1Digits); }

void HubVersion::learn(const Reply& reply) {
  for (const Response& response : reply.responses) {
    const std::string stated_commit = response.header("x-repo-commit");
    if (commit.empty() && is_commit(stated_commit)) commit = stated_commit;
    // The ETag of a redirect is that of its own text, and that of the storage behind the Hub is another hash.
    const std::string linked = response.header("x-linked-etag");
    const bool is_the_file = &response == &reply.responses.back() && reply.status / 100 == 2;
    const std::string own = is_the_file ? response.header("etag") : "";
    if (tag.empty()) tag = linked.empty() ? own : linked;
    if (digest.empty()) digest = digest_in(linked.empty() && !stated_commit.empty() ? own : linked);
  }
}

bool HubVersion::describes(const fs::path& file) const {
  if (digest.empty()) return true;
  const MappedFile mapped(File::open(file, ErrorKind::model));
  const std::string_view content = as_text(mapped.bytes());
  if (digest.size() == kSha256Digits) return hex_digest(Hash::sha256, {content}) == digest;
  return hex_digest(Hash::sha1, {fmt::format("blob {}{}", content.size(), '\0'), content}) == digest;
}

}  // namespace tercel
