#pragma once

#include <compare>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "tercel/error.h"

// Errors from here give the cause alone: callers name the file, through `concerning`.

namespace tercel {

namespace fs = std::filesystem;

class Limit;

/// Tells that two paths are one file, through links of either kind.
struct FileIdentity {
  std::uint64_t device = 0;
  std::uint64_t inode = 0;

  static std::optional<FileIdentity> of(const fs::path& path);
  friend auto operator<=>(const FileIdentity&, const FileIdentity&) = default;
};

/// An open file, closed on destruction. Failures are Errors of the kind that it was opened with.
class File {
 public:
  /// Refuses folders, pipes and devices, which could block or never end.
  static File open(const fs::path& path, ErrorKind kind);
  /// Creates or empties a file. It may be a pipe or a device.
  static File create(const fs::path& path);
  /// Opens or creates a file, and writes at its end.
  static File append_to(const fs::path& path);
  /// Opens or creates a file that no other `File` has claimed, here or in another process, and writes at its end.
  /// It may be a pipe or a device, which anyone can claim.
  static File claim(const fs::path& path);
  static File standard_output();

  File(File&& other) noexcept;
  File& operator=(File&& other) = delete;
  ~File();

  FileIdentity identity() const;
  std::size_t size() const;
  /// The first `count` bytes, or all of a shorter file.
  std::vector<std::uint8_t> head(std::size_t count) const;
  /// All of it.
  std::vector<std::uint8_t> read(const Limit& limit) const;
  /// Unbuffered: when this returns, a crash of the process cannot lose the bytes.
  void write(std::string_view bytes) const;
  /// As `write`, but a file that has no room for all of them is left as it was.
  void append_whole(std::string_view bytes) const;
  /// Keeps the first `size` bytes, unless this is a pipe or a device.
  void cut_to(std::size_t size) const;
  /// Waits until what was written is on the disk.
  void flush() const;

 private:
  friend class MappedFile;
  File(int descriptor, ErrorKind kind);

  int descriptor_;
  ErrorKind kind_;
};

/// A file's content as read-only memory, paged in as it is touched.
class MappedFile {
 public:
  explicit MappedFile(const File& file);
  MappedFile(const MappedFile&) = delete;
  MappedFile& operator=(const MappedFile&) = delete;
  ~MappedFile();

  std::span<const std::uint8_t> bytes() const { return {static_cast<const std::uint8_t*>(address_), size_}; }

 private:
  void* address_ = nullptr;
  std::size_t size_;
};

/// A file under a name of its own, which is removed on destruction unless it was given its real name.
class TemporaryFile {
 public:
  /// In the system's folder for such files, readable by this user alone.
  TemporaryFile();
  /// In `folder`, with the permissions of an ordinary new file.
  explicit TemporaryFile(const fs::path& folder);
  TemporaryFile(const TemporaryFile&) = delete;
  TemporaryFile& operator=(const TemporaryFile&) = delete;
  ~TemporaryFile();

  const fs::path& path() const { return path_; }
  /// Replaces `target`, on the same file system, in one step.
  void rename(const fs::path& target);

 private:
  TemporaryFile(const fs::path& folder, unsigned permissions);

  fs::path path_;
};

/// A new folder for this user alone, among the system's temporary files. It is removed with its content on destruction.
class TemporaryFolder {
 public:
  TemporaryFolder();
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder();

  const fs::path& path() const { return path_; }

 private:
  fs::path path_;
};

/// A UTF-8 text file, less its byte-order mark.
std::string read_text(const fs::path& path, ErrorKind kind);

/// Afterwards `path` has either all of `bytes` or what it had before.
void write_atomically(const fs::path& path, std::string_view bytes);

/// Names the folder in its error.
void make_folders(const fs::path& folder);

inline fs::path with_extension(fs::path file, std::string_view extension) { return file.replace_extension(extension); }

/// Throws "no such file", with the names beside it that may have been meant.
[[noreturn]] void refuse_missing(const fs::path& path, ErrorKind kind);

}  // namespace tercel
