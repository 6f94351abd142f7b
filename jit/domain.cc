#include "jit/domain.h"

#include <algorithm>
#include <set>

#include "jit/access.h"

namespace ingot::jit {

Domain::Domain(const Fused& fused, const Group& group) : algebra_(&fused.fusion.algebra) {
  const NodeId first = group.stored[0];
  nest.index = group.index;
  for (const int axis : fused.fusion.layouts[first]) {
    const std::int64_t extent = fused.graph[first].shape[axis];
    if (extent > 1) nest.loops.push_back({group.index[axis], extent});
  }
  std::set<Index> distinct;
  const auto note = [&](NodeId id, const Tuple& index) {
    const Place& place = fused.memory.places[id];
    distinct.insert(place.slot < 0 ? index[0] : address_of(*algebra_, index, place.strides));
  };
  for (const NodeId id : group.stored) note(id, group.index);
  for (const Use& read : group.reads) note(read.node, read.index);
  addresses.assign(distinct.begin(), distinct.end());
}

void Domain::substitute(IndexAlgebra::Substitution substitution) {
  for (Index& axis : nest.index) axis = algebra_->substitute(axis, substitution);
  for (Index& address : addresses) address = algebra_->substitute(address, substitution);
}

bool Domain::split_one() {
  for (const Index address : addresses) {
    for (const Term& term : algebra_->sum(address).terms) {
      const Atom* atom = &algebra_->atom(term.atom);
      while (atom->kind == Atom::Kind::quotient || atom->kind == Atom::Kind::remainder) {
        for (auto loop = nest.loops.begin(); loop != nest.loops.end(); ++loop) {
          const std::int64_t inner_extent = atom->number;
          if (algebra_->factor(atom->operand, loop->variable) != 1) continue;
          if (loop->extent <= inner_extent || loop->extent % inner_extent != 0) continue;
          const Loop outer = {algebra_->variable(loop->extent / inner_extent),
                              loop->extent / inner_extent};
          const Loop inner = {algebra_->variable(inner_extent), inner_extent};
          substitute(
              {{loop->variable, algebra_->add(inner.variable, outer.variable, inner_extent)}});
          *loop = inner;
          nest.loops.insert(loop, outer);
          return true;
        }
        atom = &algebra_->atom(algebra_->sum(atom->operand).terms[0].atom);
      }
    }
  }
  return false;
}

void Domain::split_divided() {
  while (split_one()) {
  }
}

void Domain::join(int outer) {
  const Loop first = nest.loops[outer];
  const Loop second = nest.loops[outer + 1];
  const Index joined = algebra_->variable(first.extent * second.extent);
  substitute({{first.variable, algebra_->divide(joined, second.extent)},
              {second.variable, algebra_->modulo(joined, second.extent)}});
  nest.loops[outer] = {joined, first.extent * second.extent};
  nest.loops.erase(nest.loops.begin() + outer + 1);
}

void Domain::join_contiguous() {
  for (int outer = static_cast<int>(nest.loops.size()) - 2; outer >= 0; --outer) {
    const Loop& first = nest.loops[outer];
    const Loop& second = nest.loops[outer + 1];
    const auto is_contiguous = [&](Index address) {
      return algebra_->is_linear_in(address, first.variable) &&
             algebra_->is_linear_in(address, second.variable) &&
             algebra_->factor(address, first.variable) ==
                 algebra_->factor(address, second.variable) * second.extent;
    };
    if (std::ranges::all_of(addresses, is_contiguous)) join(outer);
  }
}

}  // namespace ingot::jit
