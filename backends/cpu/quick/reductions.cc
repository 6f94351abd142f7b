#include "backends/cpu/quick/reductions.h"

#include <algorithm>
#include <bit>
#include <cstring>

#include "jit/graph/sum_order.h"

namespace ingot::cpu::quick {
namespace {

using jit::bytes_of;
using jit::Op;

/// Combines vectors of `width` elements that lie one after another.
struct Fold {
  /// See `find_fold`.
  Loop combine;
  const Moves& moves;
  int element_bytes;
  int width;
  std::int64_t lanes = width;
  /// What a total starts from. Without it, that is its first vector.
  const void* start;
  /// The axes that have a total of their own, from the outermost. The last counts elements, of
  /// which each step takes `row_step`.
  jit::Extents extents;
  int row_step;
};

/// The total over the axes from `axis` on goes to `total`, and the memory after that is spare.
void fold_axis(const Fold& fold, std::size_t axis, const std::byte*& next, std::byte* total) {
  const std::int64_t vector_bytes = std::int64_t{fold.width} * fold.element_bytes;
  const bool is_row = axis + 1 == fold.extents.size();
  const int step = is_row ? fold.row_step : 1;
  const std::int64_t extent = fold.extents[axis];
  const std::int64_t block = fold.start != nullptr ? jit::sum_block(extent, step) : 0;
  const auto begin = [&](std::byte* sum) {
    fold.start != nullptr ? fold.moves.copy(sum, 1, fold.start, 0, fold.width)
                          : fold.moves.copy(sum, 1, next, fold.row_step == 1, fold.width);
  };
  const auto take = [&](std::byte* sum, const std::byte* terms, int count) {
    fold.combine(sum, terms, &fold.lanes, nullptr, count);
  };
  const auto add_up = [&](std::byte* sum, std::int64_t length) {
    begin(sum);
    if (is_row) {
      const auto count = static_cast<int>(step == 1 ? length * fold.width : length);
      return take(sum, std::exchange(next, next + count * fold.element_bytes), count);
    }
    for (; length > 0; --length) {
      fold_axis(fold, axis + 1, next, sum + vector_bytes);
      take(sum, sum + vector_bytes, fold.width);
    }
  };
  if (block == 0) return add_up(total, extent);
  begin(total);
  for (std::int64_t first = 0; first < extent; first += block) {
    add_up(total + vector_bytes, std::min(block, extent - first));
    take(total, total + vector_bytes, fold.width);
  }
}

/// A dense copy with the reduced axes first or last, unless the elements lie so already.
const std::byte* arranged(Workspace& workspace, const Moves& moves, const Record& node,
                          const Record& operand, Elements elements, bool reduced_first) {
  if (elements.strides == nullptr && node.size == 1) return elements.first;
  const Strides own = elements.strides != nullptr
                          ? Strides(jit::Extents(elements.strides, operand.header.rank))
                          : jit::row_major_strides(operand.shape());
  Shape shape;
  Strides strides;
  for (const bool reduced : {reduced_first, !reduced_first}) {
    for (int axis = 0; axis < operand.header.rank; ++axis) {
      if ((node.shape()[axis] != operand.shape()[axis]) != reduced) continue;
      shape.push_back(operand.shape()[axis]);
      strides.push_back(own[axis]);
    }
  }
  if (jit::is_row_major(shape, strides)) return elements.first;
  const int bytes = bytes_of(operand.header.type);
  std::byte* const memory = workspace.take(operand.size * bytes);
  move_all(moves, bytes, shape, {memory}, {elements.first, strides.begin()});
  return memory;
}

template <class Bits>
bool may_mix_zeros(std::span<const std::byte> extremes, std::span<const std::byte> elements) {
  const auto has = [](std::span<const std::byte> bytes, Bits mask, Bits wanted) {
    bool found = false;
    for (std::size_t k = 0; k < bytes.size(); k += sizeof(Bits)) {
      Bits bits = 0;
      std::memcpy(&bits, &bytes[k], sizeof bits);
      found |= (bits & mask) == wanted;
    }
    return found;
  };
  constexpr Bits all = ~Bits{0};
  return has(extremes, all >> 1, 0) && has(elements, all, ~(all >> 1));
}

/// The first position in each row that holds its extreme, which is a NaN if the row has one.
void find_in_rows(ElementFunctions& functions, Workspace& workspace, DType type,
                  const std::byte* rows, const std::byte* extremes, int length,
                  std::span<std::int64_t> out) {
  std::byte* const hits = workspace.take(length);
  const auto first_hit = [&] { return static_cast<std::byte*>(std::memchr(hits, 1, length)); };
  for (std::int64_t& position : out) {
    functions.of(Op::equal, type, bool_)(hits, {rows, extremes}, 2, length);
    if (first_hit() == nullptr) functions.of(Op::isnan, type, bool_)(hits, {rows}, 0, length);
    position = first_hit() - hits;
    rows += length * bytes_of(type);
    extremes += bytes_of(type);
  }
}

/// The same for each column. It goes from the last row to the first, so that the first hit stays.
void find_in_columns(ElementFunctions& functions, Workspace& workspace, DType type,
                     const std::byte* rows, const std::byte* extremes, int length,
                     std::span<std::int64_t> out) {
  const auto columns = static_cast<int>(out.size());
  std::byte* const hits = workspace.take(columns);
  const ElementFunction& select = functions.of(Op::select, int64, int64);
  std::ranges::fill(out, 0);
  for (std::int64_t position = length; position-- > 0;) {
    const std::byte* const row = rows + position * columns * bytes_of(type);
    functions.of(Op::equal, type, bool_)(hits, {row, extremes}, 0, columns);
    select(out.data(), {hits, &position, out.data()}, 2, columns);
    if (!jit::is_float(type)) continue;
    functions.of(Op::isnan, type, bool_)(hits, {row}, 0, columns);
    select(out.data(), {hits, &position, out.data()}, 2, columns);
  }
}

}  // namespace

bool reduce(ElementFunctions& functions, Workspace& workspace, const Record& node,
            const Record& operand, Elements elements, std::byte* out) {
  const DType type = operand.header.type;
  const int bytes = bytes_of(type);
  const bool finds = node.header.op == Op::argmin || node.header.op == Op::argmax;
  const Op op = !finds ? node.header.op : node.header.op == Op::argmin ? Op::minimum : Op::maximum;
  const auto outputs = static_cast<int>(node.size);
  const auto length = static_cast<int>(operand.size / node.size);

  // Only a float sum or product has an order. Any other takes a long row in a few wide steps.
  constexpr int widest = 128;
  Shape extents;
  int width = outputs < length ? std::min<int>(std::bit_floor<unsigned>(length), widest) : 1;
  if (jit::depends_on_order(jit::NodeKind::reduce, op, type)) {
    const jit::SumOrder order =
        jit::row_major_sum_order(operand.shape(), node.shape(), functions.target());
    for (int axis = 0; axis < operand.header.rank; ++axis) {
      if (node.shape()[axis] != operand.shape()[axis]) extents.push_back(operand.shape()[axis]);
    }
    if (extents.size() > 1) {
      const int outer = extents.size() - order.joined_axes;
      extents[outer] = jit::element_count(jit::Extents(extents).subspan(outer));
      extents = Shape(jit::Extents(extents).first(outer + 1));
    }
    width = order.width;
  }
  if (extents.empty()) extents.push_back(length);

  const bool by_rows = width > 1;
  const bool has_start = op == Op::add || op == Op::multiply;
  const std::uint64_t start = op == Op::add     ? 0
                              : type == float32 ? std::bit_cast<std::uint32_t>(1.0F)
                              : type == float64 ? std::bit_cast<std::uint64_t>(1.0)
                                                : 1;
  const Op on_bools = op == Op::add || op == Op::maximum ? Op::maximum : Op::minimum;
  const Fold fold = {.combine = find_fold(functions.isa(), type != bool_ ? op : on_bools, type),
                     .moves = moves_of(functions.isa(), jit::machine_type(type)),
                     .element_bytes = bytes,
                     .width = by_rows ? width : outputs,
                     .start = has_start ? &start : nullptr,
                     .extents = extents,
                     .row_step = width};
  const std::byte* const first = arranged(workspace, fold.moves, node, operand, elements, !by_rows);
  std::byte* const totals = workspace.take(2 * extents.size() * fold.width * bytes);
  std::byte* const results = finds ? workspace.take(outputs * bytes) : out;
  const std::byte* next = first;
  for (int row = 0; row < (by_rows ? outputs : 1); ++row) {
    fold_axis(fold, 0, next, totals);
    // Lanes that got no elements add nothing.
    for (int half = width / 2; half > 0; half /= 2) {
      const std::int64_t lanes = half;
      if (half < extents[-1]) fold.combine(totals, totals + half * bytes, &lanes, nullptr, half);
    }
    fold.moves.copy(results + row * bytes, 1, totals, 1, by_rows ? 1 : outputs);
  }

  // A bool in memory may be any byte.
  if (type == bool_) find_truth(functions.isa())(results, results, nullptr, nullptr, outputs);
  if (finds) {
    const auto find = by_rows ? find_in_rows : find_in_columns;
    find(functions, workspace, type, first, results, length,
         {reinterpret_cast<std::int64_t*>(out), static_cast<std::size_t>(outputs)});
  }
  if (finds || has_start || !jit::is_float(type)) return true;
  const auto mixes = type == float32 ? may_mix_zeros<std::uint32_t> : may_mix_zeros<std::uint64_t>;
  return !mixes({out, out + outputs * bytes}, {first, next});
}

}  // namespace ingot::cpu::quick
