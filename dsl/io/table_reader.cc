// Finds the numbers in a file as a spreadsheet saved it. Where that would be a guess, it refuses.
#include <fmt/ranges.h>
#include <ingot/creation.h>

#include <algorithm>
#include <map>
#include <regex>
#include <set>

#include "dsl/io/cells.h"
#include "dsl/io/encoding.h"
#include "dsl/io/table.h"
#include "jit/support/fail.h"
#include "runtime/observe/events.h"

namespace ingot {
namespace io {
namespace {

using Row = Cells::Row;
using Kind = Cell::Kind;

/// With a letter in place of all that is inside quotes, if any delimiter makes those a cell's.
std::string without_quoted(std::string_view text) {
  const auto is_edge = [&](std::size_t at) {
    return at >= text.size() ||
           std::string_view("\t;|,\r\n").find(text[at]) != std::string_view::npos;
  };
  std::string plain(text);
  for (std::size_t open = text.find('"'); open != std::string_view::npos;) {
    std::size_t close = open;
    if (is_edge(open - 1)) {
      for (close = text.find('"', open + 1); close < text.size() - 1 && text[close + 1] == '"';)
        close = text.find('"', close + 2);
      if (close == std::string_view::npos) break;
      if (is_edge(close + 1)) std::fill(&plain[open + 1], &plain[close], 'x');
    }
    open = text.find('"', close + 1);
  }
  return plain;
}

/// The first of these that divides most of the rows. A comma may be a decimal one, so it is last.
char guess_delimiter(std::string_view text) {
  constexpr std::size_t sample_bytes = 1 << 20;
  const std::string sample = without_quoted(text.substr(0, sample_bytes));
  char best = ',';
  for (double most = 0; const char each : {'\t', ';', '|', ','}) {
    const Cells cells(sample, each);
    const auto divided =
        std::ranges::count_if(cells.rows, [](const Row& row) { return row.size > 1; });
    const double share = static_cast<double>(divided) / static_cast<double>(cells.rows.size() + 1);
    if (share > 2 * most) std::tie(best, most) = std::pair(each, share);
  }
  return best;
}

std::string excerpt(std::string_view cell) {
  constexpr std::size_t longest = 40;
  return fmt::format("'{}{}'", cell.substr(0, longest), cell.size() > longest ? "..." : "");
}

class Reader {
 public:
  Reader(const InputFile& file, const TableOptions& options)
      : file_(file), options_(options), cells_(parse()), rows_(cells_.rows) {
    if (cells_.open_quote) refuse("a quote on line {} is never closed", *cells_.open_quote);
    if (rows_.empty()) refuse("it holds no rows");
    if (rows_.size() * cells_.width > 16 * file.size() + (1 << 20))
      refuse("its rows have up to {} cells, and most have far fewer", cells_.width);
    find_numeric_columns();
    find_header();
    check_rows();
    name_columns();
  }

  [[nodiscard]] Columns read(bool skips_text) {
    std::vector<std::size_t> chosen;
    for (const std::string& name : options_.columns) {
      const auto found = std::ranges::find(names_, name);
      if (found == names_.end() || name.empty())
        refuse("it has no column {}, only: {}", excerpt(name), fmt::join(listed_names(), ", "));
      chosen.push_back(found - names_.begin());
    }
    for (std::size_t k = 0; k < names_.size() && options_.columns.empty(); ++k) {
      if (names_[k].empty()) continue;
      if (!holds_text_[k]) {
        chosen.push_back(k);
      } else if (skips_text) {
        runtime::log(LogLevel::warning,
                     fmt::format("the column {} holds text, and is left out", excerpt(names_[k])));
      } else {
        refuse("the column {} holds text; name those to read after a colon, from: {}",
               excerpt(names_[k]), fmt::join(listed_names(), ", "));
      }
    }
    if (chosen.empty()) refuse("it has no column of numbers");
    const char decimal = options_.decimal ? *options_.decimal : guess_decimal();
    Columns table;
    for (const std::size_t column : chosen) {
      table.names.push_back(names_[column]);
      table.arrays.push_back(read_column(column, decimal));
    }
    return table;
  }

  [[nodiscard]] std::vector<std::string> listed_names() const {
    std::vector<std::string> listed = names_;
    std::erase(listed, "");
    return listed;
  }

 private:
  template <class... Values>
  [[noreturn]] void refuse(fmt::format_string<Values...> reason, Values&&... values) const {
    file_.refuse(fmt::format(reason, std::forward<Values>(values)...));
    std::abort();
  }

