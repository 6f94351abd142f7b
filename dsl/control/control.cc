// The public loops and branches, and the derivatives that are batches of others.
#include <ingot/control.h>
#include <ingot/creation.h>
#include <ingot/elementwise.h>
#include <ingot/gradients.h>
#include <ingot/index.h>
#include <ingot/views.h>

#include "dsl/control/branch.h"
#include "dsl/control/loop.h"
#include "dsl/core/node.h"
#include "dsl/core/promotion.h"
#include "dsl/ops/matrices.h"
#include "jit/support/fail.h"
#include "jit/support/types.h"

namespace ingot {
namespace {

using detail::ArrayFunction;
using detail::Carried;
using dsl::Arrays;
using dsl::concatenated;
using dsl::part_of;

Array truth_of(std::string_view caller, const Arrays& values) {
  if (values.size() != 1)
    fail<TypeError>("{}: the condition must be one truth value, not {} arrays", caller,
                    values.size());
  if (values[0].size() != 1)
    fail<ShapeError>(
        "{}: the condition must be one truth value, but has shape {}; use any, all or select",
        caller, to_string(values[0].shape()));
  return astype(values[0].ndim() == 0 ? values[0] : reshape(values[0], {}), bool_);
}

/// An integer must fit.
Array number_as(std::string_view caller, const Array& number, DType type) {
  const dsl::Node& node = dsl::node_of(number);
  if (node.is_number() && node.type() == int64 && jit::is_integer(type))
    dsl::check_fits(caller, static_cast<std::int64_t>(node.as<jit::ScalarAttributes>().value),
                    type);
  return dsl::wrap(dsl::convert(caller, number, type, node.device()));
}

/// A carried number takes the type that a step gives it, as it would in a loop on the host.
dsl::Closure record_step(std::string_view caller, const ArrayFunction& f, Carried& init,
                         const Arrays& sequences, bool may_not_run) {
  auto& [carries, are_numbers] = init;
  are_numbers.resize(carries.size());
  for (std::size_t k = 0; k < carries.size(); ++k)
    are_numbers[k] = are_numbers[k] || dsl::is_weak(carries[k]);
  for (;;) {
    const std::vector<dsl::Form> forms =
        concatenated(dsl::forms_of(carries), dsl::item_forms(sequences));
    dsl::Closure step = dsl::record(caller, dsl::device_of({sequences, carries}), f, forms,
                                    {.are_numbers = are_numbers, .takes_checks = may_not_run});
    bool is_settled = true;
    for (std::size_t k = 0; k < std::min(carries.size(), step.body.results.size()); ++k) {
      const dsl::Form next = step.body.values[step.body.results[k]];
      if (!are_numbers[k] || next == forms[k] ||
          jit::kind_of(next.type) < jit::kind_of(forms[k].type))
        continue;
      carries[k] = broadcast_to(number_as(caller, carries[k], next.type), next.shape);
      are_numbers[k] = is_settled = false;
    }
    if (is_settled) return step;
  }
}

Arrays keeping_count(std::string_view caller, Arrays next, const Carried& init) {
  if (next.size() != init.arrays.size())
    fail<ArgumentError>("{}: the function is given {} arrays to carry, but gives back {}", caller,
                        init.arrays.size(), next.size());
  return next;
}

Carried with_first(const Array& first, bool is_number, Carried rest) {
  rest.are_numbers.resize(rest.arrays.size());
  rest.arrays.insert(rest.arrays.begin(), first);
  rest.are_numbers.insert(rest.are_numbers.begin(), is_number);
  return rest;
}

Arrays repeat_while(std::string_view caller, const ArrayFunction& test, const ArrayFunction& body,
                    const Carried& init) {
  const auto step = [&](std::span<const Array> given) {
    const Arrays next = keeping_count(caller, body(given.subspan(1)), init);
    return concatenated(Arrays{truth_of(caller, test(next))}, next);
  };
  Carried all = with_first(zeros({}, bool_, dsl::device_of({init.arrays}).handle()), false, init);
  dsl::Closure closure = record_step(caller, step, all, {}, true);
  all.arrays[0] = truth_of(caller, test(part_of(all.arrays, 1)));
  return part_of(
      dsl::run_loop(caller, std::move(closure), {.carries = all.arrays.size()}, all.arrays), 1);
}

/// Each array's part of the rows of one identity matrix.
Arrays standard_basis(const Arrays& models) {
  std::int64_t total = 0;
  for (const Array& x : models) total += x.size();
  Arrays basis;
  for (std::int64_t first = 0; const Array& x : models) {
    const Array rows =
        expand_dims(arange(total, int64, x.device()) - std::exchange(first, first + x.size()), 1);
    basis.push_back(reshape(astype(rows == arange(x.size(), int64, x.device()), x.dtype()),
                            dsl::joined(total, x.shape())));
  }
  return basis;
}

}  // namespace

void detail::refuse_nesting() { fail<ArgumentError>("a vector of arrays must keep its length"); }

Arrays detail::scan(const ArrayFunction& f, Carried init, const Arrays& xs,
                    const LoopOptions& options) {
  std::optional<std::int64_t> length = options.length;
  if (length && *length < 0)
    fail<ArgumentError>("scan: the length must be 0 or more, not {}", *length);
  for (const Array& x : xs) {
    if (x.ndim() == 0)
      fail<ShapeError>(
          "scan: an array to step along needs an axis; for random keys, split a key that is an "
          "array");
    if (length.value_or(x.shape()[0]) != x.shape()[0])
      fail<ShapeError>(
          "scan: an array of shape {} does not have {} steps, as the others or the length say",
          to_string(x.shape()), length.value_or(0));
    length = x.shape()[0];
  }
  if (!length) fail<ArgumentError>("scan: give arrays to step along, or a length");
  dsl::Closure step = record_step("scan", f, init, xs, length == 0);
  return dsl::run_loop("scan", std::move(step),
                       {init.arrays.size(), xs.size(), length, options.reverse},
                       concatenated(init.arrays, xs));
}

Arrays detail::while_loop(const ArrayFunction& test, const ArrayFunction& body,
                          const Carried& init) {
  return repeat_while("while_loop", test, body, init);
}

Arrays detail::fori_loop(const Operand& lower, const Operand& upper, const ArrayFunction& body,
                         const Carried& init) {
  const Operand bounds[] = {lower, upper};
  const Device device = (init.arrays.empty() ? dsl::common_device("fori_loop", bounds)
                                             : dsl::device_of({init.arrays}))
                            .handle();
  const auto bound = [&](const Operand& given) {
    const Array x = given.array() != nullptr ? *given.array() : asarray(given.scalar(), {}, device);
    if (x.ndim() != 0 || !jit::is_integer(x.dtype()))
      fail<TypeError>("fori_loop: a bound is an integer, not {}", describe(dsl::Form::of(x)));
    return astype(x, int64);
  };
  const Array end = bound(upper);
  Carried all = with_first(bound(lower), true, init);
  const auto step = [&](std::span<const Array> given) {
    return concatenated(Arrays{given[0] + 1}, keeping_count("fori_loop", body(given), init));
  };
  if (lower.array() != nullptr || upper.array() != nullptr)
    return part_of(
        repeat_while(
            "fori_loop", [&](std::span<const Array> given) { return Arrays{given[0] < end}; }, step,
            all),
        1);
  const __int128 count = __int128{static_cast<std::int64_t>(upper.scalar().integer())} -
                         static_cast<std::int64_t>(lower.scalar().integer());
  if (count > jit::most_elements) fail<ArgumentError>("fori_loop: it has too many steps");
  dsl::Closure closure = record_step("fori_loop", step, all, {}, count <= 0);
  const dsl::LoopShape shape = {.carries = all.arrays.size(),
                                .length = static_cast<std::int64_t>(std::max<__int128>(count, 0))};
  return part_of(dsl::run_loop("fori_loop", std::move(closure), shape, all.arrays), 1);
}

Arrays detail::cond(const Operand& predicate, const std::function<Arrays(bool)>& arm) {
  if (predicate.array() == nullptr) return arm(dsl::to_double(predicate.scalar()) != 0);
  return dsl::run_branch(truth_of("cond", {*predicate.array()}), arm);
}

std::vector<Arrays> detail::jacobian(const ArrayFunction& f, const Arrays& arguments,
                                     bool forward) {
  const auto for_basis = [](const Arrays& models, const ArrayFunction& linear) {
    return vmap(linear, standard_basis(models), std::vector<BatchAxis>(models.size(), 0),
                [](std::size_t) { return BatchAxis(0); });
  };
  Arrays rows;
  std::vector<dsl::Form> values;
  if (forward) {
    rows = for_basis(arguments, [&](std::span<const Array> tangents) {
      return detail::jvp(f, arguments, part_of(tangents, 0)).tangents;
    });
    values = dsl::item_forms(rows);
  } else {
    const VjpResult result = detail::vjp(f, arguments);
    rows = for_basis(result.values, [&](std::span<const Array> cotangents) {
      return result.pullback(part_of(cotangents, 0));
    });
    values = dsl::forms_of(result.values);
  }
  std::vector<Arrays> blocks;
  for (std::int64_t above = 0; const auto& [type, shape] : values) {
    const std::int64_t size = jit::element_count(shape);
    Arrays line;
    for (std::int64_t before = 0; const Array& x : arguments) {
      const Array block =
          forward ? moveaxis(rows[blocks.size()](Slice{before, before + x.size()}), 0, -1)
                  : rows[line.size()](Slice{above, above + size});
      line.push_back(reshape(block, dsl::joined(shape, x.shape())));
      before += x.size();
    }
    blocks.push_back(std::move(line));
    above += size;
  }
  return blocks;
}

}  // namespace ingot
