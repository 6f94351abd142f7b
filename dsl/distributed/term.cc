#include "dsl/distributed/term.h"

#include <ranges>
#include <unordered_map>

#include "dsl/core/checker.h"
#include "dsl/core/node.h"
#include "jit/support/fail.h"
#include "runtime/support/polling.h"

namespace ingot::dsl {
namespace {

Rows needed_of(const Term::Source& source, Rows rows) {
  return source.rows ? source.rows(rows) : rows;
}

/// The rows of each term beneath another that some rows of that need.
class Demands {
 public:
  Demands(const Term& root, Rows rows) {
    list(root);
    add(root, rows);
    for (const Term* term : std::views::reverse(order)) {
      for (const Term::Source& source : term->sources) {
        for (const Rows own : stretches[term]) add(*source.term, needed_of(source, own));
      }
    }
  }

  /// Each comes after its sources.
  std::vector<const Term*> order;
  /// Those of one term do not touch.
  std::unordered_map<const Term*, std::vector<Rows>> stretches;

 private:
  void list(const Term& term) {
    if (!stretches.try_emplace(&term).second) return;
    for (const Term::Source& source : term.sources) list(*source.term);
    order.push_back(&term);
  }

  void add(const Term& term, Rows rows) {
    if (rows.empty()) return;
    std::vector<Rows>& known = stretches[&term];
    const auto touches = [&](Rows other) {
      return other.begin <= rows.end && rows.begin <= other.end;
    };
    for (const Rows other : known) {
      if (touches(other)) rows = {std::min(rows.begin, other.begin), std::max(rows.end, other.end)};
    }
    std::erase_if(known, touches);
    known.push_back(rows);
  }
};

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
    // A failure here is for good, so a deadline waits for the next evaluation.
    const runtime::Overwriting unstoppable;
    part = make();
    if (const CheckedCall call("a distributed operation"); call.is_judge())
      CheckedCall::judge(node_of(part));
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
  Demands demands(term, rows);
  std::vector<Need> needs;
  for (const Term* each : demands.order) {
    if (!each->is_settled()) continue;
    for (const Rows stretch : demands.stretches[each]) needs.push_back({each, stretch});
  }
  return needs;
}

Array expression_for(const Term& term, Rows rows, const std::function<Array(const Need&)>& fetch) {
  Demands demands(term, rows);
  std::unordered_map<const Term*, std::vector<Array>> made;
  const auto rows_of = [&](const Term& each, Rows wanted) {
    if (wanted.empty()) return each.zeros_for(wanted);
    if (each.is_settled()) return fetch({&each, wanted});
    const std::vector<Rows>& stretches = demands.stretches[&each];
    const auto found =
        std::ranges::find_if(stretches, [&](Rows stretch) { return stretch.holds(wanted); });
    return rows_in(made[&each][found - stretches.begin()], *each.axis, wanted - found->begin);
  };
  // An array is let go after its last use, since one that is held may be stored.
  std::unordered_map<const Term*, int> uses;
  for (const Term* each : demands.order) {
    for (const Term::Source& source : each->sources) ++uses[source.term.get()];
  }
  for (const Term* each : demands.order) {
    if (each->is_settled()) continue;
    for (const Rows stretch : demands.stretches[each]) {
      std::vector<Array> operands;
      operands.reserve(each->sources.size());
      for (const Term::Source& source : each->sources)
        operands.push_back(rows_of(*source.term, needed_of(source, stretch)));
      made[each].push_back(each->combine(stretch, operands));
    }
    for (const Term::Source& source : each->sources) {
      if (--uses[source.term.get()] == 0) made.erase(source.term.get());
    }
  }
  return rows_of(term, rows);
}

}  // namespace ingot::dsl
