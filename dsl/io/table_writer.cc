#include <csv.h>
#include <ingot/elementwise.h>
#include <strings.h>

#include <algorithm>
#include <set>
#include <utility>

#include "dsl/io/cells.h"
#include "dsl/io/number_text.h"
#include "dsl/io/table.h"
#include "jit/support/fail.h"
#include "jit/support/types.h"

namespace ingot {
namespace io {
namespace {

std::string name_cell(const std::string& name) {
  std::string text = (needs_apostrophe(name) ? "'" : "") + name;
  if (text.find_first_of(",;|\t\"\r\n") == std::string::npos) return text;
  std::string cell(2 * text.size() + 2, '\0');
  cell.resize(csv_write(cell.data(), cell.size(), text.data(), text.size()));
  return cell;
}

std::string header_of(const std::vector<std::string>& names, char delimiter) {
  std::string line;
  for (const std::string& name : names) line += name_cell(name) + delimiter;
  if (!line.empty()) line.back() = '\n';
  // Without a mark, Excel reads a file in the system's own encoding.
  const bool is_ascii = std::ranges::all_of(line, [](unsigned char byte) { return byte < 0x80; });
  return (is_ascii ? "" : "\xef\xbb\xbf") + line;
}

void check_columns(const Columns& table) {
  if (table.arrays.empty() || (!table.names.empty() && table.names.size() != table.arrays.size()))
    fail<ArgumentError>("a table has one column or more, and a name for each or for none");
  if (std::set(table.names.begin(), table.names.end()).size() != table.names.size() ||
      std::ranges::count(table.names, "") > 0)
    fail<ArgumentError>("the names of a table's columns must differ, and not be empty");
  for (const Array& x : table.arrays) {
    check_table(x);
    if (x.shape()[0] != table.arrays[0].shape()[0] || (x.ndim() == 2 && !table.names.empty()))
      fail<ShapeError>("shape {} is not that of a column of {} rows", to_string(x.shape()),
                       table.arrays[0].shape()[0]);
  }
}

}  // namespace

bool needs_apostrophe(std::string_view name) {
  name.remove_prefix(std::min(name.find_first_not_of('\''), name.size()));
  return name.find_first_of("=+-@#\t\r .,0123456789") == 0 ||
         read_cell(name, '.').kind != Cell::Kind::text;
}

char delimiter_for(std::string_view path) {
  return path.size() >= 4 && strncasecmp(&path[path.size() - 4], ".tsv", 4) == 0 ? '\t' : ',';
}

void check_table(const Array& x) {
  if (jit::is_complex(x.dtype()))
    fail<TypeError>("a table holds real numbers, not {}; write real(x) and imag(x)",
                    to_string(x.dtype()));
  if (x.ndim() < 1 || x.ndim() > 2 || (x.ndim() == 2 && x.shape()[1] == 0))
    fail<ShapeError>("shape {} is neither a column nor a matrix with columns; reshape it",
                     to_string(x.shape()));
}

void write_table(OutputFile& file, const Columns& table, char delimiter) {
  constexpr std::size_t piece_size = 1 << 16;
  check_columns(table);
  std::vector<HostCopy> copies;
  copies.reserve(table.arrays.size());
  for (const Array& x : table.arrays) copies.emplace_back(x);
  std::string text = header_of(table.names, delimiter);
  for (std::int64_t row = 0; row < table.arrays[0].shape()[0]; ++row) {
    for (std::size_t k = 0; const Array& x : table.arrays) {
      const std::size_t size = itemsize(x.dtype());
      const std::size_t width = x.ndim() == 2 ? x.shape()[1] : 1;
      const std::span<const std::byte> bytes = copies[k++].bytes().subspan(row * width * size);
      for (std::size_t column = 0; column < width; ++column)
        (text += scalar_text(bytes.subspan(column * size, size), x.dtype())) += delimiter;
    }
    text.back() = '\n';
    if (text.size() >= piece_size) file.write(std::exchange(text, {}));
  }
  file.write(text);
}

}  // namespace io

void save_table(const std::string& path, const Columns& table) {
  io::OutputFile file(path);
  io::write_table(file, table, io::delimiter_for(path));
  file.commit();
}

}  // namespace ingot
