#include "dsl/python/deferred.h"

#include <ingot/elementwise.h>
#include <ingot/views.h>

#include "dsl/ops/positions.h"
#include "dsl/ops/update.h"
#include "dsl/python/local.h"
#include "dsl/python/values.h"
#include "jit/support/types.h"
#include "runtime/graph/loans.h"

namespace ingot::python {
namespace {

using dsl::Node;
using dsl::node_of;
using dynamic::Value;

/// The arithmetic is done for elements that are not chosen too, so it may cost little more than
/// reading them does. A dearer op may also be slow on just the values that the mask leaves out.
constexpr int dearest_op = info(jit::Op::sqrt).cost;
constexpr int most_cost = 40;
constexpr int complex_factor = 6;

/// Each keeps a whole array alive for what may be a few of its elements.
constexpr std::size_t most_deferred = 4;

/// Oldest first.
std::vector<const Deferral*>& deferrals() {
  static auto* const all = new std::vector<const Deferral*>;
  return *all;
}

/// Takes the elements of all but the newest so many. One that has no room for them stays as it is,
/// so that the error comes from its own use.
void end_all_but(std::size_t newest) {
  std::vector<nb::object> arrays;
  for (std::size_t k = 0; k + newest < deferrals().size(); ++k) {
    // The callbacks of its weak references may be running.
    if (const nb::handle array = deferrals()[k]->array; Py_REFCNT(array.ptr()) > 0)
      arrays.push_back(nb::borrow(array));
  }
  for (const nb::object& array : arrays) {
    try {
      std::ignore = object_of(array).peek();
    } catch (const MemoryError&) {
      continue;
    }
  }
}

/// Not if the program may go on to change memory that the mask reads, or is short of memory.
bool may_wait(const Array& mask) {
  const std::scoped_lock lock(runtime::graph_lock());
  return !runtime::has_snapshots() && !node_of(mask).device().pool().has_limit();
}

/// A condition that is written twice is recorded twice. This needs the graph lock.
bool are_alike(const Node& a, const Node& b, int& budget) {
  if (&a == &b) return true;
  if (--budget < 0 || a.type() != b.type() || &a.device() != &b.device() ||
      !std::ranges::equal(a.shape(), b.shape()))
    return false;
  if (a.placement() != nullptr || b.placement() != nullptr) {
    return a.placement() != nullptr && b.placement() != nullptr &&
           a.placement()->storage == b.placement()->storage &&
           a.placement()->offset == b.placement()->offset &&
           a.placement()->strides == b.placement()->strides;
  }
  return (a.kind() == jit::NodeKind::map || a.is_view() || a.is_number()) && a.kind() == b.kind() &&
         a.header().op == b.header().op &&
         std::ranges::equal(a.attribute_words(), b.attribute_words()) &&
         std::ranges::equal(a.operands(), b.operands(), [&](const Node* x, const Node* y) {
           return are_alike(*x, *y, budget);
         });
}

bool is_same_mask(const Array& a, const Array& b) {
  int budget = 32;
  const std::scoped_lock lock(runtime::graph_lock());
  return are_alike(node_of(a), node_of(b), budget);
}

/// By a sample of a mask that is at hand. Its few positions are then quicker than any pass over the
/// other arrays.
bool is_sparse(const Object& mask) {
  constexpr std::int64_t samples = 61;
  Look look;
  Local elements;
  if (!look.at(mask, elements) || !elements.is_dense()) return false;
  const std::int64_t step = (elements.size() - samples) / samples | 1;
  int trues = 0;
  for (std::int64_t k = 0; k < samples; ++k) trues += elements.first[k * step] != std::byte{0};
  return trues < samples / 8;
}

/// If the key is a mask with an element for each of the base's, and neither can change or fail.
std::optional<Array> whole_mask(Object& base, PyObject* key) {
  if (!is_array(key) || !dsl::may_act_at_once()) return std::nullopt;
  const auto is_safe = [](const Array* x) { return x != nullptr && !node_of(*x).may_fail(); };
  Object& mask = own_object(key);
  if (!is_safe(mask.whole_value()) || node_of(*mask.whole_value()).type() != bool_ ||
      !is_safe(base.whole_value()) || !std::ranges::equal(base.shape(), mask.shape()) ||
      &node_of(*mask.whole_value()).device() != &node_of(*base.whole_value()).device())
    return std::nullopt;
  return mask.operand();
}

nb::object deferred(nb::object array, const Array& everywhere, std::shared_ptr<Deferral::Mask> mask,
                    int cost) {
  if (!array.is_valid()) array = to_python(everywhere);
  own_object(array.ptr())
      .defer(everywhere, std::make_shared<Deferral>(array, std::move(mask), cost));
  end_all_but(most_deferred);
  return array;
}

/// Only a square or a root is a cheap power in every type.
int cost_of(jit::Op op, Objects operands) {
  if (op == jit::Op::pow && PyLong_CheckExact(operands[1]) &&
      nb::handle(operands[1]).equal(nb::int_(2)))
    return info(jit::Op::square).cost;
  if (op == jit::Op::pow && PyFloat_CheckExact(operands[1])) {
    const double exponent = PyFloat_AS_DOUBLE(operands[1]);
    if (exponent == 2 || exponent == 0.5) return info(jit::Op::sqrt).cost;
  }
  return info(op).cost;
}

bool is_plain_scalar(PyObject* object) {
  if (!is_array(object)) return is_weak(object) || PyFloat_Check(object);
  return own_object(object).rank() == 0 && own_object(object).whole_value() != nullptr;
}

}  // namespace

Deferral::Deferral(nb::handle array, std::shared_ptr<Mask> mask, int cost)
    : array(array), mask(std::move(mask)), cost(cost) {
  deferrals().push_back(this);
}

Deferral::~Deferral() { std::erase(deferrals(), this); }

Array chosen_from(const Array& everywhere, Deferral::Mask& mask) {
  if (!mask.positions) mask.positions = dsl::true_positions(reshape(mask.value, everywhere.size()));
  return settled_if_small(
      dsl::look_up(reshape(everywhere, everywhere.size()), Array(*mask.positions)));
}

void end_deferrals() {
  if (!deferrals().empty()) end_all_but(0);
}

nb::object defer_read(Object& base, PyObject* key) {
  const std::optional<Array> given = whole_mask(base, key);
  if (!given || given->size() <= most_on_the_spot) return {};
  const bool waits = !is_sparse(own_object(key)) && may_wait(*given);
  const Array everywhere = base.operand();
  std::shared_ptr<Deferral::Mask> mask = deferrals().empty() ? nullptr : deferrals().back()->mask;
  if (mask == nullptr || !is_same_mask(mask->value, *given)) {
    mask = std::make_shared<Deferral::Mask>(Deferral::Mask{*given});
    end_deferrals();
  }
  return waits && !mask->positions ? deferred({}, everywhere, std::move(mask), 0) : nb::object();
}

nb::object defer_op(jit::Op op, Objects operands, bool in_place,
                    const std::function<Value(std::span<const Value>)>& compute) {
  const int own_cost = cost_of(op, operands);
  if (own_cost > dearest_op || !dsl::may_act_at_once() || (in_place && !is_deferred(operands[0])))
    return {};
  std::shared_ptr<Deferral::Mask> mask;
  std::vector<Value> values(operands.size());
  int cost = 0;
  bool is_complex = false;
  for (std::size_t k = 0; k < operands.size(); ++k) {
    if (!is_deferred(operands[k])) continue;
    const Object& x = own_object(operands[k]);
    if (mask != nullptr && !is_same_mask(mask->value, x.deferral()->mask->value)) return {};
    mask = x.deferral()->mask;
    values[k] = x.everywhere();
    cost += x.deferral()->cost;
    is_complex |= jit::is_complex(x.everywhere().dtype());
  }
  cost += own_cost * (is_complex ? complex_factor : 1);
  if (cost > most_cost || mask->positions || !may_wait(mask->value)) return {};
  Converter converter(mask->value.device());
  for (std::size_t k = 0; k < operands.size(); ++k) {
    if (const auto* const array = values[k].get<Array>()) {
      converter.note(*array);
    } else {
      if (!is_plain_scalar(operands[k])) return {};
      values[k] = converter.convert(operands[k]);
    }
  }
  converter.finish();
  Array result;
  try {
    result = *compute(values).get<Array>();
  } catch (const Error&) {
    // The ordinary way will say it with the right shapes.
    return {};
  }
  // Recording may let another thread take the target's elements, and change them.
  const bool is_overtaken =
      in_place && (!is_deferred(operands[0]) || &node_of(own_object(operands[0]).everywhere()) !=
                                                    &node_of(*values[0].get<Array>()));
  if (node_of(result).may_fail() || is_overtaken) return {};
  return deferred(in_place ? nb::borrow(operands[0]) : nb::object(), result, std::move(mask), cost);
}

bool write_deferred(Object& base, PyObject* key, PyObject* value) {
  if (!is_deferred(value)) return false;
  const Array everywhere = own_object(value).everywhere();
  const Array own_mask = own_object(value).deferral()->mask->value;
  const std::optional<Array> mask = whole_mask(base, key);
  if (!mask || !is_same_mask(*mask, own_mask) ||
      jit::kind_of(everywhere.dtype()) > jit::kind_of(base.peek().dtype()))
    return false;
  return base.memory() == Memory::own && base.try_update([&](const Array& old) {
    return select(*mask, dsl::converted("set", everywhere, old), old);
  });
}

}  // namespace ingot::python
