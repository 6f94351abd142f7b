#include "dsl/io/npy.h"

#include <ingot/io.h>
#include <ingot/views.h>

#include <algorithm>
#include <charconv>
#include <numeric>
#include <optional>

#include "dsl/core/fill.h"
#include "jit/support/fail.h"
#include "jit/support/shape.h"
#include "jit/support/types.h"

namespace ingot::io {
namespace {

constexpr std::string_view magic = "\x93NUMPY";
constexpr std::string_view zip_magic = "PK";
constexpr std::string_view pickle_magic = "\x80";
constexpr std::uint32_t longest_header = 1 << 20;

/// NumPy's code for a type without the byte order, such as "f4".
std::string type_code(DType dtype) {
  const char kind = dtype == bool_            ? 'b'
                    : jit::is_signed(dtype)   ? 'i'
                    : jit::is_unsigned(dtype) ? 'u'
                    : jit::is_float(dtype)    ? 'f'
                                              : 'c';
  return kind + std::to_string(itemsize(dtype));
}

/// Reads `{'descr': '<f4', 'fortran_order': False, 'shape': (2, 3), }`.
class HeaderParser {
 public:
  HeaderParser(const Input& file, std::string_view text) : file_(file), rest_(text) {}

  NpyHeader parse() {
    std::optional<std::string_view> descr;
    std::optional<bool> fortran_order;
    std::optional<Shape> shape;
    expect("{");
    list_until("}", [&] {
      const std::string_view key = string();
      expect(":");
      if (key == "descr") {
        if (accept("["))
          file_.refuse_kind("it holds records; save each field as an array of its own");
        descr = string();
      } else if (key == "fortran_order") {
        fortran_order = boolean();
      } else if (key == "shape") {
        shape = extents();
      } else {
        malformed("only the keys 'descr', 'fortran_order' and 'shape'");
      }
    });
    if (!descr || !fortran_order || !shape) {
      malformed("the keys 'descr', 'fortran_order' and 'shape'");
    }
    return {*shape, dtype(*descr), descr->starts_with('>'), *fortran_order};
  }

 private:
  [[noreturn]] void malformed(std::string_view expected) const {
    file_.refuse(fmt::format("the .npy header is malformed: expected {}", expected));
  }

  void skip(std::string_view characters) {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(characters), rest_.size()));
  }

  bool accept(std::string_view token) {
    skip(" \t\r\n");
    if (!rest_.starts_with(token)) return false;
    rest_.remove_prefix(token.size());
    skip(" \t\r\n");
    return true;
  }

  void expect(std::string_view token) {
    if (!accept(token)) malformed(fmt::format("'{}'", token));
  }

  template <class Item>
  void list_until(std::string_view close, Item item) {
    while (!accept(close)) {
      item();
      if (accept(",")) continue;
      expect(close);
      break;
    }
  }

  std::string_view string() {
    const bool quoted = rest_.starts_with('\'') || rest_.starts_with('"');
    const std::size_t end = quoted ? rest_.find(rest_.front(), 1) : std::string_view::npos;
    if (end == std::string_view::npos) malformed("a string");
    const std::string_view text = rest_.substr(1, end - 1);
    if (!std::ranges::all_of(text, [](char c) { return c >= ' ' && c <= '~'; })) malformed("ASCII");
    rest_.remove_prefix(end + 1);
    return text;
  }

  bool boolean() {
    if (accept("True")) return true;
    if (!accept("False")) malformed("True or False");
    return false;
  }

  Shape extents() {
    Shape shape;
    expect("(");
    list_until(")", [&] {
      std::int64_t extent = 0;
      const auto [end, error] = std::from_chars(rest_.data(), rest_.data() + rest_.size(), extent);
      if (error != std::errc() || extent < 0) malformed("an extent from 0 to 2**63 - 1");
      rest_.remove_prefix(end - rest_.data());
      accept("L");  // Python 2's long integers.
      if (shape.size() == max_rank) file_.refuse(fmt::format("it has over {} axes", max_rank));
      shape.push_back(extent);
    });
    return shape;
  }

  DType dtype(std::string_view descr) const {
    const std::string_view code = descr.substr(descr.find_first_of("<>|=") == 0 ? 1 : 0);
    if (code.starts_with('O')) {
      file_.refuse_kind("it holds pickled Python objects; save a numeric array instead");
    }
    for (const DType type : jit::all_types) {
      if (type != bfloat16 && code == type_code(type)) return type;
    }
    file_.refuse_kind(fmt::format("Ingot has no type for NumPy's '{}'; {}", descr,
                                  code == "V2"
                                      ? "if it is bfloat16, save it as float32 or view it as "
                                        "uint16 and use bitcast(x, bfloat16)"
                                      : "convert it with astype before saving"));
  }