  Cells parse() {
    if (options_.decimal && options_.decimal != '.' && options_.decimal != ',')
      fail<ArgumentError>("the decimal mark of a table is '.' or ',', not '{}'", *options_.decimal);
    std::optional<std::string> text = plain_text(file_.read_text(file_.size()));
    if (!text || text->find('\0') != std::string::npos)
      refuse("it is not text; save it as CSV in UTF-8");
    // Excel's own way to say it.
    const bool is_stated = text->starts_with("sep=") && text->size() > 5 && (*text)[5] == '\n';
    is_guess_ = !is_stated && !options_.delimiter;
    delimiter_ = is_guess_ ? guess_delimiter(*text)
                           : options_.delimiter.value_or(is_stated ? (*text)[4] : ',');
    if (is_stated) text->erase(0, 5);
    if (is_guess_ && options_.decimal == ',' && delimiter_ == ',' &&
        text->find('"') == std::string::npos)
      delimiter_ = ';';
    return {*text, delimiter_};
  }

  [[nodiscard]] Kind kind_at(const Row& row, std::size_t column) const {
    const std::string_view cell = cells_.at(row, column);
    const Kind kind = read_cell(cell, '.').kind;
    return kind == Kind::text ? read_cell(cell, ',').kind : kind;
  }

  /// By the last rows, where no title is.
  void find_numeric_columns() {
    constexpr std::size_t sample_rows = 200;
    const auto sample = rows_.last(std::min(sample_rows, (rows_.size() + 1) / 2));
    for (std::size_t column = 0; column < cells_.width; ++column) {
      int balance = 0;
      for (const Row& row : sample) {
        const Kind kind = kind_at(row, column);
        balance += kind == Kind::text ? -1 : kind == Kind::missing ? 0 : 2;
      }
      holds_text_.push_back(balance < 0 && rows_.size() > 1);
    }
  }

  [[nodiscard]] bool is_data(const Row& row) const {
    bool has_number = false;
    bool has_text = false;
    for (std::size_t column = 0; column < row.size; ++column) {
      const Kind kind = kind_at(row, column);
      if (kind == Kind::text && !holds_text_[column]) return false;
      has_number |= kind == Kind::integer || kind == Kind::real;
      has_text |= kind == Kind::text;
    }
    return has_number || !has_text;
  }

  /// Whether it has a label and then two or more numbers, which are all years.
  [[nodiscard]] bool lists_years(const Row& row) const {
    static const std::regex year("(19|20)[0-9][0-9]");
    int years = 0;
    for (std::size_t column = 0; column < row.size; ++column) {
      if (holds_text_[column] || cells_.at(row, column).empty()) continue;
      if (!std::regex_match(std::string(cells_.at(row, column).substr(0, 5)), year)) return false;
      ++years;
    }
    return years > 1 && holds_text_[0];
  }

  /// It is the fullest of the rows before the data, and those before it are titles.
  void find_header() {
    if (options_.header == false) return;
    const auto filled = [&](const Row& row) {
      std::size_t count = 0;
      for (std::size_t column = 0; column < row.size; ++column)
        count += !cells_.at(row, column).empty();
      return count;
    };
    std::size_t found = 0;
    std::size_t count = 0;
    for (; !options_.header && count < rows_.size() && !is_data(rows_[count]); ++count) {
      if (filled(rows_[count]) + rows_[count].follows_gap > filled(rows_[found])) found = count;
    }
    if (!options_.header && count + 1 < rows_.size() && lists_years(rows_[count]) &&
        !lists_years(rows_[count + 1]))
      found = count++;
    if (count == 0 && !options_.header) return;
    header_ = rows_[found];
    rows_ = rows_.subspan(found + 1);
    static const std::regex mistyped(R"([-+]?[0-9]*[.,][0-9].*)");
    for (std::size_t column = 0; column < header_->size && !options_.header; ++column) {
      const std::string cell(cells_.at(*header_, column).substr(0, 40));
      if (!holds_text_[column] && std::regex_match(cell, mistyped))
        refuse("line {} has text beside {}, so it is neither a header nor a row of numbers",
               header_->line, excerpt(cell));
    }
  }

