#include "tools/cli/inputs.h"

#include <ingot/io.h>
#include <ingot/manipulation.h>

#include <algorithm>
#include <cerrno>
#include <charconv>
#include <cstring>
#include <filesystem>
#include <system_error>

#include <fmt/ranges.h>
#include "dsl/core/fill.h"
#include "dsl/io/image.h"
#include "dsl/io/npy.h"
#include "dsl/io/npz.h"
#include "dsl/io/safetensors.h"
#include "dsl/io/table.h"
#include "dsl/text/slips.h"
#include "jit/support/fail.h"
#include "jit/support/types.h"

namespace ingot::cli {
namespace {

/// The number that all of `text` spells, if it spells one.
template <class T>
std::optional<T> parse(std::string_view text) {
  T value{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error == std::errc::invalid_argument || end != text.data() + text.size()) return {};
  if (error != std::errc()) fail<ArgumentError>("the number {} does not fit in 64 bits", text);
  return value;
}

std::optional<Scalar> parse_number(std::string_view text) {
  if (text == "True" || text == "False") return text == "True";
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  if (const auto natural = parse<std::uint64_t>(text)) return *natural;
  if (const auto negative = parse<std::int64_t>(text)) return *negative;
  if (const auto real = parse<double>(text)) return *real;
  if (!text.ends_with('j')) return {};
  text.remove_suffix(1);
  if (const auto imaginary = parse<double>(text)) return std::complex(0.0, *imaginary);
  for (std::size_t sign = 1; sign < text.size(); ++sign) {
    if (text[sign] != '+' && text[sign] != '-') continue;
    const auto real = parse<double>(text.substr(0, sign));
    const auto imaginary = parse<double>(text.substr(text[sign] == '+' ? sign + 1 : sign));
    if (real && imaginary) return std::complex(*real, *imaginary);
  }
  return {};
}

/// All that compiling needs to know of an array.
struct Description {
  Shape shape;
  DType dtype;
  bool column_major = false;

  Strides strides() const {
    Strides strides = shape;
    std::uint64_t stride = 1;
    for (int k = 0; k < shape.size(); ++k) {
      const int axis = column_major ? k : shape.size() - 1 - k;
      strides[axis] = static_cast<std::int64_t>(stride);
      stride *= shape[axis];
    }
    return strides;
  }
};

std::string_view trimmed(std::string_view text) {
  while (text.starts_with(' ')) text.remove_prefix(1);
  while (text.ends_with(' ')) text.remove_suffix(1);
  return text;
}

/// Reads `float32[1024,768]`. Text with no type before a bracket and none at its end is a path.
std::optional<ExportArgument> parse_form(const std::string& text, bool may_vary) {
  const std::size_t bracket = text.find('[');
  if (bracket == std::string::npos) return {};
  if (bracket == 0 && text.ends_with(']'))
    fail<ArgumentError>("'{}' has no type before it; a list of values goes in the program", text);
  const std::string name = text.substr(0, bracket);
  const auto* type = std::ranges::find(jit::all_types, name, [](DType t) { return to_string(t); });
  if (type == jit::all_types.end()) {
    if (!text.ends_with(']')) return {};
    fail<ArgumentError>("'{}' in '{}' is not a type such as float32, uint8 or bool", name, text);
  }
  if (!text.ends_with(']')) fail<ArgumentError>("'{}' lacks its closing ']'", text);

  const std::string_view extents =
      trimmed(std::string_view(text).substr(bracket + 1, text.size() - bracket - 2));
  ExportArgument form = {"", *type};
  for (std::size_t start = 0; start < extents.size();) {
    const std::size_t end = std::min(extents.find(',', start), extents.size());
    const std::string_view word = trimmed(extents.substr(start, end - start));
    const auto extent = parse<std::uint64_t>(word);
    if (!extent &&
        (!may_vary || word.empty() || std::isalpha(static_cast<unsigned char>(word[0])) == 0))
      fail<ArgumentError>("'{}' in '{}' is not an extent of 0 or more", word, text);
    extent ? form.shape.emplace_back(Shape{*extent}[0])
           : form.shape.emplace_back(std::string(word));
    start = end + 1;
  }
  return form;
}

std::optional<Description> parse_description(const std::string& text) {
  const std::optional<ExportArgument> form = parse_form(text, false);
  if (!form) return {};
  Shape shape;
  for (const auto& extent : form->shape) shape.push_back(std::get<std::int64_t>(extent));
  return Description{shape, form->dtype};
}

/// SplitMix64, seeded by a name, so that an input's values depend on neither the other inputs nor
/// the standard library.
class Random {
 public:
  explicit Random(std::string_view name) {
    for (const unsigned char letter : name) state_ = bits() + letter;
  }

