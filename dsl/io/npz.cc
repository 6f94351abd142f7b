#include "dsl/io/npz.h"

#include <algorithm>
#include <array>
#include <deque>
#include <set>

#include "dsl/io/npy.h"
#include "dsl/io/zip.h"
#include "jit/support/fail.h"
#include "jit/support/interruption.h"
#include "runtime/observe/events.h"

namespace ingot {
namespace io {
namespace {

constexpr std::string_view suffix = ".npy";

/// A member that is sound, but is not an array of numbers.
class OtherKind : public FileError {
 public:
  explicit OtherKind(const FileError& error) : FileError(error) {}
};

class Member final : public Input {
 public:
  /// It takes its bytes from those of the file that no member has claimed, so that many cannot
  /// expand from the same few.
  Member(const InputFile& file, zip_t* archive, std::uint64_t number, std::uint64_t& unclaimed)
      : file_(file) {
    zip_stat_t status = {};
    if (zip_stat_index(archive, number, 0, &status) != 0) file.refuse("the zip archive is damaged");
    name_ = status.name;
    if (status.encryption_method != ZIP_EM_NONE) refuse("it is encrypted");
    if (status.comp_method != ZIP_CM_STORE && status.comp_method != ZIP_CM_DEFLATE)
      refuse("it is neither stored nor deflated");
    // Deflate cannot shrink anything further than this.
    const std::uint64_t ratio = status.comp_method == ZIP_CM_STORE ? 1 : 1032;
    if (status.comp_size > unclaimed || status.size > status.comp_size * ratio)
      refuse("it claims more bytes than the archive can hold");
    unclaimed -= status.comp_size;
    left_ = status.size;
    stream_.reset(zip_fopen_index(archive, number, 0));
    if (!stream_) refuse("it is truncated or damaged");
  }

  [[nodiscard]] std::string array_name() const {
    return name_.substr(0, name_.size() - (name_.ends_with(suffix) ? suffix.size() : 0));
  }
  [[nodiscard]] std::uint64_t remaining() const override { return left_; }

  void read(std::span<std::byte> out) const override {
    while (!out.empty()) {
      const zip_int64_t count =
          zip_fread(stream_.get(), out.data(), std::min<std::size_t>(out.size(), 1 << 30));
      if (count <= 0) refuse("it is truncated or damaged");
      out = out.subspan(count);
      left_ -= std::min<std::uint64_t>(count, left_);
    }
  }

  /// The checksum covers every byte, and is compared at a read past the last.
  void finish() const {
    std::array<std::byte, 4096> rest;
    while (left_ > 0) read(std::span(rest).first(std::min(left_, rest.size())));
    if (zip_fread(stream_.get(), rest.data(), 1) != 0) refuse("its checksum is wrong");
  }

  [[noreturn]] void refuse(std::string_view reason) const override {
    file_.refuse(in_member(reason));
  }

  [[noreturn]] void refuse_kind(std::string_view reason) const override {
    // A damaged header can look like another kind.
    finish();
    try {
      file_.refuse(in_member(reason));
    } catch (const FileError& error) {
      throw OtherKind(error);
    }
  }

 private:
  [[nodiscard]] std::string in_member(std::string_view reason) const {
    std::string shown = name_.substr(0, 200);
    std::ranges::replace_if(shown, [](unsigned char c) { return c < ' ' || c == 0x7f; }, '?');
    return fmt::format("in '{}': {}", shown, reason);
  }

  const InputFile& file_;
  std::string name_;
  std::unique_ptr<zip_file_t, decltype(&zip_fclose)> stream_{nullptr, zip_fclose};
  mutable std::uint64_t left_ = 0;
};

class NewMember final : public ZipSource {
 public:
  explicit NewMember(const Array& x) : bytes_(npy_header(x.dtype(), x.shape()), x) {}

 private:
  [[nodiscard]] zip_int64_t commands() const override { return ZIP_SOURCE_SUPPORTS_READABLE; }
  [[nodiscard]] std::uint64_t size() const override { return bytes_.size(); }

