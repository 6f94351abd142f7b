// A CSV file as rows of cells, and a cell as a number.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace ingot::io {

/// Rows that are empty are left out, and so are comments and the empty cells at the end of a row.
class Cells {
 public:
  struct Row {
    std::size_t first;
    std::size_t size;
    /// Counted from 1.
    std::int64_t line;
    bool follows_gap;
  };

  Cells(std::string_view text, char delimiter);

  /// Without the spaces around it. Past the row's end it is empty.
  [[nodiscard]] std::string_view at(const Row& row, std::size_t column) const;

  std::vector<Row> rows;
  std::size_t width = 0;
  /// The line of a quote that is never closed.
  std::optional<std::int64_t> open_quote;

 private:
  void add_cell(std::string_view cell);
  void end_row();

  std::string text_;
  std::vector<std::size_t> ends_ = {0};
  Row next_ = {0, 0, 1, false};
  std::int64_t line_ = 1;
};

struct Cell {
  enum class Kind : std::uint8_t { missing, integer, real, text };

  Kind kind = Kind::text;
  std::int64_t integer = 0;
  /// Set for all but text.
  double real = 0;

  [[nodiscard]] bool is_number() const { return kind == Kind::integer || kind == Kind::real; }
};

/// It takes groups of thousands, a currency's sign, a percentage, and brackets for a negative.
Cell read_cell(std::string_view text, char decimal);

}  // namespace ingot::io
