#include "dsl/distributed/term.h"

#include "jit/support/fail.h"

namespace ingot::dsl {
namespace {

Rows needed_of(const Term::Source& source, Rows rows) {
  return source.rows ? source.rows(rows) : rows;
}

void add_needs(const Term& term, Rows rows, std::vector<Need>& needs) {
  if (rows.empty()) return;
  for (const Term::Source& source : term.sources)
    add_needs(*source.term, needed_of(source, rows), needs);
  if (!term.is_settled()) return;
  const auto touches = [&](const Need& known) {
    return known.settled == &term && known.rows.begin <= rows.end && rows.begin <= known.rows.end;
  };
  for (const Need& known : needs) {
    if (touches(known))
      rows = {std::min(rows.begin, known.rows.begin), std::max(rows.end, known.rows.end)};
  }
  std::erase_if(needs, touches);
  needs.push_back({&term, rows});
}

TermPointer unsplit_term(std::shared_ptr<Network> network, const Array& model) {
  if (network == nullptr)
    fail<ArgumentError>("a distributed array needs a network, and this one is null");
  return std::make_shared<Term>(Term{std::move(network), zeros_like(model)});
}

}  // namespace

Bounds even_bounds(std::int64_t extent, int ranks) {
  Bounds bounds(ranks + 1);
  for (int rank = 0; rank <= ranks; ++rank)
    bounds[rank] = extent / ranks * rank + std::min<std::int64_t>(rank, extent % ranks);
  return bounds;
}

std::vector<Index> index_for(int axis, Rows rows) {
  std::vector<Index> index(axis, Slice{});
  index.emplace_back(rows.empty() ? Slice{0, 0} : Slice{rows.begin, rows.end});
  return index;
}

const Array& Term::my_part() const {
  if (failure) std::rethrow_exception(failure);
  return part;
}

Array Term::zeros_for(Rows rows) const {
  Shape shape = model.shape();
  shape[*axis] = rows.size();
  return zeros(shape, model.dtype(), model.device());
}

void Term::attempt(const std::function<Array()>& make) {
  try {
    if (!failure) part = make();
  } catch (...) {
    failure = std::current_exception();
  }
}

TermPointer new_term(std::shared_ptr<Network> network, const Array& model, int axis,
                     Bounds bounds) {
  TermPointer term = unsplit_term(std::move(network), model);
  term->axis = axis;
  term->bounds = std::move(bounds);
  return term;
}

TermPointer replicated(std::shared_ptr<Network> network, const Array& whole) {
  TermPointer term = unsplit_term(std::move(network), whole);
  term->part = whole;
  return term;
}

std::vector<Need> needs_of(const Term& term, Rows rows) {
  std::vector<Need> needs;
  add_needs(term, rows, needs);
  return needs;
}

Array expression_for(const Term& term, Rows rows, const std::function<Array(const Need&)>& fetch) {
  if (rows.empty()) return term.zeros_for(rows);
  if (term.is_settled()) return fetch({&term, rows});
  std::vector<Array> operands;
  operands.reserve(term.sources.size());
  for (const Term::Source& source : term.sources)
    operands.push_back(expression_for(*source.term, needed_of(source, rows), fetch));
  return term.combine(rows, operands);
}

}  // namespace ingot::dsl
