// Loops, branches and batches inside a graph. See docs/control.md.
//
// Each runs its function once, on placeholders. Wherever a function takes or gives arrays, they may
// be in pairs, tuples, `std::array`s and vectors.
#pragma once

#include <ingot/callable.h>
#include <ingot/tree.h>

#include <memory>
#include <optional>
#include <utility>

namespace ingot {

struct LoopOptions {
  /// The count of steps, which is needed only if there is nothing to step along.
  std::optional<std::int64_t> length = {};
  /// Runs from the last item to the first. The results keep the items' order.
  bool reverse = false;
};

/// Where the batch lies in an array. Nothing means that all its members share the array.
using BatchAxis = std::optional<int>;

struct VmapOptions {
  /// One for all the arguments, or one for each. A lone argument may have one for each array.
  std::vector<BatchAxis> in_axes = {0};
  /// One for all the resulting arrays, or one for each.
  std::vector<BatchAxis> out_axes = {0};
};

namespace detail {

struct Carried {
  std::vector<Array> arrays;
  /// Those that stand for host numbers, and so may yet take another type.
  std::vector<bool> are_numbers = {};
};

struct DerivativeRule {
  /// From the arguments and their tangents to the results'; or in reverse, from the results'
  /// cotangents to the arguments'.
  std::function<std::vector<Array>(const std::vector<Array>& arguments,
                                   const std::vector<Array>& changes)>
      apply;
  bool is_reverse = false;
};

std::vector<Array> scan(const ArrayFunction& f, Carried init, const std::vector<Array>& xs,
                        const LoopOptions& options);
std::vector<Array> while_loop(const ArrayFunction& test, const ArrayFunction& body,
                              const Carried& init);
std::vector<Array> fori_loop(const Operand& lower, const Operand& upper, const ArrayFunction& body,
                             const Carried& init);
std::vector<Array> cond(const Operand& predicate,
                        const std::function<std::vector<Array>(bool)>& arm);
std::vector<Array> vmap(const ArrayFunction& f, std::vector<Array> arguments,
                        const std::vector<BatchAxis>& in_axes,
                        const std::function<BatchAxis(std::size_t result)>& out_axis);
BatchAxis axis_for(const std::vector<BatchAxis>& axes, std::size_t position, std::size_t count);
/// `counts` has the leaves of each argument.
std::vector<BatchAxis> axes_of_leaves(const std::vector<BatchAxis>& axes,
                                      std::vector<std::size_t> counts);
/// With an empty rule, it is a checkpoint.
std::vector<Array> call_with_rule(const ArrayFunction& f, const std::vector<Array>& arguments,
                                  DerivativeRule rule);
/// A block for each result and each argument.
std::vector<std::vector<Array>> jacobian(const ArrayFunction& f,
                                         const std::vector<Array>& arguments, bool forward);

/// `f` as a function of flat lists, for arguments that nest as these do. It remembers how its
/// results nest.
template <class F, class... Trees>
struct Flat {
  using Result = std::decay_t<std::invoke_result_t<const F&, const Trees&...>>;

  explicit Flat(const F& f, const Trees&... models) : f(f), models(models...) {}
  std::vector<Array> operator()(std::span<const Array> given) {
    const std::tuple<Trees...> arguments = shaped_like(models, given);
    return leaves(*result = std::apply(f, arguments));
  }
  [[nodiscard]] Result nested(const std::vector<Array>& all) const {
    return shaped_like(*result, all);
  }

  const F& f;
  std::tuple<Trees...> models;
  std::shared_ptr<Result> result = std::make_shared<Result>();
};

/// `call(f, arguments...)`. It takes only what `f` does, so that transforms can tell what that is.
template <class F, class Call>
struct Wrapped {
  F f;
  Call call;

