#include "jit/fusion/tiling.h"

#include <algorithm>
#include <array>

#include "jit/graph/access.h"
#include "jit/passes/contractions.h"

namespace ingot::jit {
namespace {

enum Role : std::uint8_t { batch_role, row_role, column_role };

Size extent_of(const IndexAlgebra& algebra, Index variable) {
  return algebra.range(variable).high + 1;
}

void substitute(IndexAlgebra& algebra, Tuple& index, IndexAlgebra::Substitution substitution) {
  for (Index& axis : index) axis = algebra.substitute(axis, substitution);
}

bool depends_only_on(const IndexAlgebra& algebra, std::span<const Index> indices,
                     std::initializer_list<Index> allowed) {
  return std::ranges::all_of(indices, [&](Index index) {
    return std::ranges::all_of(algebra.variables(index),
                               [&](Index each) { return std::ranges::count(allowed, each) > 0; });
  });
}

}  // namespace

Size run_length(const IndexAlgebra& algebra, std::span<const Index> indices, Index variable) {
  Size least = 0;
  for (const Index index : indices) {
    for (const Term& term : algebra.sum(index).terms) {
      const Atom& atom = algebra.atom(term.atom);
      if (atom.kind == Atom::Kind::variable || !algebra.depends_on(term.atom, variable)) continue;
      const bool divides = atom.kind == Atom::Kind::quotient || atom.kind == Atom::Kind::remainder;
      const Size own = divides && algebra.factor(atom.operand, variable).is(1)
                           ? atom.number
                           : run_length(algebra, {&atom.operand, 1}, variable);
      if (own.value() > 1 && (least.is(0) || own.value() < least.value())) least = own;
    }
  }
  return least;
}

std::optional<Tiling> find_tiling(IndexAlgebra& algebra, const Sizes& shape, const AxisOrder& order,
                                  const Tuple& variables, Tuple wanted,
                                  IndexAlgebra::Substitution& renaming) {
  // A loop that a reshape divides becomes two.
  Tuple loops;
  for (const int axis : order) {
    if (shape[axis] > 1) loops.push_back(variables[axis]);
  }
  Tuple index = variables;
  for (auto k = std::ssize(loops); k-- > 0;) {
    const Size extent = extent_of(algebra, loops[k]);
    const Size run = run_length(algebra, wanted, loops[k]);
    if (run.is(0) || !divides(run, extent) || extent <= run) continue;
    const Index outer = algebra.variable(extent / run);
    const Index inner = algebra.variable(run);
    const IndexAlgebra::Substitution split = {{loops[k], algebra.add(inner, outer, run)}};
    substitute(algebra, wanted, split);
    substitute(algebra, index, split);
    loops[k] = inner;
    loops.insert(loops.begin() + k++, outer);
  }

  std::array<Tuple, 3> by_role;
  Role fastest = column_role;
  for (const Index loop : loops) {
    const auto moves = [&](Index axis) { return algebra.depends_on(axis, loop); };
    const std::array roles = {
        std::ranges::any_of(std::span(wanted).first(wanted.size() - 2), moves),
        moves(wanted.end()[-2]), moves(wanted.back())};
    if (std::ranges::count(roles, true) != 1) return std::nullopt;
    fastest = static_cast<Role>(std::ranges::find(roles, true) - roles.begin());
    by_role[fastest].push_back(loop);
  }
  if (fastest == row_role) std::swap(by_role[row_role], by_role[column_role]);

  IndexAlgebra::Substitution joined;
  const auto join = [&](Role role, Size& count) {
    Sizes extents;
    for (const Index loop : by_role[role]) extents.push_back(extent_of(algebra, loop));
    count = element_count(extents);
    const Index variable = algebra.variable(count);
    for (std::size_t k = 0; const Index digit : unflatten(algebra, variable, extents))
      joined[by_role[role][k++]] = digit;
    return variable;
  };
  Tiling tiling;
  tiling.batch = join(batch_role, tiling.batches);
  tiling.row = join(row_role, tiling.rows);
  tiling.column = join(column_role, tiling.columns);
  if (tiling.rows <= thin_product || tiling.columns <= thin_product) return std::nullopt;
  substitute(algebra, index, joined);
  for (std::size_t axis = 0; axis < index.size(); ++axis) renaming[variables[axis]] = index[axis];
  return tiling;
}

std::optional<int> left_operand(const IndexAlgebra& algebra, const Tiling& tiling,
                                const Tuple& index) {
  if (!depends_only_on(algebra, std::span(index).first(index.size() - 2), {tiling.batch}))
    return std::nullopt;
  const auto follows = [&](Index axis, Index variable) {
    return std::ranges::equal(algebra.variables(axis), std::array{variable});
  };
  for (const int left : {0, 1}) {
    if (follows(index.end()[left - 2], tiling.row) &&
        follows(index.end()[-1 - left], tiling.column))
      return left;
  }
  return std::nullopt;
}

bool are_whole_rows(const IndexAlgebra& algebra, const Tiling& tiling,
                    std::span<const Tuple> indices) {
  const std::span<const Index> row = std::span(indices[0]).first(indices[0].size() - 1);
  return depends_only_on(algebra, row.first(row.size() - 1), {tiling.batch}) &&
         std::ranges::equal(algebra.variables(row.back()), std::array{tiling.row}) &&
         std::ranges::all_of(indices, [&](const Tuple& index) {
           return std::ranges::equal(row, std::span(index).first(row.size()));
         });
}

}  // namespace ingot::jit
