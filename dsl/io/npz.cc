// NumPy's .npz format: a zip archive with a .npy file for each array.
#include <ingot/io.h>
#include <minizip/unzip.h>
#include <minizip/zip.h>

#include <algorithm>

#include "dsl/fill.h"
#include "dsl/io/npy.h"
#include "jit/fail.h"

namespace ingot {
namespace io {
namespace {

constexpr std::string_view suffix = ".npy";
/// minizip counts the bytes of one call in 32 bits.
constexpr std::size_t piece_bytes = 1 << 30;

/// Lets minizip use a stream that stays ours.
zlib_filefunc64_def functions_on(std::FILE* stream) {
  zlib_filefunc64_def functions = {};
  fill_fopen64_filefunc(&functions);
  functions.opaque = stream;
  functions.zopen64_file = [](voidpf opaque, const void* /*name*/, int /*mode*/) { return opaque; };
  functions.zclose_file = [](voidpf /*opaque*/, voidpf /*stream*/) { return 0; };
  return functions;
}

/// The archive's current member.
class Member final : public Input {
 public:
  /// It takes its bytes from those of the file that no member has claimed, so that many cannot
  /// expand from the same few.
  Member(const InputFile& file, unzFile archive, std::uint64_t& unclaimed)
      : file_(file), archive_(archive) {
    unz_file_info64 info = {};
    check(unzGetCurrentFileInfo64(archive, &info, nullptr, 0, nullptr, 0, nullptr, 0));
    name_.resize(info.size_filename);
    check(unzGetCurrentFileInfo64(archive, nullptr, name_.data(), name_.size(), nullptr, 0, nullptr,
                                  0));
    if (info.flag % 2 == 1) refuse("it is encrypted");
    if (info.compression_method != 0 && info.compression_method != Z_DEFLATED)
      refuse("it is neither stored nor deflated");
    // Deflate cannot shrink anything further than this.
    const std::uint64_t ratio = info.compression_method == 0 ? 1 : 1032;
    if (info.compressed_size > unclaimed || info.uncompressed_size > info.compressed_size * ratio)
      refuse("it claims more bytes than the archive can hold");
    unclaimed -= info.compressed_size;
    left_ = info.uncompressed_size;
    check(unzOpenCurrentFile(archive));
  }

  [[nodiscard]] std::string array_name() const {
    return name_.substr(0, name_.size() - (name_.ends_with(suffix) ? suffix.size() : 0));
  }
  [[nodiscard]] std::uint64_t remaining() const override { return left_; }

  void read(std::span<std::byte> out) const override {
    while (!out.empty()) {
      const int count = unzReadCurrentFile(archive_, out.data(), std::min(out.size(), piece_bytes));
      if (count <= 0) refuse("it is truncated or damaged");
      out = out.subspan(count);
      left_ -= count;
    }
  }

  /// The checksum covers every byte.
  void finish() const {
    std::array<std::byte, 4096> rest;
    while (left_ > 0) read(std::span(rest).first(std::min(left_, rest.size())));
    if (unzCloseCurrentFile(archive_) != UNZ_OK) refuse("its checksum is wrong");
  }

  [[noreturn]] void refuse(std::string_view reason) const override {
    std::string shown = name_.substr(0, 200);
    std::ranges::replace_if(shown, [](unsigned char c) { return c < ' ' || c == 0x7f; }, '?');
    file_.refuse(fmt::format("in '{}': {}", shown, reason));
  }

 private:
  void check(int status) const {
    if (status != UNZ_OK) file_.refuse("the zip archive is damaged");
  }

  const InputFile& file_;
  unzFile archive_;
  std::string name_;
  mutable std::uint64_t left_ = 0;
};

}  // namespace

void for_each_npz_member(const std::string& path,
                         const std::function<bool(const std::string&, const Input&)>& visit) {
  const InputFile file(path);
  zlib_filefunc64_def functions = functions_on(file.stream());
  const std::unique_ptr<void, int (*)(unzFile)> archive(unzOpen2_64("", &functions), unzClose);
  unz_global_info64 whole = {};
  if (!archive || unzGetGlobalInfo64(archive.get(), &whole) != UNZ_OK) {
    // minizip refuses an archive with no members, which is its last record alone.
    if (file.starts_with("PK\x05\x06")) return;
    file.refuse(file.starts_with("PK") ? "the zip archive is truncated or damaged"
                                       : "it is not a .npz archive");
  }
  std::uint64_t unclaimed = file.size();
  for (std::uint64_t k = 0; k < whole.number_entry; ++k) {
    if ((k == 0 ? unzGoToFirstFile : unzGoToNextFile)(archive.get()) != UNZ_OK)
      file.refuse("the zip archive is damaged");
    const Member member(file, archive.get(), unclaimed);
    visit(member.array_name(), member) ? member.finish() : void(unzCloseCurrentFile(archive.get()));
  }
}

}  // namespace io

std::map<std::string, Array> load_npz(const std::string& path, std::optional<Device> device) {
  std::map<std::string, Array> arrays;
  io::for_each_npz_member(path, [&](const std::string& name, const io::Input& member) {
    if (!arrays.emplace(name, io::read_npy(member, device)).second)
      member.refuse("the name occurs twice");
    return true;
  });
  return arrays;
}

void save_npz(const std::string& path, const std::map<std::string, Array>& arrays,
              const NpzOptions& options) {
  std::vector<Array> values;
  for (const auto& [name, x] : arrays) {
    if (name.empty() || name.size() > 4096 || name.find('\0') != std::string::npos)
      fail<ArgumentError>("save_npz: a name has 1 to 4096 bytes, and no null character");
    io::check_npy(values.emplace_back(x));
  }
  io::OutputFile file(path);
  if (ftello(file.stream()) != 0) file.refuse("a .npz archive needs a regular file of its own");
  eval(values);

  zlib_filefunc64_def functions = io::functions_on(file.stream());
  const auto close = [](zipFile archive) { return zipClose(archive, nullptr); };
  std::unique_ptr<void, decltype(close)> archive(
      zipOpen2_64("", APPEND_STATUS_CREATE, nullptr, &functions), close);
  const auto check = [&](int status) {
    if (status != ZIP_OK) file.refuse(std::generic_category().message(errno));
  };
  check(archive ? ZIP_OK : ZIP_ERRNO);
  for (const auto& [name, x] : arrays) {
    constexpr unsigned utf8_names = 1 << 11;
    zip_fileinfo undated = {};
    undated.tmz_date.tm_mday = 1;
    undated.tmz_date.tm_year = 1980;
    check(zipOpenNewFileInZip4_64(
        archive.get(), (name + std::string(io::suffix)).c_str(), &undated, nullptr, 0, nullptr, 0,
        nullptr, options.compressed ? Z_DEFLATED : 0,
        options.compressed ? Z_DEFAULT_COMPRESSION : 0, 0, -MAX_WBITS, DEF_MEM_LEVEL,
        Z_DEFAULT_STRATEGY, nullptr, 0, 0, utf8_names, x.bytes() >= 1U << 31));
    io::write_npy(x, [&](std::span<const std::byte> bytes) {
      for (std::size_t done = 0; done < bytes.size(); done += io::piece_bytes)
        check(zipWriteInFileInZip(archive.get(), &bytes[done],
                                  std::min(bytes.size() - done, io::piece_bytes)));
    });
    check(zipCloseFileInZip(archive.get()));
  }
  check(close(archive.release()));
  file.commit();
}

}  // namespace ingot
