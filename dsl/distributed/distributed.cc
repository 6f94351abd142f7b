// Making distributed arrays, reading them, indexing them, and mapping over them.
#include <ingot/distributed.h>

#include <numeric>

#include "dsl/distributed/deriving.h"
#include "dsl/distributed/exchange.h"
#include "dsl/ops/indexing.h"
#include "dsl/ops/update.h"
#include "jit/support/fail.h"
#include "jit/support/shape.h"

namespace ingot {
namespace {

using dsl::Term;
using dsl::TermPointer;

/// An index, taken apart at the split axis.
struct Choice {
  Choice(const Term& x, const std::vector<Index>& given) {
    if (std::ranges::any_of(given, dsl::holds<Array>))
      fail<ArgumentError>(
          "an array cannot index a distributed array; use select for a mask, or gather it first");
    shape = x.model(std::span(given)).shape();
    const auto covered = std::ranges::count_if(given, [](const Index& each) {
      return dsl::holds<Slice>(each) || dsl::holds<std::int64_t>(each);
    });
    const std::vector<Index> others(x.model.ndim() - covered, Slice{});
    rest = given;
    const auto dots = std::ranges::find_if(rest, dsl::holds<Ellipsis>);
    rest.insert(dots != rest.end() ? rest.erase(dots) : dots, others.begin(), others.end());
    if (!x.axis) return;
    for (int passed = 0; dsl::holds<NewAxis>(rest[entry]) || passed++ < *x.axis; ++entry)
      axis += !dsl::holds<std::int64_t>(rest[entry]);
    const auto& value = detail::Access::entry(rest[entry]);
    is_one_row = std::holds_alternative<std::int64_t>(value);
    const std::int64_t row =
        is_one_row ? dsl::checked_position(std::get<std::int64_t>(value), *x.axis, x.extent()) : 0;
    slice = is_one_row ? Slice{row, row + 1} : std::get<Slice>(value);
    rest[entry] = Slice{};
  }