  const Input& file_;
  std::string_view rest_;
};

void check_magic(const Input& file) {
  const std::string start = file.read_text(std::min(magic.size(), file.remaining()));
  if (start == magic) return;
  if (start.starts_with(zip_magic))
    file.refuse(
        "it is a zip archive such as .npz; use load_npz, or on the command line FILE.npz:NAME");
  if (start.starts_with(pickle_magic)) {
    file.refuse("it is a Python pickle; write the array with numpy.save instead");
  }
  file.refuse_kind("it is not a .npy file");
}

void check_length(const Input& file, const NpyHeader& header) {
  const std::string array =
      fmt::format("{} of shape {}", to_string(header.dtype), to_string(header.shape));
  std::int64_t count = 1;
  for (const std::int64_t extent : header.shape) {
    if (__builtin_mul_overflow(count, std::max<std::int64_t>(extent, 1), &count) ||
        count > jit::most_elements) {
      file.refuse(fmt::format("its header claims {}, which is too large to exist", array));
    }
  }
  const std::int64_t bytes = count * jit::bytes_of(header.dtype);
  if (std::ranges::count(header.shape, 0) > 0 || std::cmp_less_equal(bytes, file.remaining())) {
    return;
  }
  file.refuse(fmt::format("the file is truncated: {} takes {} bytes, but {} follow the header",
                          array, bytes, file.remaining()));
}

/// Makes stored bytes into the values that kernels expect.
void normalise(std::span<std::byte> data, const NpyHeader& header) {
  if (header.dtype == bool_) {
    for (std::byte& value : data) value = std::byte{value != std::byte{0}};
  } else if (header.big_endian) {
    const std::size_t width = itemsize(jit::part_type(header.dtype));
    for (std::size_t at = 0; at < data.size(); at += width) {
      std::ranges::reverse(data.subspan(at, width));
    }
  }
}

}  // namespace

bool is_numpy_file(const InputFile& file) {
  return file.starts_with(magic) || file.starts_with(zip_magic) || file.starts_with(pickle_magic);
}

NpyHeader read_npy_header(const Input& file) {
  check_magic(file);
  const int major = static_cast<unsigned char>(file.read_text(2)[0]);
  if (major < 1 || major > 3) file.refuse(fmt::format(".npy version {} is unknown", major));
  std::uint32_t length = 0;
  file.read(std::as_writable_bytes(std::span(&length, 1)).first(major == 1 ? 2 : 4));
  if (length > longest_header)
    file.refuse(fmt::format("its header claims to be {} bytes long; the limit is 1 MiB", length));
  const NpyHeader header = HeaderParser(file, file.read_text(length)).parse();
  check_length(file, header);
  return header;
}

Array read_npy(const Input& file, std::optional<Device> device) {
  const NpyHeader header = read_npy_header(file);
  const bool reversed = header.fortran_order && header.shape.size() > 1;
  Shape shape = header.shape;
  if (reversed) std::ranges::reverse(shape);
  Array stored = dsl::filled(shape, header.dtype, device ? *device : default_device(),
                             [&](std::span<std::byte> data) {
                               file.read(data);
                               normalise(data, header);
                             });
  if (!reversed) return stored;
  Shape axes = shape;
  std::iota(axes.begin(), axes.end(), 0);
  std::ranges::reverse(axes);
  return permute_dims(stored, axes);
}

std::string npy_header(DType dtype, const Shape& shape) {
  if (dtype == bfloat16)
    fail<TypeError>(
        "save: .npy has no bfloat16; save astype(x, float32), or bitcast(x, uint16) for the bits");
  std::string header =
      fmt::format("{{'descr': '{}{}', 'fortran_order': False, 'shape': {}, }}",
                  itemsize(dtype) == 1 ? '|' : '<', type_code(dtype), to_string(shape));
  // Spaces and a newline bring the data to a multiple of 64 bytes.
  const std::size_t before_header = magic.size() + 4;
  header.append(63 - (before_header + header.size()) % 64, ' ').push_back('\n');
  const std::string version_and_length = {1, 0, static_cast<char>(header.size()),
                                          static_cast<char>(header.size() >> 8)};
  return std::string(magic) + version_and_length + header;
}

void write_npy(OutputFile& file, const Array& x) {
  Pieces(npy_header(x.dtype(), x.shape()), x).write_to(file);
}

}  // namespace ingot::io

namespace ingot {

Array load(const std::string& path, std::optional<Device> device) {
  return io::read_npy(io::InputFile(path), device);
}

void save(const std::string& path, const Array& x) {
  io::OutputFile file(path);
  io::write_npy(file, x);
  file.commit();
}

}  // namespace ingot
