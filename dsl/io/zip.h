// Gives libzip our own files and bytes to work on.
#pragma once

#include <zip.h>

#include <exception>
#include <memory>

#include "dsl/io/file.h"

namespace ingot::io {

using Archive = std::unique_ptr<zip_t, decltype(&zip_discard)>;

/// It must outlive the archive that uses it.
class ZipSource {
 public:
  ZipSource() { zip_error_init(&error_); }
  ZipSource(const ZipSource&) = delete;
  ZipSource& operator=(const ZipSource&) = delete;
  virtual ~ZipSource() { zip_error_fini(&error_); }

  /// A reference for libzip to take over.
  zip_source_t* create();
  /// Null if the bytes are no archive.
  Archive open(int flags);
  /// Throws what a command threw, if any did.
  void rethrow() const {
    if (failure_) std::rethrow_exception(failure_);
  }

 protected:
  [[nodiscard]] virtual zip_int64_t commands() const = 0;
  [[nodiscard]] virtual std::uint64_t size() const = 0;
  /// Those of its commands that move bytes or positions.
  virtual zip_int64_t carry_out(zip_source_cmd_t command, void* data, zip_uint64_t length) = 0;

  zip_error_t error_ = {};

 private:
  zip_int64_t respond(zip_source_cmd_t command, void* data, zip_uint64_t length);

  std::exception_ptr failure_;
};

class ZipInput final : public ZipSource {
 public:
  explicit ZipInput(const InputFile& file);

 private:
  [[nodiscard]] zip_int64_t commands() const override { return ZIP_SOURCE_SUPPORTS_SEEKABLE; }
  [[nodiscard]] std::uint64_t size() const override { return file_.size(); }
  zip_int64_t carry_out(zip_source_cmd_t command, void* data, zip_uint64_t length) override;

  const InputFile& file_;
  std::uint64_t position_ = 0;
  /// What to read in place of the file's last bytes.
  std::string ending_;
};

class ZipOutput final : public ZipSource {
 public:
  explicit ZipOutput(OutputFile& file) : file_(file) {}

 private:
  [[nodiscard]] zip_int64_t commands() const override { return ZIP_SOURCE_SUPPORTS_WRITABLE; }
  [[nodiscard]] std::uint64_t size() const override { return 0; }
  zip_int64_t carry_out(zip_source_cmd_t command, void* data, zip_uint64_t length) override;

  OutputFile& file_;
};

/// The last record of an archive, and all of one that has no members.
inline constexpr std::string_view end_record{"PK\5\6\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0", 22};

}  // namespace ingot::io