  template <class... Trees>
    requires std::invocable<const F&, const Trees&...>
  [[nodiscard]] auto operator()(const Trees&... arguments) const {
    return call(f, arguments...);
  }
  [[nodiscard]] auto operator()(const std::vector<Array>& arguments) const
    requires TakesVector<const F>
  {
    return call(f, arguments);
  }
};

template <class F, class Call>
Wrapped<F, Call> wrap(F f, Call call) {
  return {std::move(f), std::move(call)};
}

/// `rule` is given the arguments, and the changes of the arguments or in reverse of the result.
template <bool is_reverse, class F, class Rule>
auto with_rule(F f, Rule rule) {
  return wrap(std::move(f), [rule = std::move(rule)](const F& inner, const auto&... arguments) {
    Flat flat(inner, arguments...);
    const auto apply = [rule, result = flat.result, models = flat.models](
                           const std::vector<Array>& at, const std::vector<Array>& changes) {
      if constexpr (is_reverse) {
        return leaves(
            std::apply(rule, std::tuple_cat(shaped_like(models, at),
                                            std::make_tuple(shaped_like(*result, changes)))));
      } else {
        return leaves(std::apply(
            rule, std::tuple_cat(shaped_like(models, at), shaped_like(models, changes))));
      }
    };
    return flat.nested(call_with_rule(std::ref(flat), leaves(arguments...), {apply, is_reverse}));
  });
}

}  // namespace detail

/// Steps along the first axis of `xs`. `f(carry, x)` gives a pair: the next carry, and an item of
/// the results. This gives the last carry, and those items stacked.
template <class F, class Carry, class Xs>
  requires requires(const F& f, const Carry& carry, const Xs& x) { std::get<1>(f(carry, x)); }
[[nodiscard]] auto scan(const F& f, const Carry& init, const Xs& xs,
                        const LoopOptions& options = {}) {
  detail::Flat flat(f, init, xs);
  return flat.nested(
      detail::scan(std::ref(flat), {detail::leaves(init)}, detail::leaves(xs), options));
}

/// Replaces the carry by `body(carry)` for as long as `test(carry)`, a bool of rank 0, holds.
template <class Test, class Body, class Carry>
[[nodiscard]] Carry while_loop(const Test& test, const Body& body, const Carry& init) {
  detail::Flat flat_test(test, init);
  detail::Flat flat_body(body, init);
  return detail::shaped_like(
      init, detail::while_loop(std::ref(flat_test), std::ref(flat_body), {detail::leaves(init)}));
}

/// Replaces the carry by `body(i, carry)` for each `i` from `lower` up to `upper`. The bounds may
/// be arrays of rank 0. `i` is such an array, but promotes as a number does.
template <class Body, class Carry>
[[nodiscard]] Carry fori_loop(const Operand& lower, const Operand& upper, const Body& body,
                              const Carry& init) {
  detail::Flat flat(body, Array(), init);
  return detail::shaped_like(
      init, detail::fori_loop(lower, upper, std::ref(flat), {detail::leaves(init)}));
}

/// `if_true()` or `if_false()`, which must give the same types and shapes.
template <class IfTrue, class IfFalse>
[[nodiscard]] auto cond(const Operand& predicate, const IfTrue& if_true, const IfFalse& if_false) {
  std::decay_t<std::invoke_result_t<const IfTrue&>> model;
  const std::vector<Array> all = detail::cond(predicate, [&](bool which) {
    return detail::leaves(model = which ? if_true() : if_false());
  });
  return detail::shaped_like(model, all);
}

/// `f` for each member of a batch, all at once.
template <class F>
[[nodiscard]] auto vmap(F f, const VmapOptions& options = {}) {
  return detail::wrap(std::move(f), [options](const F& inner, const auto&... arguments) {
    detail::Flat flat(inner, arguments...);
    const std::vector<BatchAxis> in_axes =
        detail::axes_of_leaves(options.in_axes, {detail::leaves(arguments).size()...});
    const auto out_axis = [&](std::size_t result) {
      return detail::axis_for(options.out_axes, result, detail::leaves(*flat.result).size());
    };
    return flat.nested(
        detail::vmap(std::ref(flat), detail::leaves(arguments...), in_axes, out_axis));
  });
}

/// `f`, whose reverse derivative computes it again instead of keeping what it computed.
template <class F>
[[nodiscard]] auto checkpoint(F f) {
  return detail::wrap(std::move(f), [](const F& inner, const auto&... arguments) {
    detail::Flat flat(inner, arguments...);
    return flat.nested(detail::call_with_rule(std::ref(flat), detail::leaves(arguments...), {}));
  });
}

/// `f`, with `rule(arguments..., tangents...)` for the tangent of its result. Either kind of rule
/// serves in both directions.
template <class F, class Rule>
[[nodiscard]] auto custom_jvp(F f, Rule rule) {
  return detail::with_rule<false>(std::move(f), std::move(rule));
}

/// `f`, with `rule(arguments..., cotangent)` for the cotangents of its arguments.
template <class F, class Rule>
[[nodiscard]] auto custom_vjp(F f, Rule rule) {
  return detail::with_rule<true>(std::move(f), std::move(rule));
}

struct JacobianOptions {
  /// Forward mode costs in proportion to the argument's elements, and reverse mode to the result's.
  bool forward = false;
};

/// The derivatives of a function of one array, with the axes of its result and then of its
/// argument.
template <class F>
[[nodiscard]] auto jacobian(F f, JacobianOptions options = {}) {
  return [f = detail::array_function(std::move(f)), options](const Array& x) -> Array {
    return detail::jacobian(f, {x}, options.forward).at(0).at(0);
  };
}

/// Its second derivatives.
template <class F>
[[nodiscard]] auto hessian(F f) {
  return jacobian(jacobian(std::move(f)), {.forward = true});
}

}  // namespace ingot
