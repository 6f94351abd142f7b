// The kinds of node in a graph, and the attributes that each kind has besides its operands, its
// type and its shape. Those that hold sizes are templates: a live node has integers, and a node of
// the compiler has a `Size`.
#pragma once

#include <ingot/shape.h>

#include <cstdint>
#include <numeric>
#include <string_view>
#include <variant>
#include <vector>

#include "jit/support/op.h"
#include "jit/support/shape.h"
#include "jit/target/library.h"

namespace ingot::jit {

struct Routine;

enum class NodeKind : std::uint8_t {
  input,    ///< An evaluated array. It has `MemoryAttributes`.
  scalar,   ///< A host number. It has `ScalarAttributes`.
  iota,     ///< 0, 1, 2 and so on.
  map,      ///< `op` on operands that broadcast.
  view,     ///< A slice, a transpose, a broadcast or a window. It has `ViewAttributes`.
  reshape,  ///< The same elements in row-major order.
  copy,     ///< The same elements, in row-major order when stored.
  concat,   ///< Its operands one after another. It has `ConcatAttributes`.
  /// Combines elements with `add`, `multiply`, `minimum` or `maximum`; or, over one axis and giving
  /// int64, with `argmin` or `argmax`. It has `ReduceAttributes`.
  reduce,
  /// An inclusive scan with `op`. It has `ScanAttributes`.
  scan,
  /// Combines its first operand along an axis, from each position of the second up to that of the
  /// third, with one of those four ops. The positions broadcast to the node, and one outside
  /// the axis stands for its end. The axis is not empty. It has `SegmentAttributes`.
  segment,
  /// Makes an int32 or int64 index count from the start, and fails the evaluation if it is out of
  /// range. It has `CheckAttributes`.
  check,
  /// Reads its first operand at the others, which are indices that are in range and broadcast to
  /// the node's shape. It has `ViewAttributes`.
  gather,
  /// Its operands are a base, a value, and then indices. It is the base, with each element of the
  /// value put (`positive`), or combined by one of a reduction's first four ops, where a gather of
  /// the value's shape would read. It has that gather's `ViewAttributes`.
  scatter,
  /// One output of a routine. The operands are the routine's inputs, which broadcast, and then its
  /// tables. It has `RoutineAttributes`.
  call,
  /// The same, but the routine runs along an axis, and each step's outputs are the next one's first
  /// inputs. Those start from operands of extent 1 along the axis. If the node has extent 1 there
  /// too, it is the last step's output.
  sweep,
  /// A procedure on operands that it reads whole. It has `LibraryAttributes`.
  library,
  /// A result that is written into an input's memory. Its operand is the value, and it has
  /// `MemoryAttributes`.
  assign,

  // Only devices that run kernels meet these.
  /// An input that the scatter into it may overwrite. It has `MemoryAttributes`.
  destination,
  identity,  ///< The value that `op` leaves unchanged.
  /// A matrix product that a kernel computes in tiles. Its operands have the same axes before their
  /// last two. It has `ContractionAttributes`.
  contraction,
};

/// The op of an assignment to memory that holds nothing yet. That of any other is `positive`.
inline constexpr Op fresh_assignment = Op::select;

/// Where the elements lie in one of the plan's input buffers.
template <class Number>
struct MemoryOf {
  int slot;
  /// In elements, from the address that the slot is given at each run.
  Number offset;
  PerAxis<Number> strides;
  /// For memory that is written: the slots that may overlap it.
  std::vector<std::int64_t> overlapping = {};
};

struct ScalarAttributes {
  /// On a tape this says which of the plan's scalars it is. In a live node it is the number's bits.
  std::uint64_t value;
};

/// Element `i` is the operand's at `starts`, moved by `i[k] * steps[k]` along `axes[k]` for each of
/// the view's own axes `k`. So `x[2:, ::3].T` has axes (1, 0), steps (3, 1) and starts (2, 0).
template <class Number>
struct ViewOf {
  Shape axes;
  /// A step of 0 repeats the elements, and its entry in `axes` then means nothing.
  PerAxis<Number> steps;
  PerAxis<Number> starts;
  /// A gather or a scatter also moves by each of its indices, along these axes.
  Shape indexed_axes;

