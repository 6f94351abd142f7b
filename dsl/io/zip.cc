#include "dsl/io/zip.h"

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <new>
#include <system_error>

namespace ingot::io {
namespace {

template <class T>
T number_at(std::string_view bytes, std::size_t offset) {
  T number = 0;
  std::memcpy(&number, bytes.data() + offset, sizeof number);
  return number;
}

std::string read_at(const InputFile& file, std::uint64_t offset, std::uint64_t count) {
  fseeko(file.stream(), static_cast<off_t>(offset), SEEK_SET);
  return file.read_text(count);
}

/// Ingot 0.1 gave the count of 65,535 members or more as just that, with no ZIP64 record. libzip
/// takes such a count modulo 65,536, so this is the last record with that count; or else nothing.
std::string mended_ending(const InputFile& file) {
  constexpr std::size_t counts = 8;
  constexpr std::size_t directory_size = 12;
  constexpr std::size_t directory_start = 16;
  constexpr std::size_t entry_bytes = 46;
  constexpr std::size_t entry_lengths = 28;
  if (file.size() < end_record.size()) return {};
  const std::uint64_t last = file.size() - end_record.size();
  std::string ending = read_at(file, last, end_record.size());
  const std::uint64_t start = number_at<std::uint32_t>(ending, directory_start);
  if (!ending.starts_with(end_record.substr(0, 4)) ||
      number_at<std::uint32_t>(ending, counts) != UINT32_MAX ||
      start + number_at<std::uint32_t>(ending, directory_size) != last)
    return {};
  const std::string directory = read_at(file, start, last - start);
  std::uint16_t count = 0;
  for (std::size_t at = 0; at + entry_bytes <= directory.size(); ++count) {
    const auto length = [&](std::size_t k) {
      return number_at<std::uint16_t>(directory, at + entry_lengths + 2 * k);
    };
    at += entry_bytes + length(0) + length(1) + length(2);
  }
  for (const std::size_t at : {counts, counts + 2}) std::memcpy(&ending[at], &count, sizeof count);
  return ending;
}

}  // namespace

zip_source_t* ZipSource::create() {
  const auto callback = [](void* self, void* data, zip_uint64_t length, zip_source_cmd_t command) {
    return static_cast<ZipSource*>(self)->respond(command, data, length);
  };
  zip_source_t* const source = zip_source_function_create(callback, this, &error_);
  if (source == nullptr) throw std::bad_alloc();
  return source;
}

Archive ZipSource::open(int flags) {
  zip_source_t* const source = create();
  Archive archive(zip_open_from_source(source, flags, nullptr), zip_discard);
  if (!archive) zip_source_free(source);
  rethrow();
  return archive;
}

zip_int64_t ZipSource::respond(zip_source_cmd_t command, void* data, zip_uint64_t length) {
  switch (command) {
    case ZIP_SOURCE_SUPPORTS: return commands();
    case ZIP_SOURCE_ERROR: return zip_error_to_data(&error_, data, length);
    case ZIP_SOURCE_STAT: {
      auto& status = *static_cast<zip_stat_t*>(data);
      status.size = size();
      status.valid |= ZIP_STAT_SIZE;
      return sizeof status;
    }
    default: break;
  }
  try {
    return carry_out(command, data, length);
  } catch (...) {
    failure_ = std::current_exception();
    zip_error_set(&error_, ZIP_ER_INTERNAL, 0);
    return -1;
  }
}

ZipInput::ZipInput(const InputFile& file) : file_(file), ending_(mended_ending(file)) {}

zip_int64_t ZipInput::carry_out(zip_source_cmd_t command, void* data, zip_uint64_t length) {
  if (command == ZIP_SOURCE_TELL) return static_cast<zip_int64_t>(position_);
  if (command == ZIP_SOURCE_SEEK) {
    const zip_int64_t next =
        zip_source_seek_compute_offset(position_, size(), data, length, &error_);
    if (next < 0) return -1;
    position_ = next;
  }
  if (command == ZIP_SOURCE_OPEN) position_ = 0;
  if (command != ZIP_SOURCE_READ) return 0;

  const std::span out(static_cast<std::byte*>(data), std::min(length, size() - position_));
  if (std::cmp_not_equal(ftello(file_.stream()), position_))
    fseeko(file_.stream(), static_cast<off_t>(position_), SEEK_SET);
  file_.read(out);
  const std::uint64_t first = std::exchange(position_, position_ + out.size());
  const std::uint64_t mended = size() - ending_.size();
  for (std::uint64_t at = std::max(first, mended); at < position_; ++at)
    out[at - first] = static_cast<std::byte>(ending_[at - mended]);
  return std::ssize(out);
}

zip_int64_t ZipOutput::carry_out(zip_source_cmd_t command, void* data, zip_uint64_t length) {
  switch (command) {
    case ZIP_SOURCE_WRITE:
      file_.write(std::span(static_cast<const std::byte*>(data), length));
      return static_cast<zip_int64_t>(length);
    case ZIP_SOURCE_TELL_WRITE: return ftello(file_.stream());
    case ZIP_SOURCE_SEEK_WRITE: {
      const auto& seek = *static_cast<const zip_source_args_seek_t*>(data);
      if (fseeko(file_.stream(), seek.offset, seek.whence) == 0) return 0;
      file_.refuse(std::generic_category().message(errno));
    }
    default: return 0;
  }
}

}  // namespace ingot::io
