// Updates in which a repeated position counts each time.
#include <ingot/gather.h>

#include <algorithm>

#include "dsl/ops/accumulation.h"
#include "dsl/ops/apply.h"
#include "dsl/ops/indexing.h"
#include "dsl/ops/update.h"

namespace ingot {
namespace {

using jit::Op;

Array scattered(jit::Indexer indexer, Op op, const Array& x, std::span<const Index> indices,
                const Operand& value) {
  const std::string_view caller = to_string(indexer);
  if (op != Op::add) dsl::check_ordered(caller, x);
  const Array terms = dsl::converted(caller, value, x);
  if (!dsl::may_repeat(indices)) {
    return dsl::updated(x, indices, terms, [&](const Array& old, const Operand& each) {
      const Array fitted = dsl::fitted(caller, *each.array(), old.shape());
      return dsl::combined(op, old, fitted);
    });
  }
  if (std::ranges::any_of(indices, dsl::is_mask)) {
    const auto [source, plain] = dsl::without_masks(x, indices);
    return dsl::restored(scattered(indexer, op, source, plain, terms), x);
  }
  dsl::View view = dsl::choose(x, indices, indexer);
  return view.scatter(op, dsl::fitted(caller, terms, view.shape()));
}

}  // namespace

Array scatter_add(const Array& x, std::span<const Index> indices, const Operand& value) {
  return scattered(jit::Indexer::scatter_add, Op::add, x, indices, value);
}
Array scatter_add(const Array& x, std::initializer_list<Index> indices, const Operand& value) {
  return scatter_add(x, std::span(indices), value);
}
Array scatter_add(const Array& x, const Index& index, const Operand& value) {
  return scatter_add(x, std::span(&index, 1), value);
}

Array scatter_min(const Array& x, std::span<const Index> indices, const Operand& value) {
  return scattered(jit::Indexer::scatter_min, Op::minimum, x, indices, value);
}
Array scatter_min(const Array& x, std::initializer_list<Index> indices, const Operand& value) {
  return scatter_min(x, std::span(indices), value);
}
Array scatter_min(const Array& x, const Index& index, const Operand& value) {
  return scatter_min(x, std::span(&index, 1), value);
}

Array scatter_max(const Array& x, std::span<const Index> indices, const Operand& value) {
  return scattered(jit::Indexer::scatter_max, Op::maximum, x, indices, value);
}
Array scatter_max(const Array& x, std::initializer_list<Index> indices, const Operand& value) {
  return scatter_max(x, std::span(indices), value);
}
Array scatter_max(const Array& x, const Index& index, const Operand& value) {
  return scatter_max(x, std::span(&index, 1), value);
}

Array scatter_prod(const Array& x, std::span<const Index> indices, const Operand& value) {
  return scattered(jit::Indexer::scatter_prod, Op::multiply, x, indices, value);
}
Array scatter_prod(const Array& x, std::initializer_list<Index> indices, const Operand& value) {
  return scatter_prod(x, std::span(indices), value);
}
Array scatter_prod(const Array& x, const Index& index, const Operand& value) {
  return scatter_prod(x, std::span(&index, 1), value);
}

}  // namespace ingot
