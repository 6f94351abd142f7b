// Lays an array out as NumPy's str() does: nested brackets, wrapped rows, and only the edges of a
// large one.
#include <ingot/index.h>
#include <ingot/io.h>

#include <algorithm>
#include <ostream>

#include "dsl/io/file.h"
#include "dsl/io/number_text.h"
#include "jit/support/fail.h"

namespace ingot {
namespace {

constexpr std::int64_t most_shown_in_full = 1000;
constexpr std::int64_t edge = 3;
/// The edges of many axes are still too many.
constexpr std::int64_t most_shown = 1 << 24;
constexpr int line_width = 75;

/// The part of an array that is shown: along a shortened axis, `edge` elements from each end.
class Excerpt {
 public:
  explicit Excerpt(const Array& x) : full_(x.shape()), shown_(full_) {
    std::vector<Array> corners{x};
    std::vector<Index> index;
    for (int axis = 0; axis < full_.size(); ++axis) {
      index.emplace_back(Slice{});
      if (x.size() <= most_shown_in_full || full_[axis] <= 2 * edge) continue;
      shown_[axis] = 2 * edge;
      std::vector<Array> halves;
      for (const Array& corner : corners) {
        for (const Slice& end : {Slice{0, edge}, Slice{-edge, {}}}) {
          index.back() = end;
          halves.push_back(corner(index));
        }
      }
      index.back() = Slice{};
      corners = std::move(halves);
    }
    eval(corners);
    for (const Array& corner : corners) corners_.emplace_back(corner);
    item_bytes_ = itemsize(x.dtype());
    gather(0, 0, 0);
  }

  const Shape& shape() const { return shown_; }
  bool shortened(int axis) const { return shown_[axis] != full_[axis]; }
  std::span<const std::byte> elements() const { return elements_; }

 private:
  /// Merges the corners in row-major order. Each shortened axis adds a bit to the corner's number.
  void gather(int axis, std::size_t corner, std::size_t position) {
    if (axis == shown_.size()) {
      const auto element = corners_[corner].bytes().subspan(position * item_bytes_, item_bytes_);
      elements_.insert(elements_.end(), element.begin(), element.end());
      return;
    }
    for (std::int64_t k = 0; k < shown_[axis]; ++k) {
      if (shortened(axis)) {
        gather(axis + 1, 2 * corner + k / edge, position * edge + k % edge);
      } else {
        gather(axis + 1, corner, position * shown_[axis] + k);
      }
    }
  }

  Shape full_;
  Shape shown_;
  std::size_t item_bytes_ = 0;
  std::vector<io::HostCopy> corners_;
  std::vector<std::byte> elements_;
};

class Layout {
 public:
  Layout(const Excerpt& excerpt, DType dtype)
      : excerpt_(excerpt),
        rank_(excerpt.shape().size()),
        words_(io::aligned_texts(excerpt.elements(), dtype)) {}

  std::string text() && {
    write_axis(0);
    return std::move(text_);
  }

 private:
  void write_axis(int axis) {
    const bool innermost = axis == rank_ - 1;
    text_ += '[';
    for (std::int64_t k = 0; k < excerpt_.shape()[axis]; ++k) {
      if (k == edge && excerpt_.shortened(axis)) {
        separate(axis, "...");
        text_ += "...";
      }
      if (k > 0) separate(axis, words_[next_word_]);
      if (innermost) {
        text_ += words_[next_word_++];
      } else {
        write_axis(axis + 1);
      }
    }
    text_ += ']';
  }

  /// Blocks are set apart by a line for each axis within them. A row wraps when `word` would leave
  /// no room for the closing brackets.
  void separate(int axis, std::string_view word) {
    int lines = rank_ - 1 - axis;
    if (lines == 0) {
      if (std::cmp_less_equal(text_.size() - line_start_ + 1 + word.size(), line_width - rank_)) {
        text_ += ' ';
        return;
      }
      text_.erase(text_.find_last_not_of(' ') + 1);
      lines = 1;
    }
    line_start_ = text_.append(lines, '\n').size();
    text_.append(axis + 1, ' ');
  }

  const Excerpt& excerpt_;
  int rank_;
  std::vector<std::string> words_;
  std::size_t next_word_ = 0;
  std::string text_;
  std::size_t line_start_ = 0;
};

}  // namespace

std::string to_string(const Array& x) {
  if (x.size() == 0) return "[]";
  if (x.ndim() == 0) return io::scalar_text(io::HostCopy(x).bytes(), x.dtype());
  std::int64_t shown = 1;
  for (const std::int64_t extent : x.shape()) shown *= std::min(extent, 2 * edge);
  if (shown > most_shown) {
    fail<ShapeError>("to_string: shape {} would show {} elements; print a part of it, or save it",
                     to_string(x.shape()), shown);
  }
  const Excerpt excerpt(x);
  return Layout(excerpt, x.dtype()).text();
}

std::ostream& operator<<(std::ostream& out, const Array& x) { return out << to_string(x); }

}  // namespace ingot
