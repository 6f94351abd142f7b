#include "dsl/io/file.h"

#include <fcntl.h>
#include <ingot/index.h>
#include <ingot/views.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <filesystem>
#include <new>
#include <system_error>
#include <utility>

#include "dsl/core/history.h"
#include "jit/support/fail.h"
#include "runtime/support/signals.h"

namespace ingot::io {
namespace {

/// Through this a file with no name can be given one.
constexpr const char* descriptors = "/proc/self/fd";

std::string last_error() { return std::generic_category().message(errno); }

/// The system would take the name to end there, and so mean another file.
bool has_null(std::string_view path) { return path.find('\0') != std::string_view::npos; }

[[noreturn]] void refuse_to_write(std::string_view path, std::string_view reason) {
  fail<FileError>("cannot write '{}': {}", path, reason);
}

/// Where a chain of symbolic links ends, whether or not anything is there yet.
std::filesystem::path follow_links(std::filesystem::path path) {
  constexpr int most_links = 40;
  for (int link = 0; link < most_links; ++link) {
    std::error_code error;
    const std::filesystem::path target = std::filesystem::read_symlink(path, error);
    if (error) break;
    path = path.parent_path() / target;
  }
  return path;
}

/// The descriptor of standard output or error if it is open on this file, else -1.
int standard_descriptor(const struct stat& file) {
  for (const int descriptor : {STDOUT_FILENO, STDERR_FILENO}) {
    struct stat open{};
    if (fstat(descriptor, &open) != 0) continue;
    if (open.st_dev == file.st_dev && open.st_ino == file.st_ino) return descriptor;
  }
  return -1;
}

}  // namespace

InputFile::InputFile(std::string path, bool writable) : path_(std::move(path)) {
  if (has_null(path_)) fail<FileError>("cannot read a file whose name holds a null character");
  struct stat status{};
  if (stat(path_.c_str(), &status) != 0) refuse(last_error());
  if (S_ISDIR(status.st_mode)) refuse("it is a directory");
  if (!S_ISREG(status.st_mode)) refuse("it is not a regular file");
  stream_.reset(std::fopen(path_.c_str(), writable ? "r+be" : "rbe"));
  if (!stream_ || fstat(fileno(stream()), &status) != 0) refuse(last_error());
  size_ = status.st_size;
  if (size_ == 0) refuse("the file is empty");
}

std::uint64_t InputFile::remaining() const {
  return size_ - std::min<std::uint64_t>(size_, ftello(stream()));
}

bool InputFile::starts_with(std::string_view magic) const {
  std::string start(magic.size(), '\0');
  return pread(fileno(stream()), start.data(), start.size(), 0) == std::ssize(start) &&
         start == magic;
}

void InputFile::read(std::span<std::byte> out) const {
  if (out.empty() || std::fread(out.data(), 1, out.size(), stream()) == out.size()) return;
  refuse(std::ferror(stream()) != 0 ? last_error() : "the file is truncated");
}

std::string Input::read_text(std::uint64_t count) const {
  if (count > remaining()) refuse("the file is truncated");
  std::string text(count, '\0');
  read(std::as_writable_bytes(std::span(text)));
  return text;
}

void InputFile::refuse(std::string_view reason) const {
  fail<FileError>("cannot read '{}': {}", path_, reason);
}

void OutputFile::check(const std::string& path) {
  if (has_null(path)) fail<FileError>("cannot write a file whose name holds a null character");
  struct stat status{};
  if (stat(path.c_str(), &status) == 0) {
    if (standard_descriptor(status) >= 0) return;
    if (S_ISDIR(status.st_mode)) refuse_to_write(path, "it is a directory");
    if (access(path.c_str(), W_OK) != 0) refuse_to_write(path, last_error());
    if (!S_ISREG(status.st_mode)) return;
  } else if (errno != ENOENT || path.empty()) {
    refuse_to_write(path, last_error());
  }
  const std::filesystem::path folder = follow_links(path).parent_path() / ".";
  if (access(folder.c_str(), W_OK | X_OK) != 0) refuse_to_write(path, last_error());
}

OutputFile::OutputFile(std::string path) : path_(std::move(path)) {
  check(path_);
  struct stat old{};
  const bool exists = stat(path_.c_str(), &old) == 0;
  if (const int standard = exists ? standard_descriptor(old) : -1; standard >= 0) {
    stream_.reset(fdopen(fcntl(standard, F_DUPFD_CLOEXEC, 0), "wb"));
  } else if (exists && !S_ISREG(old.st_mode)) {
    stream_.reset(std::fopen(path_.c_str(), "wbe"));
  } else {
    destination_ = std::filesystem::absolute(follow_links(path_));
    replaces_ = exists;
    const std::filesystem::path folder = std::filesystem::path(destination_).parent_path() / ".";
    constexpr mode_t usual_mode = 0666;
    int descriptor = access(descriptors, X_OK) == 0
                         ? open(folder.c_str(), O_TMPFILE | O_RDWR | O_CLOEXEC, usual_mode)
                         : -1;
    if (descriptor < 0) {
      name_temporary([&](const char* name) {
        return (descriptor = open(name, O_CREAT | O_EXCL | O_RDWR | O_CLOEXEC, usual_mode)) >= 0;
      });
    }
    if (exists) fchmod(descriptor, old.st_mode & ACCESSPERMS);
    stream_.reset(fdopen(descriptor, "wb"));
  }
  if (!stream_) refuse(last_error());
}

void OutputFile::name_temporary(const std::function<bool(const char*)>& create) {
  static std::atomic<std::uint64_t> serial;
  for (;;) {
    std::string name = std::filesystem::path(destination_)
                           .replace_filename(fmt::format(".ingot-{}-{}", getpid(), serial++));
    if (create(name.c_str())) return temporary_.swap(name);
    if (errno != EEXIST) refuse(last_error());
  }
}

OutputFile::~OutputFile() {
  if (!temporary_.empty()) unlink(temporary_.c_str());
}

void OutputFile::write(std::span<const std::byte> bytes) {
  if (bytes.empty()) return;
  if (std::fwrite(bytes.data(), 1, bytes.size(), stream_.get()) != bytes.size()) {
    refuse(last_error());
  }
}

void OutputFile::close() {
  if (std::exchange(is_closed_, true)) return;
  if (std::fflush(stream()) != 0) refuse(last_error());
  if (destination_.empty()) {
    if (std::fclose(stream_.release()) != 0) refuse(last_error());
    return;
  }
  // Otherwise the rename may reach the disk first, and a crash leave neither file whole.
  if (fsync(fileno(stream())) != 0 && errno != EINVAL) refuse(last_error());
}

void OutputFile::commit() {
  close();
  if (destination_.empty()) return;
  // A link cannot replace a file, so for a moment it has a name of its own.
  const runtime::SignalsBlocked blocked;
  if (temporary_.empty()) {
    const std::string own = fmt::format("{}/{}", descriptors, fileno(stream()));
    name_temporary([&](const char* name) {
      return linkat(AT_FDCWD, own.c_str(), AT_FDCWD, name, AT_SYMLINK_FOLLOW) == 0;
    });
  }
  if (std::rename(temporary_.c_str(), destination_.c_str()) != 0) refuse(last_error());
  temporary_.clear();
}

void OutputFile::refuse(std::string_view reason) const { refuse_to_write(path_, reason); }

HostCopy::HostCopy(const Array& x) : size_(x.bytes()), data_(new (std::nothrow) std::byte[size_]) {
  if (!data_) fail<MemoryError>("cannot allocate {} bytes of host memory", size_);
  (dsl::History::follows(x) ? dsl::detached(x) : x).to_host(data_.get(), size_);
}

Pieces::Pieces(std::string header, const Array& x) : header_(std::move(header)), x_(x) { eval(x); }

std::span<const std::byte> Pieces::next() {
  if (!std::exchange(has_begun_, true) && !header_.empty())
    return std::as_bytes(std::span(header_));
  piece_.reset();
  if (done_ >= x_.size()) return {};
  constexpr std::int64_t most = 1 << 22;
  const std::int64_t first = std::exchange(done_, done_ + most);
  return piece_.emplace(x_.size() <= most ? x_ : reshape(x_, -1)(Slice{first, done_})).bytes();
}

void Pieces::write_to(OutputFile& file) {
  for (auto piece = next(); !piece.empty(); piece = next()) file.write(piece);
}

}  // namespace ingot::io