  void check_rows() const {
    if (rows_.empty()) return;
    const auto wide = std::ranges::max_element(rows_, {}, &Row::size);
    if (header_ && wide->size > header_->size) {
      refuse("line {} has {} cells, but the header on line {} has {}{}", wide->line, wide->size,
             header_->line, header_->size,
             is_guess_ && delimiter_ == ','
                 ? "; if a comma is the decimal mark, give the option decimal, or --decimal"
                 : "");
    }
    static const std::regex total("(grand )?(totals?|sum):?", std::regex::icase);
    if (const std::string label(cells_.at(rows_.back(), 0).substr(0, 40));
        std::regex_match(label, total))
      refuse("line {} starts with {}, and so is no part of the data; remove it", rows_.back().line,
             excerpt(label));
  }

  /// A column with neither a name nor a cell gets no name. One that repeats gets a number.
  void name_columns() {
    std::set<std::string> taken;
    std::map<std::string, int> repeats;
    for (std::size_t column = 0, count = 0; column < cells_.width; ++column) {
      std::string name(header_ ? cells_.at(*header_, column) : "");
      if (name.starts_with('\'') && needs_apostrophe(name)) name.erase(0, 1);
      const auto has_cell = [&](const Row& row) { return !cells_.at(row, column).empty(); };
      if (name.empty() && std::ranges::any_of(rows_, has_cell)) name = std::to_string(count);
      for (const std::string base = name; !name.empty() && !taken.insert(name).second;)
        name = fmt::format("{}.{}", base, ++repeats[base]);
      count += !name.empty();
      names_.push_back(name);
    }
  }

  /// One cell that reads only one way decides. Otherwise semicolons go with a decimal comma, and
  /// the other delimiters with a point.
  [[nodiscard]] char guess_decimal() const {
    std::optional<std::pair<std::string_view, std::int64_t>> doubtful;
    for (const Row& row : rows_) {
      for (std::size_t column = 0; column < row.size; ++column) {
        const std::string_view cell = cells_.at(row, column);
        if (holds_text_[column] || cell.find_first_of(".,") == std::string_view::npos) continue;
        const bool with_point = read_cell(cell, '.').is_number();
        if (with_point != read_cell(cell, ',').is_number()) return with_point ? '.' : ',';
        if (with_point && !doubtful &&
            cell.find(delimiter_ == ';' ? '.' : ',') != std::string_view::npos)
          doubtful = {cell, row.line};
      }
    }
    if (doubtful)
      refuse("{} on line {} may have decimals or thousands; give the option decimal, or --decimal",
             excerpt(doubtful->first), doubtful->second);
    return delimiter_ == ';' ? ',' : '.';
  }

  [[nodiscard]] Array read_column(std::size_t column, char decimal) const {
    std::vector<double> reals;
    std::vector<std::int64_t> integers;
    for (const Row& row : rows_) {
      const Cell cell = read_cell(cells_.at(row, column), decimal);
      if (cell.kind == Kind::text) {
        refuse("{} on line {}, in the column {}, is not a number whose decimal mark is '{}'",
               excerpt(cells_.at(row, column)), row.line, excerpt(names_[column]), decimal);
      }
      reals.push_back(cell.real);
      if (cell.kind == Kind::integer) integers.push_back(cell.integer);
    }
    const bool is_whole = integers.size() == reals.size() && !reals.empty();
    return is_whole ? array(std::move(integers), rows_.size(), options_.device)
                    : array(std::move(reals), rows_.size(), options_.device);
  }

  const InputFile& file_;
  const TableOptions& options_;
  char delimiter_ = ',';
  bool is_guess_ = true;
  Cells cells_;
  /// Once the header is found, those after it.
  std::span<const Row> rows_;
  std::optional<Row> header_;
  std::vector<bool> holds_text_;
  std::vector<std::string> names_;
};

}  // namespace

Columns read_table(const InputFile& file, const TableOptions& options, bool skips_text) {
  return Reader(file, options).read(skips_text);
}

std::vector<std::string> column_names(const InputFile& file, const TableOptions& options) {
  return Reader(file, options).listed_names();
}

}  // namespace io

const Array& Columns::operator[](std::string_view name) const {
  const std::size_t place = std::ranges::find(names, name) - names.begin();
  if (place >= std::min(names.size(), arrays.size()))
    fail<ArgumentError>("the table has no column '{}', only: {}", name, fmt::join(names, ", "));
  return arrays[place];
}

Columns load_table(const std::string& path, const TableOptions& options) {
  return io::read_table(io::InputFile(path), options, true);
}

}  // namespace ingot
