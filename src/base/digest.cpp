#include "base/digest.h"

#include <fmt/format.h>
#include <openssl/evp.h>
#include <unistd.h>

#include <array>
#include <span>

#include "base/error.h"
#include "base/handle.h"

namespace tercel {

std::string hex_digest(Hash hash, const std::vector<std::string_view>& parts) {
  const Handle<EVP_MD_CTX, EVP_MD_CTX_free> context(EVP_MD_CTX_new());
  bool works =
      context && EVP_DigestInit_ex(context.get(), hash == Hash::sha1 ? EVP_sha1() : EVP_sha256(), nullptr) == 1;
  for (const std::string_view part : parts)
    works = works && EVP_DigestUpdate(context.get(), part.data(), part.size()) == 1;
  std::array<unsigned char, EVP_MAX_MD_SIZE> digest{};
  unsigned size = 0;
  if (!works || EVP_DigestFinal_ex(context.get(), digest.data(), &size) != 1)
    fail(ErrorKind::unavailable, "OpenSSL cannot compute a digest");
  return fmt::format("{:02x}", fmt::join(std::span(digest).first(size), ""));
}

std::string fingerprint(std::initializer_list<std::string_view> parts) {
  std::vector<std::uint64_t> lengths;
  lengths.reserve(parts.size());  // So that the views below stay valid.
  std::vector<std::string_view> framed;
  for (const std::string_view part : parts) {
    framed.emplace_back(reinterpret_cast<const char*>(&lengths.emplace_back(part.size())), sizeof(std::uint64_t));
    framed.push_back(part);
  }
  return hex_digest(Hash::sha256, framed);
}

// Not std::random_device: on Arm, Debian 11's needs /dev, which a bare root lacks.
std::string random_hex(std::size_t bytes) {
  std::vector<unsigned char> random(bytes);
  if (getentropy(random.data(), bytes) != 0) fail(ErrorKind::unavailable, "the system gives no random numbers");
  return fmt::format("{:02x}", fmt::join(random, ""));
}

std::string to_base64(std::string_view bytes) {
  std::string text((bytes.size() + 2) / 3 * 4, '\0');  // OpenSSL also writes the terminator, for which there is room.
  EVP_EncodeBlock(reinterpret_cast<unsigned char*>(text.data()), reinterpret_cast<const unsigned char*>(bytes.data()),
                  static_cast<int>(bytes.size()));
  return text;
}

}  // namespace tercel