  zip_int64_t carry_out(zip_source_cmd_t command, void* data, zip_uint64_t length) override {
    if (command != ZIP_SOURCE_READ) return 0;
    if (piece_.empty()) piece_ = bytes_.next();
    jit::allow_interruption();
    const std::span taken = piece_.first(std::min(length, piece_.size()));
    std::ranges::copy(taken, static_cast<std::byte*>(data));
    piece_ = piece_.subspan(taken.size());
    return std::ssize(taken);
  }

  Pieces bytes_;
  std::span<const std::byte> piece_;
};

}  // namespace

void for_each_npz_member(const std::string& path,
                         const std::function<bool(const std::string&, const Input&)>& visit) {
  const InputFile file(path);
  ZipInput source(file);
  const Archive archive = source.open(ZIP_RDONLY);
  if (!archive) {
    file.refuse(file.starts_with("PK") ? "the zip archive is truncated or damaged"
                                       : "it is not a .npz archive");
  }
  std::uint64_t unclaimed = file.size();
  for (zip_int64_t k = 0; k < zip_get_num_entries(archive.get(), 0); ++k) {
    const Member member(file, archive.get(), k, unclaimed);
    if (visit(member.array_name(), member)) member.finish();
  }
}

std::vector<std::pair<std::string, std::optional<Array>>> read_npz(const std::string& path,
                                                                   std::optional<Device> device) {
  std::vector<std::pair<std::string, std::optional<Array>>> members;
  std::set<std::string> names;
  for_each_npz_member(path, [&](const std::string& name, const Input& member) {
    if (!names.insert(name).second) member.refuse("the name occurs twice");
    try {
      members.emplace_back(name, read_npy(member, device));
    } catch (const OtherKind& error) {
      runtime::log(LogLevel::warning, fmt::format("a member is left out: {}", error.what()));
      members.emplace_back(name, std::nullopt);
    }
    return members.back().second.has_value();
  });
  return members;
}

void write_npz(const std::string& path, const std::vector<std::pair<std::string, Array>>& arrays,
               const NpzOptions& options) {
  std::vector<Array> values;
  for (const auto& [name, x] : arrays) {
    if (name.empty() || name.size() > 4096 || name.find('\0') != std::string::npos)
      fail<ArgumentError>("save_npz: a name has 1 to 4096 bytes, and no null character");
    check_npy(values.emplace_back(x));
  }
  OutputFile file(path);
  if (ftello(file.stream()) != 0) file.refuse("a .npz archive needs a regular file of its own");
  eval(values);

  ZipOutput output(file);
  std::deque<NewMember> members;
  Archive archive = output.open(ZIP_CREATE | ZIP_TRUNCATE);
  if (!archive) throw std::bad_alloc();
  const auto check = [&](zip_int64_t status) {
    if (status >= 0) return status;
    output.rethrow();
    for (const NewMember& member : members) member.rethrow();
    file.refuse(zip_strerror(archive.get()));
  };
  for (const auto& [name, x] : arrays) {
    constexpr int usual_level = 6;
    constexpr int first_day_of_1980 = 1 << 5 | 1;
    zip_source_t* const source = members.emplace_back(x).create();
    const zip_int64_t number =
        zip_file_add(archive.get(), (name + std::string(suffix)).c_str(), source, 0);
    if (number < 0) zip_source_free(source);
    check(zip_set_file_compression(archive.get(), check(number),
                                   options.compressed ? ZIP_CM_DEFLATE : ZIP_CM_STORE,
                                   options.compressed ? usual_level : 0));
    check(zip_file_set_dostime(archive.get(), number, 0, first_day_of_1980, 0));
  }
  check(zip_close(archive.get()));
  std::ignore = archive.release();
  // libzip writes nothing for an archive with no members.
  if (arrays.empty()) file.write(end_record);
  file.commit();
}

}  // namespace io

std::map<std::string, Array> load_npz(const std::string& path, std::optional<Device> device) {
  std::map<std::string, Array> arrays;
  for (const auto& [name, x] : io::read_npz(path, device)) {
    if (x) arrays.emplace(name, *x);
  }
  return arrays;
}

void save_npz(const std::string& path, const std::map<std::string, Array>& arrays,
              const NpzOptions& options) {
  io::write_npz(path, {arrays.begin(), arrays.end()}, options);
}

}  // namespace ingot