  template <class T>
  T next() {
    if constexpr (std::is_integral_v<T>) {
      return static_cast<T>(bits() % (std::is_same_v<T, bool> ? 2 : 100));
    } else if constexpr (jit::is_complex(dtype_of<T>)) {
      return T{next<typename T::value_type>(), next<typename T::value_type>()};
    } else {
      return static_cast<T>(static_cast<double>(bits() >> 11) * 0x1p-52 - 1);
    }
  }

 private:
  std::uint64_t bits() {
    std::uint64_t mixed = state_ += 0x9e3779b97f4a7c15;
    mixed = (mixed ^ mixed >> 30) * 0xbf58476d1ce4e5b9;
    mixed = (mixed ^ mixed >> 27) * 0x94d049bb133111eb;
    return mixed ^ mixed >> 31;
  }

  std::uint64_t state_ = 0;
};

Array random_array(const Description& description, std::string_view name) {
  const auto write = [&](std::span<std::byte> bytes) {
    jit::visit_type(description.dtype, [&]<class T>(T) {
      Random random(name);
      for (std::size_t at = 0; at < bytes.size(); at += sizeof(T)) {
        const T value = random.next<T>();
        std::memcpy(&bytes[at], &value, sizeof(T));
      }
    });
  };
  return dsl::filled(description.shape, description.dtype, default_device(), write);
}

/// Files are told apart by their contents, whatever their names.
bool is_image(const std::string& path) {
  const io::InputFile file(path);
  if (io::is_png(file) || io::is_jpeg(file)) return true;
  if (!io::is_numpy_file(file))
    file.refuse(
        "it is not a .npy file, a PNG or a JPEG, and its name does not end in .csv or .tsv");
  return false;
}

/// Calls `read` on the member that `FILE.npz:NAME` names, if the input has that form.
bool read_npz_member(const std::string& input, const std::function<bool(const io::Input&)>& read) {
  const std::size_t colon = input.find(".npz:");
  if (colon == std::string::npos) return false;
  const std::string path = input.substr(0, colon + 4);
  const std::string wanted = input.substr(colon + 5);
  std::vector<std::string> names;
  io::for_each_npz_member(path, [&](const std::string& name, const io::Input& member) {
    return names.emplace_back(name) == wanted && read(member);
  });
  if (std::ranges::count(names, wanted) == 0)
    fail<FileError>("'{}' holds no array '{}', only: {}", path, wanted, fmt::join(names, ", "));
  return true;
}

/// A file with one array needs no name.
std::string name_in(const io::SafetensorsFile& file, const Member& tensor) {
  if (tensor.name && file.entries().contains(*tensor.name)) return *tensor.name;
  if (!tensor.name && file.entries().size() == 1) return file.entries().begin()->first;
  std::vector<std::string> names;
  for (const auto& [name, entry] : file.entries()) names.push_back(name);
  if (!tensor.name)
    fail<FileError>("write '{}:NAME' with one of its arrays: {}", tensor.path,
                    fmt::join(names, ", "));
  fail<FileError>("'{}' holds no array '{}', only: {}", tensor.path, *tensor.name,
                  fmt::join(names, ", "));
}

/// The name is that of a column, or else lists several. Those, or all, are the columns of a matrix.
Array load_columns(const Member& table, const Options& options, std::optional<Device> device = {}) {
  TableOptions wanted = table_options(options);
  wanted.device = device;
  if (table.name) wanted.columns = {*table.name};
  if (table.name && table.name->find(',') != std::string::npos &&
      std::ranges::count(io::column_names(io::InputFile(table.path), wanted), *table.name) == 0) {
    wanted.columns = {""};
    for (const char letter : *table.name)
      letter == ',' ? void(wanted.columns.emplace_back()) : wanted.columns.back().push_back(letter);
  }
  const std::vector<Array> arrays = io::read_table(io::InputFile(table.path), wanted, false).arrays;
  return wanted.columns.size() == 1 ? arrays[0] : dsl::eval_row_major({stack(arrays, {1})})[0];
}

Array load_array(const Options& options, const Binding& binding) {
  if (const auto table = parse_table(binding.input)) return load_columns(*table, options);
  if (const auto random = parse_description(binding.input)) {
    return random_array(*random, binding.name);
  }
  if (const auto tensor = parse_tensor(binding.input)) {
    const io::SafetensorsFile file(tensor->path);
    return file.read(name_in(file, *tensor), default_device());
  }
  Array member;
  const auto read = [&](const io::Input& file) {
    member = io::read_npy(file, {});
    return true;
  };
  if (read_npz_member(binding.input, read)) return member;
  return is_image(binding.input) ? load_image(binding.input) : load(binding.input);
}

Description describe(const Options& options, const std::string& input) {
  if (const auto table = parse_table(input)) {
    const Array numbers = load_columns(*table, options, Device("cpu"));
    return {numbers.shape(), numbers.dtype()};
  }
  if (const auto random = parse_description(input)) return *random;
  if (const auto tensor = parse_tensor(input)) {
    const io::SafetensorsFile file(tensor->path);
    const std::string name = name_in(file, *tensor);
    return {file.entries().at(name).shape, file.dtype_of(name)};
  }
  io::NpyHeader header;
  const auto read = [&](const io::Input& file) {
    header = io::read_npy_header(file);
    return false;
  };
  if (read_npz_member(input, read)) return {header.shape, header.dtype, header.fortran_order};
  if (is_image(input)) {
    const Array image = load_image(input, Device("cpu"));
    return {image.shape(), image.dtype()};
  }
  header = io::read_npy_header(io::InputFile(input));
  return {header.shape, header.dtype, header.fortran_order};
}

bool names_file(const std::string& path) {
  std::error_code ignored;
  return std::filesystem::exists(path, ignored);
}

/// A file's name may hold any character, but elsewhere these come from pasting.
void refuse_pasted(const std::string& input) {
  const text::Slip* slip = text::find_pasted(input);
  if (slip == nullptr || names_file(input) || input.find(".npz:") != std::string::npos ||
      parse_tensor(input) || parse_table(input))
    return;
  fail<ArgumentError>("'{}' names no file, and holds a pasted {}: {}", input, slip->name,
                      slip->fix);
}

Program parse_argument(const std::string& source) {
  try {
    return Program(source);
  } catch (const Error&) {
    if (!names_file(source)) throw;
    fail<ArgumentError>("'{0}' is a file, not a program; write --file {0}", source);
  }
}

template <class MakeArray>
Inputs make_inputs(const Options& options, const Inputs& functions, MakeArray make_array) {
  Inputs inputs = functions;
  for (const Binding& binding : options.bindings) {
    if (const auto number = parse_number(binding.input)) {
      inputs.push_back({binding.name, *number});
    } else {
      refuse_pasted(binding.input);
      inputs.push_back({binding.name, make_array(binding)});
    }
  }
  return inputs;
}

}  // namespace

std::string read_all(std::FILE* stream, std::string_view name, std::size_t enough) {
  std::string text;
  char block[4096];
  while (stream != nullptr && std::feof(stream) == 0 && std::ferror(stream) == 0 &&
         text.size() < enough) {
    text.append(block, std::fread(block, 1, sizeof block, stream));
  }
  if (stream == nullptr || std::ferror(stream) != 0) {
    fail<FileError>("cannot read '{}': {}", name, std::generic_category().message(errno));
  }
  return text;
}

Program read_program(const Options& options) {
  if (!options.program_file) return parse_argument(options.program);
  const std::string& path = *options.program_file;
  // An endless stream is cut well past the longest program, which the parser then refuses.
  constexpr std::size_t enough = 16 << 20;
  if (path == "-") return Program(read_all(stdin, path, enough));
  const io::Stream file(std::fopen(path.c_str(), "r"));
  return Program(read_all(file.get(), path, enough), path);
}

Inputs load_inputs(const Options& options, const Inputs& functions) {
  return make_inputs(options, functions, std::bind_front(load_array, std::cref(options)));
}

std::vector<ExportArgument> take_arguments(Options& options) {
  std::vector<ExportArgument> arguments;
  std::erase_if(options.bindings, [&](const Binding& binding) {
    const std::optional<ExportArgument> form = parse_form(binding.input, true);
    if (form) arguments.emplace_back(*form).name = binding.name;
    return form.has_value();
  });
  return arguments;
}

Inputs record_inputs(const Options& options, const Inputs& functions, const dsl::Dump& dump) {
  return make_inputs(options, functions, [&](const Binding& binding) {
    const Description array = describe(options, binding.input);
    return dump.input(array.shape, array.dtype, array.strides());
  });
}

}  // namespace ingot::cli
