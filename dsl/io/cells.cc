#include "dsl/io/cells.h"

#include <csv.h>
#include <strings.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <memory>
#include <new>
#include <utility>

#include "jit/support/interruption.h"

namespace ingot::io {
namespace {

using Words = std::initializer_list<std::string_view>;

bool take_prefix(std::string_view& text, Words words) {
  return std::ranges::any_of(words, [&](std::string_view word) {
    return text.starts_with(word) && (text.remove_prefix(word.size()), true);
  });
}

bool take_suffix(std::string_view& text, Words words) {
  return std::ranges::any_of(words, [&](std::string_view word) {
    return text.ends_with(word) && (text.remove_suffix(word.size()), true);
  });
}

std::string_view trimmed(std::string_view text) {
  const Words blanks = {" ", "\t", "\u00a0", "\u202f", "\u200b"};
  while (take_prefix(text, blanks) || take_suffix(text, blanks)) continue;
  return text;
}

bool is_among(std::string_view text, Words words) {
  return std::ranges::any_of(words, [&](std::string_view word) {
    return word.size() == text.size() &&
           (word.empty() || strncasecmp(word.begin(), text.begin(), word.size()) == 0);
  });
}

std::string_view take_digits(std::string_view& text) {
  const std::size_t count = std::min(text.find_first_not_of("0123456789"), text.size());
  return std::exchange(text, text.substr(count)).substr(0, count);
}

/// Of a number as C writes it.
Cell read_plain(std::string_view text) {
  const char* const end = text.end();
  Cell cell;
  const auto [stop, error] = std::from_chars(text.begin(), end, cell.real);
  if (error != std::errc() || stop != end) return {};
  const auto whole = std::from_chars(text.begin(), end, cell.integer);
  cell.kind = whole.ec == std::errc() && whole.ptr == end ? Cell::Kind::integer : Cell::Kind::real;
  return cell;
}

}  // namespace

Cells::Cells(std::string_view text, char delimiter) {
  csv_parser state = {};
  if (csv_init(&state, CSV_REPALL_NL) != 0) throw std::bad_alloc();
  const std::unique_ptr<csv_parser, decltype(&csv_free)> parser(&state, csv_free);
  csv_set_delim(&state, delimiter);
  csv_set_blk_size(&state, text.size() + 1);
  const auto on_cell = [](void* bytes, std::size_t size, void* self) {
    static_cast<Cells*>(self)->add_cell({static_cast<const char*>(bytes), size});
  };
  const auto on_row = [](int /*end*/, void* self) { static_cast<Cells*>(self)->end_row(); };
  // The parser is C, so nothing may throw beneath it. Each piece is given room first.
  const auto feed = [&](std::string_view piece) {
    const auto make_room = [&](auto& list) {
      if (list.capacity() < list.size() + piece.size() + 1)
        list.reserve(2 * list.size() + piece.size() + 1);
    };
    make_room(ends_);
    make_room(rows);
    if (csv_parse(&state, piece.data(), piece.size(), on_cell, on_row, this) != piece.size())
      throw std::bad_alloc();
  };
  constexpr std::size_t piece_size = 1 << 16;
  text_.reserve(text.size());
  for (std::size_t done = 0; done < text.size(); done += piece_size) {
    jit::allow_interruption();
    feed(text.substr(done, piece_size));
  }
  const std::int64_t last_line = line_;
  feed("\n");
  if (line_ == last_line) open_quote = line_;
}

void Cells::add_cell(std::string_view cell) {
  line_ += std::ranges::count(cell, '\n');
  cell = trimmed(cell);
  text_ += cell;
  ends_.push_back(text_.size());
  if (!cell.empty()) next_.size = ends_.size() - 1 - next_.first;
}

void Cells::end_row() {
  const std::string_view first = at(next_, 0);
  const bool is_left_out =
      next_.size == 0 ||
      (next_.size == 1 && (first == "#" || first.starts_with("# ") || first.starts_with("```")));
  if (!is_left_out) width = std::max(width, rows.emplace_back(next_).size);
  next_ = {ends_.size() - 1, 0, ++line_, is_left_out};
}

std::string_view Cells::at(const Row& row, std::size_t column) const {
  if (column >= row.size) return {};
  const std::size_t start = ends_[row.first + column];
  return std::string_view(text_).substr(start, ends_[row.first + column + 1] - start);
}

Cell read_cell(std::string_view text, char decimal) {
  if (const Cell plain = read_plain(text);
      plain.kind == Cell::Kind::integer || (plain.is_number() && decimal == '.'))
    return plain;
  if (is_among(text, {"", "-", "\u2013", "\u2014", "na", "n/a", "#n/a", "nan", "null", "none"}))
    return {Cell::Kind::missing, 0, NAN};
  if (is_among(text, {"true", "false"})) return read_plain(text.size() == 4 ? "1" : "0");

  const Words minus = {"-", "\u2212"};
  const Words currencies = {"$", "\u20ac", "\u00a3", "\u00a5"};
  bool is_negative = text.starts_with('(') && take_suffix(text, {")"}) && take_prefix(text, {"("});
  is_negative = is_negative || take_prefix(text, minus);
  if (!is_negative) take_prefix(text, {"+"});
  if (take_prefix(text, currencies) || take_suffix(text, currencies)) text = trimmed(text);
  is_negative = is_negative || take_prefix(text, minus);
  const bool is_percentage = take_suffix(text, {"%"});
  text = trimmed(text);

  std::string plain(is_negative ? "-" : "");
  const std::string_view leading = take_digits(text);
  plain += leading;
  const bool may_have_groups = !leading.empty() && leading.size() <= 3 && leading[0] != '0';
  while (may_have_groups &&
         take_prefix(text, {decimal == '.' ? "," : ".", " ", "\u00a0", "\u202f", "'", "\u2019"})) {
    const std::string_view group = take_digits(text);
    if (group.size() != 3) return {};
    plain += group;
  }
  if (take_prefix(text, {std::string_view(&decimal, 1)})) plain += '.';
  if (text.find_first_of(".,") != std::string_view::npos) return {};
  return read_plain(plain.append(text).append(is_percentage ? "e-2" : ""));
}

}  // namespace ingot::io
