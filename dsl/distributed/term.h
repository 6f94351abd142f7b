// A distributed array's value. It is settled, and each rank has its part; or it is derived, and
// says how any of its rows follow from rows of other terms. A row is one position along the split
// axis.
//
//   v = u(after) - u(before)      rows 8 to 16 of v  <-  rows 10 to 18, and 8 to 16, of u
//
// So each rank can work out what every rank needs, and what it must send.
#pragma once

#include <ingot/distributed.h>

#include <algorithm>
#include <exception>

namespace ingot::dsl {

using detail::TermPointer;

struct Rows {
  std::int64_t begin = 0;
  std::int64_t end = 0;

  [[nodiscard]] std::int64_t size() const { return std::max<std::int64_t>(end - begin, 0); }
  [[nodiscard]] bool empty() const { return end <= begin; }
  [[nodiscard]] bool holds(Rows other) const {
    return other.empty() || (begin <= other.begin && other.end <= end);
  }
  Rows operator&(Rows other) const {
    return {std::max(begin, other.begin), std::min(end, other.end)};
  }
  Rows operator-(std::int64_t origin) const { return {begin - origin, end - origin}; }
};

/// Where each rank's rows begin, and then where the last one's end.
using Bounds = std::vector<std::int64_t>;
Bounds even_bounds(std::int64_t extent, int ranks);

/// The index that chooses these rows.
std::vector<Index> index_for(int axis, Rows rows);
inline Array rows_in(const Array& x, int axis, Rows rows) {
  return x(std::span<const Index>(index_for(axis, rows)));
}

struct Term {
  struct Source {
    TermPointer term;
    /// Which of its rows these need. Left empty, it is the same ones.
    std::function<Rows(Rows)> rows = {};
  };
  /// It is given some rows, never none, and those that they need of each source.
  using Combine = std::function<Array(Rows, const std::vector<Array>&)>;

  std::shared_ptr<Network> network;
  /// Pending zeros like the whole array. An operation is first tried on these, so that every rank
  /// learns its result's form, or throws the same error.
  Array model;
  /// Without one, `part` is all of it.
  std::optional<int> axis = {};
  Bounds bounds = {};

  Array part = {};
  /// Why this rank has no part. The others hear of it at the next exchange that needs the part.
  std::exception_ptr failure = {};

  std::vector<Source> sources = {};
  Combine combine = {};
  /// The longest run of derived terms from it down.
  int depth = 0;
  /// Whether a variable was given it in the place of another, as the state of a loop is.
  bool is_state = false;

  [[nodiscard]] bool is_settled() const { return !combine; }
  [[nodiscard]] std::int64_t extent() const { return bounds.back(); }
  [[nodiscard]] Rows rows_of(int rank) const { return {bounds[rank], bounds[rank + 1]}; }
  [[nodiscard]] Rows my_rows() const { return rows_of(network->rank()); }
  /// Throws the failure, if there is one.
  [[nodiscard]] const Array& my_part() const;
  [[nodiscard]] Array zeros_for(Rows rows) const;
  /// Keeps what `make` gives, or throws, as the part.
  void attempt(const std::function<Array()>& make);
};

/// `model` need only have the right form.
TermPointer new_term(std::shared_ptr<Network> network, const Array& model, int axis, Bounds bounds);
TermPointer replicated(std::shared_ptr<Network> network, const Array& whole);

struct Need {
  const Term* settled;
  Rows rows;
};
/// What these rows are made from. Those of one term do not touch, and every rank finds the same
/// order.
std::vector<Need> needs_of(const Term& term, Rows rows);

/// The expression for these rows, with what `fetch` gives for parts of their needs.
Array expression_for(const Term& term, Rows rows, const std::function<Array(const Need&)>& fetch);

}  // namespace ingot::dsl
