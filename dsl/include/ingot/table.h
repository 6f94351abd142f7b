// Tables of numbers in CSV and TSV files. See docs/tables.md.
#pragma once

#include <ingot/array.h>

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace ingot {

/// Arrays of one axis and one length.
struct Columns {
  /// One for each, or none. In a file without a header they are "0", "1" and so on.
  std::vector<std::string> names;
  std::vector<Array> arrays;

  /// Throws an `ArgumentError` that lists the names if this is none of them.
  [[nodiscard]] const Array& operator[](std::string_view name) const;
};

/// What is left out is worked out from the file.
struct TableOptions {
  /// The columns to read, in this order. By default they are all that hold numbers.
  std::vector<std::string> columns = {};
  std::optional<char> delimiter = {};
  /// A point or a comma.
  std::optional<char> decimal = {};
  /// Whether the first row has the names.
  std::optional<bool> header = {};
  std::optional<Device> device = {};
};

/// A column of integers is int64, and any other float64, with NaN for an empty cell.
[[nodiscard]] Columns load_table(const std::string& path, const TableOptions& options = {});
/// It writes tabs if the path ends in .tsv, and otherwise commas. Every number reads back exactly.
void save_table(const std::string& path, const Columns& table);

}  // namespace ingot
