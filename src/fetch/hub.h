#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "fetch/hub_version.h"

namespace tercel {

/// Whether it starts with "hf://".
bool is_hub_location(std::string_view location);

/// A model's repository on the Hugging Face Hub, seen through a copy in the cache. A file that is there is fetched
/// again only if its ETag has changed, and all files come from one commit. Offline, or with the Hub out of reach, the
/// copy is all there is.
///
/// It honours the variables and the stored token of huggingface_hub. Errors give the cause alone.
class HubRepository {
 public:
  /// "hf://[models/]OWNER/NAME[@REVISION][/FILE]".
  HubRepository(std::string_view location, const LoadOptions& options);

  /// The FILE of the location, or nothing.
  const std::string& named_file() const { return named_file_; }

  /// The local copy of a file, in a folder laid out as the repository is. Nothing if it has no such file.
  std::optional<fs::path> find(const std::string& file);

  /// The names of all its files.
  std::vector<std::string> list();

  /// Why `find` gave nothing.
  std::string describe_absent(const std::string& file) const;

 private:
  /// A file of the repository, or its list of files.
  struct Item {
    std::string file;  ///< Empty for the list.
    fs::path copy;     ///< Under `folder_`.
  };

  struct Answer {
    Reply reply;
    HubVersion version;
  };

  std::string url_of(const Item& item) const;
  /// Brings the copy up to date. False if the Hub has no such item.
  bool refresh(const Item& item);
  Answer ask(const Item& item);
  /// Without the token, if the Hub rejects that.
  Reply send(Download download);
  [[noreturn]] void refuse_access(int status) const;
  /// Replaces or removes the copy.
  void store(const fs::path& copy, const Answer& answer);
  void mark_current(const fs::path& copy) const;
  /// So that a model is never put together from the files of two commits.
  bool is_usable_offline(const fs::path& copy) const;

  const LoadOptions& options_;
  std::string endpoint_;
  std::string token_;
  std::string repository_;
  std::string revision_ = "main";
  std::string commit_;  // That the revision stood for at the first answer. Empty until the Hub has said.
  bool is_token_rejected_ = false;
  bool takes_head_ = true;  // Whether the server answers HEAD requests.
  std::string named_file_;
  fs::path folder_;
  std::map<std::string, bool> checked_;  // Whether each file that was asked for is there.
  std::string offline_;                  // Why, if it is.
};

}  // namespace tercel
