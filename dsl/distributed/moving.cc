#include "dsl/distributed/moving.h"

#include <unordered_set>

#include "dsl/distributed/exchange.h"

namespace ingot::dsl {
namespace {

Array joined(const std::vector<Array>& pieces, int axis) {
  return pieces.size() == 1 ? pieces[0] : concat(pieces, {.axis = axis});
}

Array my_rows_of(const Need& need) {
  const Term& term = *need.settled;
  return rows_in(term.my_part(), *term.axis, need.rows - term.my_rows().begin);
}

bool has_all(int rank, const std::vector<Need>& needs) {
  return std::ranges::all_of(
      needs, [&](const Need& need) { return need.settled->rows_of(rank).holds(need.rows); });
}

std::vector<std::int64_t> layout_of(const Term& term) {
  std::vector<std::int64_t> numbers = form_of(term.model);
  numbers.push_back(*term.axis);
  numbers.insert(numbers.end(), term.bounds.begin(), term.bounds.end());
  return numbers;
}

class Settler {
 public:
  explicit Settler(Term& term)
      : term_(term), network_(*term.network), me_(network_.rank()), mine_(term.my_rows()) {
    for (int rank = 0; rank < network_.size(); ++rank) {
      const std::vector<Need> needs = needs_of(term, term.rows_of(rank));
      if (has_all(rank, needs)) continue;
      travels_ = true;
      for (const auto& [settled, rows] : needs)
        terms_.insert(terms_.end(), {rank, rows.begin, rows.end});
      for (const Need& need : needs) rank == me_ ? expect(need) : owe(need, rank);
    }
  }

  void run(Settling manner) {
    if (!travels_) return term_.attempt([&] { return expression(mine_); });
    Exchange exchange(network_, "an exchange of halos", terms_, [&](Exchange::Post& post) {
      for (const auto& [to, need] : owed_) post.outgoing.emplace_back(to, my_rows_of(need));
      for (const auto& [from, need] : expected_)
        post.incoming.emplace_back(from, need.settled->zeros_for(need.rows));
    });
    const Rows inside = manner == Settling::overlapped ? interior() : Rows();
    const Rows borders[] = {{mine_.begin, inside.begin}, {inside.end, mine_.end}};
    std::optional<Array> part;
    if (!inside.empty()) {
      part = evaluated([&] {
        return joined(
            {term_.zeros_for(borders[0]), expression(inside), term_.zeros_for(borders[1])},
            *term_.axis);
      });
    }
    arrived_ = exchange.finish();
    const auto add_borders = [&] {
      for (const Rows border : borders) {
        if (!border.empty())
          part->set(std::span<const Index>(index_for(*term_.axis, border - mine_.begin)),
                    expression(border));
      }
      return std::move(*part);
    };
    if (part) part = evaluated(add_borders);
    term_.attempt([&] { return part ? *part : expression(mine_); });
  }

 private:
  void owe(const Need& need, int to) {
    if (const Rows rows = need.rows & need.settled->my_rows(); !rows.empty())
      owed_.push_back({to, {need.settled, rows}});
  }

  void expect(const Need& need) {
    for (int from = 0; from < network_.size(); ++from) {
      const Rows rows = need.rows & need.settled->rows_of(from);
      if (from != me_ && !rows.empty()) expected_.push_back({from, {need.settled, rows}});
    }
  }

  /// Rows around the middle that need nothing from elsewhere.
  [[nodiscard]] Rows interior() const {
    const std::int64_t middle = mine_.begin + mine_.size() / 2;
    const auto is_own = [&](Rows rows) { return has_all(me_, needs_of(term_, rows)); };
    Rows inside = mine_;
    for (std::int64_t margin = 1; !is_own({inside.begin, middle}); margin *= 2)
      inside.begin = mine_.begin + margin;
    for (std::int64_t margin = 1; !is_own({middle, inside.end}); margin *= 2)
      inside.end = mine_.end - margin;
    return 2 * inside.size() > mine_.size() && inside.begin <= middle && middle <= inside.end &&
                   is_own(inside)
               ? inside
               : Rows();
  }

  [[nodiscard]] Array fetch(const Need& need) const {
    const Term& term = *need.settled;
    std::vector<Array> pieces;
    for (Rows left = need.rows; !left.empty(); left.begin += pieces.back().shape()[*term.axis]) {
      const Rows next = {left.begin, left.begin + 1};
      if (term.my_rows().holds(next)) {
        pieces.push_back(my_rows_of({&term, left & term.my_rows()}));
        continue;
      }
      const auto found = std::ranges::find_if(expected_, [&](const auto& each) {
        return each.second.settled == &term && each.second.rows.holds(next);
      });
      const Rows rows = found->second.rows;
      pieces.push_back(
          rows_in(arrived_[found - expected_.begin()], *term.axis, (left & rows) - rows.begin));
    }
    return joined(pieces, *term.axis);
  }

