#include "base/file.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <system_error>
#include <utility>

#include "base/digest.h"
#include "base/error.h"
#include "base/limits.h"
#include "base/text.h"

namespace tercel {
namespace {

constexpr unsigned kOrdinaryPermissions = 0666;  // Before the umask.
constexpr unsigned kPrivatePermissions = 0600;

[[noreturn]] void fail_with_errno(ErrorKind kind) {
  const int code = errno;
  throw Error(kind, lowercase(std::generic_category().message(code)), code == ENOENT && kind != ErrorKind::output);
}

struct stat status_of(int descriptor, ErrorKind kind) {
  struct stat status{};
  if (fstat(descriptor, &status) != 0) fail_with_errno(kind);
  return status;
}

bool is_regular(int descriptor) { return S_ISREG(status_of(descriptor, ErrorKind::output).st_mode); }

}  // namespace

File::File(int descriptor, ErrorKind kind) : descriptor_(descriptor), kind_(kind) {
  if (descriptor < 0) fail_with_errno(kind);
}

File::File(File&& other) noexcept : descriptor_(std::exchange(other.descriptor_, -1)), kind_(other.kind_) {}

File::~File() {
  if (descriptor_ >= 0) close(descriptor_);
}

File File::open(const fs::path& path, ErrorKind kind) {
  // Without O_NONBLOCK, opening a pipe waits for a writer.
  File file(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK), kind);
  const auto mode = status_of(file.descriptor_, kind).st_mode;
  if (!S_ISREG(mode)) fail(kind, "this is {}, not a file", S_ISDIR(mode) ? "a folder" : "a pipe or a device");
  return file;
}

File File::create(const fs::path& path) {
  return {::open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, kOrdinaryPermissions), ErrorKind::output};
}

File File::append_to(const fs::path& path) {
  return {::open(path.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, kOrdinaryPermissions), ErrorKind::output};
}

File File::claim(const fs::path& path) {
  File file = append_to(path);
  // A file system without locks fails in another way, and then nothing can be known.
  if (is_regular(file.descriptor_) && flock(file.descriptor_, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
    fail(ErrorKind::output, "another run is writing to this file");
  return file;
}

File File::standard_output() { return {fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0), ErrorKind::output}; }

FileIdentity File::identity() const {
  const struct stat status = status_of(descriptor_, kind_);
  return {status.st_dev, status.st_ino};
}

std::size_t File::size() const { return static_cast<std::size_t>(status_of(descriptor_, kind_).st_size); }

std::vector<std::uint8_t> File::head(std::size_t count) const {
  std::vector<std::uint8_t> bytes(count);
  std::size_t done = 0;
  while (done < count) {
    const ssize_t got = pread(descriptor_, bytes.data() + done, count - done, static_cast<off_t>(done));
    if (got == 0) break;
    if (got < 0 && errno != EINTR) fail_with_errno(kind_);
    done += std::max<ssize_t>(got, 0);
  }
  bytes.resize(done);
  return bytes;
}

std::vector<std::uint8_t> File::read(const Limit& limit) const {
  const std::size_t count = size();
  if (count > limit.value()) limit.refuse(fmt::format("a file of {} bytes", count));
  return head(count);
}

void File::write(std::string_view bytes) const {
  while (!bytes.empty()) {
    const ssize_t written = ::write(descriptor_, bytes.data(), bytes.size());
    if (written < 0 && errno != EINTR) fail_with_errno(kind_);
    bytes.remove_prefix(std::max<ssize_t>(written, 0));
  }
}

void File::append_whole(std::string_view bytes) const {
  const std::size_t before = size();
  try {
    write(bytes);
  } catch (const Error&) {
    cut_to(before);
    throw;
  }
}

void File::cut_to(std::size_t size) const {
  if (is_regular(descriptor_) && ftruncate(descriptor_, static_cast<off_t>(size)) != 0) fail_with_errno(kind_);
}

void File::flush() const {
  if (fsync(descriptor_) != 0) fail_with_errno(kind_);
}

MappedFile::MappedFile(const File& file) : size_(file.size()) {
  if (size_ == 0) return;
  address_ = mmap(nullptr, size_, PROT_READ, MAP_PRIVATE, file.descriptor_, 0);
  if (address_ == MAP_FAILED) fail_with_errno(file.kind_);
}

MappedFile::~MappedFile() {
  if (address_ != nullptr) munmap(address_, size_);
}

TemporaryFile::TemporaryFile() : TemporaryFile(fs::temp_directory_path(), kPrivatePermissions) {}

TemporaryFile::TemporaryFile(const fs::path& folder) : TemporaryFile(folder, kOrdinaryPermissions) {}

TemporaryFile::TemporaryFile(const fs::path& folder, unsigned permissions) {
  path_ = folder / fmt::format(".tercel-{}.partial", random_hex(8));
  const int descriptor = ::open(path_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, permissions);
  if (descriptor < 0) fail_with_errno(ErrorKind::output);
  close(descriptor);
}

TemporaryFile::~TemporaryFile() {
  if (!path_.empty()) unlink(path_.c_str());
}

void TemporaryFile::rename(const fs::path& target) {
  if (::rename(path_.c_str(), target.c_str()) != 0) fail_with_errno(ErrorKind::output);
  path_.clear();
}

TemporaryFolder::TemporaryFolder() {
  std::string name = (fs::temp_directory_path() / "tercel-XXXXXX").string();
  if (mkdtemp(name.data()) == nullptr) fail_with_errno(ErrorKind::output);
  path_ = name;
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

std::optional<FileIdentity> FileIdentity::of(const fs::path& path) {
  struct stat status{};
  if (stat(path.c_str(), &status) != 0) return std::nullopt;
  return FileIdentity{status.st_dev, status.st_ino};
}

std::string read_text(const fs::path& path, ErrorKind kind) {
  constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
  const std::vector<std::uint8_t> bytes = File::open(path, kind).read(limits::kTextBytes);
  std::string_view text = as_text(bytes);
  if (text.find('\0') != std::string_view::npos) fail(kind, "this is not UTF-8 text; save it as UTF-8");
  if (text.starts_with(kByteOrderMark)) text.remove_prefix(kByteOrderMark.size());
  return std::string(text);
}

void write_atomically(const fs::path& path, std::string_view bytes) {
  TemporaryFile partial(path.parent_path());
  File::create(partial.path()).write(bytes);
  partial.rename(path);
}

void make_folders(const fs::path& folder) {
  std::error_code error;
  fs::create_directories(folder, error);
  if (error) fail(ErrorKind::output, "{}: cannot create the folder: {}", folder.string(), lowercase(error.message()));
}

void refuse_missing(const fs::path& path, ErrorKind kind) {
  constexpr std::size_t kMostCompared = 10'000;
  const fs::path missing = path.has_filename() ? path : path.parent_path();
  std::vector<std::string> neighbours;
  std::error_code error;
  for (fs::directory_iterator entry(missing.has_parent_path() ? missing.parent_path() : ".", error), end;
       entry != end && neighbours.size() < kMostCompared; entry.increment(error)) {
    neighbours.push_back(entry->path().filename().string());
  }
  std::erase(neighbours, missing.filename().string());  // A link that leads nowhere.
  std::ranges::sort(neighbours);
  fail_as_missing(kind, "no such file or folder.{}", did_you_mean(missing.filename().string(), neighbours));
}

}  // namespace tercel
