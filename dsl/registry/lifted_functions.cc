#include "dsl/registry/lifted_functions.h"

#include "dsl/dynamic/confinement.h"
#include "dsl/dynamic/convert.h"
#include "dsl/lifted/lifted_code.h"
#include "dsl/registry/bind.h"
#include "dsl/registry/registry.h"
#include "jit/support/fail.h"

namespace ingot::registry {
namespace {

using namespace dynamic;

Value one_or_tuple(std::vector<Array> results) {
  return results.size() == 1 ? Value(std::move(results[0])) : Value(std::move(results));
}

/// A struct is a tuple, and counts member by member. The values keep what the operands refer to.
void flatten(const Value& value, std::string_view caller, std::vector<Value>& values) {
  const auto* const items = value.get<Sequence>();
  if (items != nullptr && items->type() == Sequence::Type::tuple) {
    for (const Value& item : items->items()) flatten(item, caller, values);
  } else if (value.is_operand() || items != nullptr) {
    values.push_back(items != nullptr ? Value(to_array(value)) : value);
  } else {
    fail<TypeError>("{}: an argument is an array, a number or a tuple of them, not {}", caller,
                    describe(value));
  }
}

class Flat {
 public:
  Flat(const Value& value, std::string_view caller) {
    if (const auto* const items = value.get<Sequence>()) charge_items(items->weight());
    flatten(value, caller, values_);
    operands.reserve(values_.size());
    for (const Value& each : values_) operands.push_back(each.operand());
  }

  std::vector<Operand> operands;

 private:
  std::vector<Value> values_;
};

const ingot::Function& lifted_of(const Value& f, std::string_view caller) {
  if (const auto* function = f.get<const Callable*>(); function != nullptr && (*function)->lifted)
    return *(*function)->lifted;
  fail<TypeError>("{}: 'f' must be a lifted C++ function, not {}; give one with --functions",
                  caller, describe(f));
}

Value scan_values(const Value& f, const Value& init, const Value& x, std::int64_t axis,
                  bool reverse) {
  return one_or_tuple(dsl::scan_with(lifted_of(f, "scan"), Flat(init, "scan").operands,
                                     Flat(x, "scan").operands, axis, reverse));
}

Value reduce_values(const Value& f, const Value& init, const Value& x, const Axes& axis,
                    bool keepdims) {
  return one_or_tuple(dsl::reduce_with(lifted_of(f, "reduce"), Flat(init, "reduce").operands,
                                       Flat(x, "reduce").operands, {axis, keepdims}));
}

}  // namespace

Callable callable(const ingot::Function& lifted) {
  const jit::Routine& routine = detail::LiftedCode::of(lifted).routine;
  Callable function(routine.name, "*arguments", Callable::Body([lifted, &routine](Call& call) {
                      const Flat arguments(call.get<Value>(0), routine.name);
                      return one_or_tuple(lifted(arguments.operands));
                    }));
  function.lifted = lifted;
  return function;
}

std::vector<Callable> recurrence_rows() {
  return {
      {"scan", "f, init, x, axis, *, reverse=False", body_of(scan_values),
       "Runs `state = f(state, x)` along the axis for a lifted `f`, and gives each state."},
      {"reduce", "f, init, x, axis=None, *, keepdims=False", body_of(reduce_values),
       "Combines `init` and the elements with a lifted `f`, which must be associative."},
  };
}

}  // namespace ingot::registry