  [[nodiscard]] Array expression(Rows rows) const {
    return expression_for(term_, rows, std::bind_front(&Settler::fetch, this));
  }

  Term& term_;
  Network& network_;
  int me_;
  Rows mine_;
  bool travels_ = false;
  /// What every rank must have found alike.
  std::vector<std::int64_t> terms_ = layout_of(term_);
  /// Each with the other rank.
  std::vector<std::pair<int, Need>> owed_;
  std::vector<std::pair<int, Need>> expected_;
  std::vector<Array> arrived_;
};

/// Gives each rank what `cut` takes for it from every part, joined along the split axis.
Array all_to_all(Term& term, std::string_view purpose,
                 const std::function<Array(const Array&, int rank)>& cut) {
  settle(term, Settling::pending);
  const int me = term.network->rank();
  std::vector<Array> pieces;
  Exchange exchange(*term.network, purpose, layout_of(term), [&](Exchange::Post& post) {
    eval(term.my_part());
    for (int rank = 0; rank < term.network->size(); ++rank) {
      const Array given = cut(term.part, rank);
      pieces.push_back(rank == me ? given : cut(term.zeros_for(term.rows_of(rank)), me));
      if (rank != me && given.size() > 0) post.outgoing.emplace_back(rank, given);
      if (rank != me && pieces.back().size() > 0) post.incoming.emplace_back(rank, pieces.back());
    }
  });
  const std::vector<Array> arrived = exchange.finish();
  for (int rank = 0, next = 0; rank < term.network->size(); ++rank) {
    if (rank != me && pieces[rank].size() > 0) pieces[rank] = arrived[next++];
  }
  return joined(pieces, *term.axis);
}

/// The nearest states beneath a term that are not settled, from the oldest.
std::vector<TermPointer> states_beneath(const Term& root) {
  std::vector<TermPointer> states;
  std::unordered_set<const Term*> seen;
  for (std::vector<const Term*> left = {&root}; !left.empty();) {
    const Term* const term = left.back();
    left.pop_back();
    for (const Term::Source& source : term->sources) {
      if (source.term->is_settled() || !seen.insert(source.term.get()).second) continue;
      source.term->is_state ? states.push_back(source.term) : left.push_back(source.term.get());
    }
  }
  std::ranges::stable_sort(states, {}, &Term::depth);
  return states;
}

bool may_take_another_step(const Term& term) {
  constexpr int most_steps = 16;
  constexpr std::size_t least_bytes = 4 << 20;
  constexpr std::int64_t rows_for_halo = 16;
  if (!term.is_state || term.model.bytes() / term.network->size() < least_bytes) return false;
  int steps = 1;
  for (std::vector<TermPointer> before = states_beneath(term); !before.empty();
       before = states_beneath(*before[0])) {
    if (before.size() > 1 || ++steps >= most_steps) return false;
  }
  const int rank = term.network->size() / 2;
  std::int64_t halo = 0;
  for (const auto& [settled, rows] : needs_of(term, term.rows_of(rank)))
    halo += rows.size() - (rows & settled->rows_of(rank)).size();
  return halo * rows_for_halo <= term.rows_of(rank).size();
}

}  // namespace

std::optional<Array> evaluated(const std::function<Array()>& make) {
  try {
    Array x = make();
    eval(x);
    return x;
  } catch (...) {
    return std::nullopt;
  }
}

void limit_halos(Term& term) {
  if (!term.is_settled() && !may_take_another_step(term)) settle(term, Settling::overlapped);
}

void settle(Term& term, Settling manner) {
  if (term.is_settled()) return;
  // Unless this is their next step, the loop will go on from those states, and would compute them
  // again.
  if (const std::vector<TermPointer> states = states_beneath(term);
      !term.is_state || states.size() > 1) {
    for (const TermPointer& state : states) settle(*state, Settling::overlapped);
  }
  Settler(term).run(manner);
  term.sources.clear();
  term.combine = {};
  term.depth = 0;
}

Array gathered(Term& term) {
  return term.axis ? all_to_all(term, "an exchange of parts",
                                [](const Array& part, int /*rank*/) { return part; })
                   : term.part;
}

TermPointer split_along(const TermPointer& term, int axis, const Bounds& bounds) {
  if (term->axis == axis) return term;
  TermPointer result = new_term(term->network, term->model, axis, bounds);
  if (term->axis) {
    result->part = all_to_all(
        *term, "a change of the split axis",
        [&](const Array& part, int rank) { return rows_in(part, axis, result->rows_of(rank)); });
  } else {
    result->combine = [whole = term->part, axis](Rows rows, const auto& /*none*/) {
      return rows_in(whole, axis, rows);
    };
  }
  return result;
}

}  // namespace ingot::dsl
