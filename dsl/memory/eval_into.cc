#include <ingot/eval_into.h>
#include <ingot/views.h>

#include <algorithm>

#include "dsl/core/node.h"
#include "dsl/ops/update.h"
#include "runtime/device/device.h"
#include "runtime/evaluate/evaluate.h"
#include "runtime/graph/loans.h"
#include "runtime/support/graph_lock.h"

namespace ingot {

using dsl::node_of;

struct detail::Assigner {
  /// Checks and converts, and leaves the result the only holder of what `given` held.
  static runtime::Assignment take(Assignment& given) {
    Array view = std::move(given.destination.view_);
    {
      const std::scoped_lock lock(runtime::graph_lock());
      runtime::check_destination(node_of(view));
    }
    Array* const array = std::get_if<Array>(&given.value);
    if (array != nullptr) dsl::History::refuse("eval_into", *array);
    if (array != nullptr && !given.destination.has_device_ && array->device() != view.device()) {
      if (node_of(*array).device().is_host()) {
        view = on_device(view, node_of(*array).device());
      } else {
        *array = array->to(view.device());
      }
    }
    const Operand operand =
        array != nullptr ? Operand(*array) : Operand(std::get<Scalar>(given.value));
    Array value = dsl::as_value(dsl::fitted_to("eval_into", view, operand));
    given.value = Array();
    return {Access::unwrap(std::move(view)), Access::unwrap(std::move(value))};
  }

  /// Borrows host memory again, for another device that computes on the host.
  static Array on_device(const Array& view, runtime::Device& device) {
    const runtime::Placement& placement = *node_of(view).placement();
    const runtime::Site first =
        placement.storage->site + placement.offset * node_of(view).element_bytes();
    return borrow({.handle = first.address(), .dtype = view.dtype()}, view.shape(),
                  placement.strides, {.device = device.handle()});
  }
};

namespace {

/// Whether one plan can write them all, in any order.
bool are_independent(std::span<const runtime::Assignment> all) {
  if (all.size() == 1) return true;
  const std::scoped_lock lock(runtime::graph_lock());
  for (const runtime::Assignment& each : all) runtime::check_destination(*each.destination);
  for (; !all.empty(); all = all.subspan(1)) {
    const runtime::Node& first = *all.front().destination;
    for (const runtime::Assignment& later : all.subspan(1)) {
      if (&later.destination->device() != &first.device() ||
          may_overlap(footprint_of(first), footprint_of(*later.destination))) {
        return false;
      }
    }
  }
  return true;
}

/// Everything that takes memory comes before the first write.
void assign_in_turn(std::span<runtime::Assignment> all) {
  std::vector<runtime::Node*> values;
  values.reserve(all.size());
  for (runtime::Assignment& each : all) {
    each.value = dsl::make_node(jit::NodeKind::copy, *each.value, each.value->shape());
    values.push_back(each.value.get());
  }
  runtime::evaluate(values);
  {
    const std::scoped_lock lock(runtime::graph_lock());
    for (const runtime::Assignment& each : all)
      runtime::preserve_all(footprint_of(*each.destination));
  }
  for (const runtime::Assignment& each : all) runtime::assign({&each, 1});
}

}  // namespace

void detail::eval_into(std::span<Assignment> assignments) {
  std::vector<runtime::Assignment> all;
  all.reserve(assignments.size());
  for (Assignment& each : assignments) all.push_back(Assigner::take(each));
  std::erase_if(all, [](const runtime::Assignment& each) { return each.destination->size() == 0; });
  if (all.empty()) return;
  are_independent(all) ? runtime::assign(all) : assign_in_turn(all);
}

}  // namespace ingot
