#pragma once

#include <string>

#include "fetch/download.h"

namespace tercel {

/// What the Hub's headers say of the file that was asked for. Each part is empty if they do not say.
struct HubVersion {
  std::string commit;
  std::string tag;     ///< Changes whenever the content does.
  std::string digest;  ///< In hexadecimal: the SHA-256 of a large file, or Git's SHA-1 of a small one.

  /// Adds what a reply says, and keeps what is known already.
  void learn(const Reply& reply);
  /// True also if there is no digest.
  bool describes(const fs::path& file) const;
};

/// Whether it has the form of a commit's name.
bool is_commit(std::string_view text);

}  // namespace tercel