  Shape shape;
  /// With all of the split axis, which is that entry, and becomes that axis of the result.
  std::vector<Index> rest;
  std::size_t entry = 0;
  int axis = 0;
  Slice slice;
  bool is_one_row = false;
};

}  // namespace

Distributed& Distributed::operator=(Distributed other) & noexcept {
  term_ = std::move(other.term_);
  if (term_ != nullptr) term_->is_state = true;
  return *this;
}

const TermPointer& Distributed::term() const {
  if (term_ == nullptr) fail<ArgumentError>("the distributed array was moved from");
  return term_;
}

Shape Distributed::shape() const { return term()->model.shape(); }
std::int64_t Distributed::size() const { return term()->model.size(); }
DType Distributed::dtype() const { return term()->model.dtype(); }
std::optional<int> Distributed::split_axis() const { return term()->axis; }
Slice Distributed::my_slice() const {
  return split_axis() ? Slice{term_->my_rows().begin, term_->my_rows().end} : Slice{};
}

Array Distributed::part() const {
  settle(*term(), dsl::Settling::overlapped);
  dsl::agree(*term_->network, "part", [&] {
    eval(term_->my_part());
    return dsl::form_of(term_->model);
  });
  return term_->part;
}

Array Distributed::gather() const { return gathered(*term()); }

Array Distributed::only_element() const {
  if (size() != 1)
    fail<ShapeError>("item: an array of shape {} has {} elements, not 1", to_string(shape()),
                     size());
  return gather();
}

Distributed Distributed::split_along(Integer axis) const {
  const int own = jit::checked_axis("split_along", axis, ndim());
  const dsl::Bounds even = dsl::even_bounds(shape()[own], term_->network->size());
  const TermPointer result = dsl::chained({dsl::split_along(term_, own, even)}, even);
  settle(*result, dsl::Settling::pending);
  return Distributed(result);
}

Distributed Distributed::at(const std::vector<Index>& indices) const {
  const Choice choice(*term(), indices);
  const auto choose_rest = [rest = choice.rest](const Array& x) { return x(std::span(rest)); };
  if (!split_axis()) return Distributed(dsl::mapped(choose_rest, term_, {}));
  const TermPointer chosen = dsl::mapped(choose_rest, sliced(term_, choice.slice), choice.axis);
  return Distributed(choice.is_one_row
                         ? dsl::replicated(term_->network, squeeze(gathered(*chosen), choice.axis))
                         : chosen);
}

void Distributed::set(std::initializer_list<Index> indices, const AnyOperand& value) & {
  const Choice choice(*term(), indices);
  const TermPointer given = term_for("set", value, *term_);
  std::ignore = dsl::fitted("set", dsl::converted("set", given->model, term_->model), choice.shape);
  if (!split_axis()) {
    Array whole = term_->part;
    whole.set(std::span<const Index>(choice.rest), gathered(*given));
    term_ = dsl::replicated(term_->network, whole);
    return;
  }
  const dsl::Aligned rows =
      choice.is_one_row ? dsl::Aligned{given, {}} : aligned(given, choice.shape, choice.axis);
  term_ = overwritten(
      term_, choice.slice, rows, [choice](Array& x, const Slice& slice, const Array& next) {
        std::vector<Index> index = choice.rest;
        index[choice.entry] = choice.is_one_row ? Index(*slice.start) : Index(slice);
        x.set(std::span<const Index>(index), next);
      });
  term_->is_state = true;
}

Distributed distribute(const Array& whole, Integer axis, std::shared_ptr<Network> network) {
  const TermPointer split =
      Distributed(dsl::replicated(std::move(network), whole)).split_along(axis).term();
  // A view would keep all of the memory.
  return Distributed(dsl::mapped([](const Array& part) { return copy(part); }, split, split->axis));
}

Distributed from_parts(const Array& part, Integer axis, std::shared_ptr<Network> network) {
  if (network == nullptr) fail<ArgumentError>("from_parts: the network is null");
  int own = 0;
  dsl::agree(*network, "from_parts", [&] {
    own = jit::checked_axis("from_parts", axis, part.ndim());
    std::vector<std::int64_t> form = dsl::form_of(part);
    form[own] = -1;
    return form;
  });
  dsl::Bounds bounds(network->size() + 1, INT64_MAX);
  bounds[0] = 0;
  bounds[network->rank() + 1] = part.shape()[own];
  network->keep_least(bounds);
  std::partial_sum(bounds.begin(), bounds.end(), bounds.begin());
  Shape shape = part.shape();
  shape[own] = bounds.back();
  const TermPointer term =
      dsl::new_term(std::move(network), zeros(shape, part.dtype(), part.device()), own, bounds);
  term->part = part;
  return Distributed(term);
}

Distributed detail::settled(Distributed x) {
  settle(*x.term(), dsl::Settling::pending);
  return x;
}

Distributed detail::map_terms(const PartFunction& f, const std::vector<AnyOperand>& operands) {
  const auto first =
      std::ranges::find(operands, 0, [](const AnyOperand& each) { return each.value.index(); });
  std::vector<dsl::Aligned> arrays;
  std::vector<std::optional<Scalar>> numbers;
  int rank = 0;
  for (const AnyOperand& operand : operands) {
    const auto* const number = std::get_if<Scalar>(&operand.value);
    numbers.push_back(number != nullptr ? std::optional(*number) : std::nullopt);
    if (number != nullptr) continue;
    arrays.push_back({term_for("map_parts", operand, *std::get<TermPointer>(first->value)), {}});
    rank = std::max(rank, arrays.back().term->model.ndim());
  }
  // A split axis of extent 1 may be broadcast, and then leads nothing.
  std::optional<int> axis;
  Shape shape = std::vector<std::int64_t>(rank, 1);
  for (const auto& [term, unused] : arrays) {
    if (axis || !term->axis || (term->extent() == 1 && arrays.size() > 1)) continue;
    axis = *term->axis + rank - term->model.ndim();
    shape[*axis] = term->extent();
  }
  for (dsl::Aligned& each : arrays) each = axis ? aligned(each.term, shape, *axis) : each;
  const auto call = [f, numbers](const std::vector<Array>& parts) {
    std::vector<Operand> given;
    given.reserve(numbers.size());
    for (auto part = parts.begin(); const std::optional<Scalar>& number : numbers)
      given.push_back(number ? Operand(*number) : Operand(*part++));
    return f(given);
  };
  return Distributed(dsl::mapped(call, arrays, axis));
}

}  // namespace ingot