  // Were it defaulted, the room that the lists do not use would be cleared for every view.
  ViewOf() {}  // NOLINT(modernize-use-equals-default)

  /// The view that shows an array of this rank as it is.
  static ViewOf whole(int rank) {
    ViewOf view;
    for (int axis = 0; axis < rank; ++axis) {
      view.add_axis(axis, 1);
      view.starts.push_back(0);
    }
    return view;
  }

  void add_axis(std::int64_t axis, Number step) {
    axes.push_back(axis);
    steps.push_back(step);
  }
  [[nodiscard]] int rank() const { return axes.size(); }

  /// Where the view lies in the memory of an operand that has these strides.
  [[nodiscard]] PerAxis<Number> strides_on(std::span<const Number> strides) const {
    PerAxis<Number> own;
    for (int k = 0; k < rank(); ++k)
      own.push_back(steps[k] == 0 ? Number{0} : steps[k] * strides[axes[k]]);
    return own;
  }
  [[nodiscard]] Number offset_on(std::span<const Number> strides) const {
    return std::inner_product(strides.begin(), strides.end(), starts.begin(), Number{0});
  }
};

struct ConcatAttributes {
  int axis;
};

struct ReduceAttributes {
  /// None of them is empty, and each keeps extent 1.
  Shape axes;
};

struct ScanAttributes {
  int axis;
  /// Unless it is 0, the scan starts again after so many elements, from that block's element of a
  /// second operand.
  std::int64_t block = 0;
};

struct SegmentAttributes {
  int axis;
};

/// The operations that check an array of indices.
enum class Indexer : std::uint8_t {
  indexing,
  set,
  take,
  take_along_axis,
  scatter_add,
  scatter_min,
  scatter_max,
  scatter_prod,
  offsets,
};

constexpr std::string_view to_string(Indexer indexer) {
  constexpr std::string_view names[] = {
      "indexing",    "set",         "take",         "take_along_axis",        "scatter_add",
      "scatter_min", "scatter_max", "scatter_prod", "the offsets of segments"};
  return names[static_cast<int>(indexer)];
}

template <class Number>
struct CheckOf {
  Number extent;
  /// The axis and the operation that an error names.
  int axis;
  Indexer indexer;
};

template <class Number>
struct RoutineOf {
  const Routine* routine;
  int output;
  /// For a sweep: its axis, and the steps along it, of which there are at least 2.
  int axis = 0;
  Number steps = 0;
};

struct LibraryAttributes {
  Procedure procedure;
  /// `Procedure` says what this means for each.
  bool option = false;
  const Subplan* subplan = nullptr;
};

struct ContractionAttributes {
  /// Whether its int32 factors fit 16 bits, so that each instruction can take two terms.
  bool in_pairs = false;
  /// Whether it is its own transpose, and only the elements on and above the diagonal are read.
  bool is_symmetric = false;
  /// Whether each product is rounded before it is added, as in a sum that the user wrote out.
  bool rounds_products = false;
  /// If it is not 0, the result has one more axis, the first, with a total for each so many terms.
  int part_terms = 0;
};

template <class Number>
using AttributesOf =
    std::variant<std::monostate, MemoryOf<Number>, ScalarAttributes, ViewOf<Number>,
                 ConcatAttributes, ReduceAttributes, ScanAttributes, SegmentAttributes,
                 CheckOf<Number>, RoutineOf<Number>, LibraryAttributes, ContractionAttributes>;

using MemoryAttributes = MemoryOf<std::int64_t>;
using ViewAttributes = ViewOf<std::int64_t>;
using CheckAttributes = CheckOf<std::int64_t>;
using RoutineAttributes = RoutineOf<std::int64_t>;
using Attributes = AttributesOf<std::int64_t>;

inline constinit const Attributes no_attributes;

}  // namespace ingot::jit
