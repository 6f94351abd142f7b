#include "jit/schedule/domain.h"

#include <algorithm>

namespace ingot::jit {

Domain::Domain(const Fused& fused, const Cluster& cluster, std::vector<Range> box)
    : box(std::move(box)), algebra_(&fused.fusion.algebra) {
  nest.index.resize(cluster.shape.size());
  for (const int axis : cluster.order) {
    const auto [low, high] = this->box[axis];
    const Loop loop = {algebra_->variable(high - low + 1), high - low + 1};
    nest.index[axis] = algebra_->shift(loop.variable, low);
    size_ *= (loop.extent.is_constant() ? loop.extent : cluster.shape[axis]).value();
    if (loop.extent > 1) nest.loops.push_back(loop);
  }
  survey = jit::survey(fused, cluster, nest.index);
}

void Domain::substitute(IndexAlgebra::Substitution substitution) {
  const auto update = [&](List<Index>& indices) {
    for (Index& index : indices) index = algebra_->substitute(index, substitution);
  };
  update(nest.index);
  update(survey.addresses);
  for (Use& reduction : survey.reductions) update(reduction.index);
}

void Domain::narrow(int loop, Size begin, Size end) {
  const Index variable = algebra_->variable(end - begin);
  size_ = size_ / nest.loops[loop].extent.fixed() * (end - begin).fixed();
  substitute({{nest.loops[loop].variable, algebra_->shift(variable, begin)}});
  nest.loops[loop] = {variable, end - begin};
  if (end - begin == 1) nest.loops.erase(nest.loops.begin() + loop);
}

void Domain::split(int loop, Size inner_extent) {
  const Size outer_extent = nest.loops[loop].extent / inner_extent;
  const Loop outer = {algebra_->variable(outer_extent), outer_extent};
  const Loop inner = {algebra_->variable(inner_extent), inner_extent};
  substitute(
      {{nest.loops[loop].variable, algebra_->add(inner.variable, outer.variable, inner_extent)}});
  nest.loops[loop] = inner;
  nest.loops.insert(nest.loops.begin() + loop, outer);
}

bool Domain::split_one() {
  for (const Index address : survey.addresses) {
    for (const Term& term : algebra_->sum(address).terms) {
      const Atom* atom = &algebra_->atom(term.atom);
      while (atom->kind == Atom::Kind::quotient || atom->kind == Atom::Kind::remainder) {
        for (auto loop = nest.loops.begin(); loop != nest.loops.end(); ++loop) {
          const Size inner_extent = atom->number;
          if (loop->fixed || loop->per_row > 0 ||
              algebra_->factor(atom->operand, loop->variable) != 1)
            continue;
          if (!divides(inner_extent, loop->extent) || loop->extent <= inner_extent) continue;
          split(static_cast<int>(loop - nest.loops.begin()), inner_extent);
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
  nest.loops[outer] = {.variable = joined,
                       .extent = first.extent * second.extent,
                       .per_row = first.per_row == 0 ? 0 : first.per_row * second.extent.fixed()};
  nest.loops.erase(nest.loops.begin() + outer + 1);
}

void Domain::join_contiguous() {
  for (int outer = static_cast<int>(nest.loops.size()) - 2; outer >= 0; --outer) {
    const Loop& first = nest.loops[outer];
    const Loop& second = nest.loops[outer + 1];
    const auto is_contiguous = [&](Index address) {
      return algebra_->is_linear_in(address, first.variable) &&
             algebra_->is_linear_in(address, second.variable) &&
             same(algebra_->factor(address, first.variable),
                  algebra_->factor(address, second.variable) * second.extent);
    };
    if (!first.fixed && !second.fixed && std::ranges::all_of(survey.addresses, is_contiguous))
      join(outer);
  }
}

}  // namespace ingot::jit
