// Files whose failures are errors that name the path, and whose writes are all or nothing.
#pragma once

#include <ingot/array.h>

#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace ingot::io {

struct CloseStream {
  void operator()(std::FILE* stream) const { std::fclose(stream); }
};
using Stream = std::unique_ptr<std::FILE, CloseStream>;

/// Bytes whose number is known, so that what a header claims can be checked against it.
class Input {
 public:
  virtual ~Input() = default;

  /// The bytes not yet read.
  [[nodiscard]] virtual std::uint64_t remaining() const = 0;
  /// Fills all of `out`, or throws.
  virtual void read(std::span<std::byte> out) const = 0;
  [[nodiscard]] std::string read_text(std::uint64_t count) const;

  [[noreturn]] virtual void refuse(std::string_view reason) const = 0;
  /// For sound bytes that are not an array of numbers.
  [[noreturn]] virtual void refuse_kind(std::string_view reason) const { refuse(reason); }
};

/// A regular file.
class InputFile final : public Input {
 public:
  explicit InputFile(std::string path, bool writable = false);

  [[nodiscard]] std::FILE* stream() const { return stream_.get(); }
  [[nodiscard]] std::uint64_t size() const { return size_; }
  [[nodiscard]] bool starts_with(std::string_view magic) const;

  [[nodiscard]] std::uint64_t remaining() const override;
  void read(std::span<std::byte> out) const override;
  [[noreturn]] void refuse(std::string_view reason) const override;

 private:
  std::string path_;
  Stream stream_;
  std::uint64_t size_ = 0;
};

/// Writes to a file with no name, which `commit` puts in the place of `path`; so not even a signal
/// leaves anything behind. Where the file system has no such files, it is a hidden one beside
/// `path` that destruction removes. A symbolic link is followed. A pipe or a terminal cannot be
/// replaced, and is written directly.
class OutputFile {
 public:
  /// Throws if it is plain already that `path` cannot be written. Creates nothing.
  static void check(const std::string& path);

  explicit OutputFile(std::string path);
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile();

  [[nodiscard]] std::FILE* stream() const { return stream_.get(); }
  void write(std::span<const std::byte> bytes);
  void write(std::string_view text) { write(std::as_bytes(std::span(text))); }
  /// Ends the writing and reports a full disk, so that several files can then commit together.
  void close();
  void commit();
  /// Whether `commit` will replace a file.
  [[nodiscard]] bool replaces() const { return replaces_; }

  [[noreturn]] void refuse(std::string_view reason) const;

 private:
  /// Tries hidden names beside the destination until `create` does not find one taken.
  void name_temporary(const std::function<bool(const char* name)>& create);

  std::string path_;
  std::string destination_;
  std::string temporary_;
  bool replaces_ = false;
  bool is_closed_ = false;
  Stream stream_;
};

/// An array's elements in host memory, in row-major order.
class HostCopy {
 public:
  explicit HostCopy(const Array& x);
  [[nodiscard]] std::span<const std::byte> bytes() const { return {data_.get(), size_}; }

 private:
  std::size_t size_;
  std::unique_ptr<std::byte[]> data_;
};

/// A header and then an array's elements, in pieces, so that one as large as memory needs no second
/// copy.
class Pieces {
 public:
  Pieces(std::string header, const Array& x);

  [[nodiscard]] std::uint64_t size() const { return header_.size() + x_.bytes(); }
  /// It lasts until the next call, and is empty at the end.
  std::span<const std::byte> next();
  void write_to(OutputFile& file);

 private:
  std::string header_;
  Array x_;
  bool has_begun_ = false;
  std::int64_t done_ = 0;
  std::optional<HostCopy> piece_;
};

}  // namespace ingot::io
