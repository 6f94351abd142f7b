// `vmap` of a function, and of an operation whose members stay apart.
#include <ingot/control.h>
#include <ingot/reductions.h>
#include <ingot/views.h>

#include "dsl/control/batching.h"
#include "dsl/control/derivatives.h"
#include "dsl/core/node.h"
#include "dsl/ops/matrices.h"
#include "jit/support/fail.h"

namespace ingot {
namespace dsl {
namespace {

/// The results of `f`, and which of them have the batch.
std::pair<Arrays, Flags> trace_batched(const detail::ArrayFunction& f, const Arrays& operands,
                                       const Batch& batch) {
  const Arrays batched = chosen(batch.is_batched, operands);
  const auto [body, captures] = record("vmap", device_of({batched}),
                                       partial(f, operands, batch.is_batched), item_forms(batched));
  Batch inside = {Flags(batched.size(), true), std::max<std::int64_t>(batch.size, 1)};
  inside.is_batched.resize(body.parameters.size());
  const Flags depend = dependent_results(body, inside.is_batched);
  if (batch.size > 0)
    return {replay_batched(body, concatenated(batched, captures), inside), depend};
  // Nothing is computed for no members, but the results that they share are.
  const Arrays one = zeros_of(stacked(item_forms(batched), 1), *body.device);
  Arrays results = replay_batched(body, concatenated(one, captures), inside);
  const Arrays none = zeros_of(stacked(body.result_forms(), 0), *body.device);
  for (std::size_t k = 0; k < results.size(); ++k) results[k] = depend[k] ? none[k] : results[k];
  return {results, depend};
}

Arrays call_batched(const detail::ArrayFunction& f, const Arrays& operands, const Batch& batch) {
  const auto [results, is_batched] = trace_batched(f, operands, batch);
  return all_batched(results, {is_batched, batch.size});
}

/// An operation for each member of a batch. Its derivatives are the members' own.
class Members final : public Operation {
 public:
  Members(std::shared_ptr<const Memberwise> inner, Batch batch)
      : inner_(std::move(inner)), batch_(std::move(batch)) {}

  [[nodiscard]] std::vector<Form> results() const override {
    return stacked(inner_->results(), batch_.size);
  }

  [[nodiscard]] Arrays lower(const Arrays& operands) const override {
    return inner_->lower_batched(operands, batch_);
  }

  /// The two batches become one.
  [[nodiscard]] Arrays batched(const Arrays& operands, const Batch& outer) const override {
    Batch both = {{}, outer.size * batch_.size};
    Arrays merged = operands;
    for (Array& x : merged) {
      const bool has_outer = outer.is_batched[both.is_batched.size()];
      const bool has_inner = batch_.is_batched[both.is_batched.size()];
      both.is_batched.push_back(has_outer || has_inner);
      if (!both.is_batched.back()) continue;
      const Shape member = node_of(x).shape().subspan(has_outer + has_inner);
      x = broadcast_to(has_inner ? x : expand_dims(x, 1),
                       joined({outer.size, batch_.size}, member));
      x = reshape(x, joined(both.size, member));
    }
    Arrays all = inner_->batched(merged, both);
    for (Array& x : all)
      x = reshape(x, joined({outer.size, batch_.size}, node_of(x).shape().subspan(1)));
    return all;
  }

  [[nodiscard]] Arrays push_forward(const Arrays& operands, const Maybes& tangents) const override {
    Batch batch = batch_;
    for (std::size_t k = 0; k < tangents.size(); ++k) {
      if (tangents[k]) batch.is_batched.push_back(batch_.is_batched[k]);
    }
    const auto member = [&](std::span<const Array> all) {
      return inner_->push_forward(part_of(all, 0, operands.size()),
                                  spread_over(presence_of(tangents), all.subspan(operands.size())));
    };
    return call_batched(member, concatenated(operands, present(tangents)), batch);
  }

  [[nodiscard]] Arrays pull_back(const Arrays& operands, const Arrays& /*results*/,
                                 const Maybes& cotangents, const Flags& wanted) const override {
    const Arrays given = concatenated(operands, present(cotangents));
    Batch batch = batch_;
    batch.is_batched.resize(given.size(), true);
    const auto member = [&](std::span<const Array> all) {
      return inner_->pull_back(part_of(all, 0, operands.size()), {},
                               spread_over(presence_of(cotangents), all.subspan(operands.size())),
                               wanted);
    };
    Arrays pulled = call_batched(member, given, batch);
    for (std::size_t k = 0, next = 0; k < wanted.size(); next += wanted[k++]) {
      if (wanted[k] && !batch_.is_batched[k]) pulled[next] = sum(pulled[next], {.axis = 0});
    }
    return pulled;
  }

 private:
  std::shared_ptr<const Memberwise> inner_;
  Batch batch_;
};

}  // namespace

Arrays Memberwise::batched(const Arrays& operands, const Batch& batch) const {
  return perform(std::make_shared<Members>(
                     std::static_pointer_cast<const Memberwise>(shared_from_this()), batch),
                 operands);
}

}  // namespace dsl

BatchAxis detail::axis_for(const std::vector<BatchAxis>& axes, std::size_t position,
                           std::size_t count) {
  if (axes.size() != 1 && axes.size() != count)
    fail<ArgumentError>("vmap: there are {} axes for {} arguments or results", axes.size(), count);
  return axes[position % axes.size()];
}

std::vector<Array> detail::vmap(const ArrayFunction& f, std::vector<Array> arguments,
                                const std::vector<BatchAxis>& in_axes,
                                const std::function<BatchAxis(std::size_t)>& out_axis) {
  dsl::Batch batch = {{}, -1};
  for (std::size_t k = 0; k < arguments.size(); ++k) {
    const BatchAxis axis = in_axes[k];
    batch.is_batched.push_back(axis.has_value());
    if (!axis) continue;
    Array& x = arguments[k];
    if (x.ndim() == 0) {
      fail<ShapeError>(
          "vmap: array {} has no axis to map over; give it the axis None, or for random keys split "
          "a "
          "key that is an array",
          k);
    }
    const int from = jit::checked_axis("vmap", *axis, x.ndim());
    x = dsl::as_value(from == 0 ? x : moveaxis(x, from, 0));
    if (batch.size >= 0 && x.shape()[0] != batch.size)
      fail<ShapeError>("vmap: array {} has {} members, but an earlier one has {}", k, x.shape()[0],
                       batch.size);
    batch.size = x.shape()[0];
  }
  if (batch.size < 0) fail<ArgumentError>("vmap: no argument has an axis to map over");
  auto [results, is_batched] = dsl::trace_batched(f, arguments, batch);
  for (std::size_t k = 0; k < results.size(); ++k) {
    const BatchAxis axis = out_axis(k);
    if (!axis && is_batched[k])
      fail<ArgumentError>(
          "vmap: result {} differs between the members, so it needs an axis in out_axes", k);
    if (!axis) continue;
    const Array x = dsl::all_batched({results[k]}, {{is_batched[k]}, batch.size})[0];
    const int to = jit::checked_axis("vmap", *axis, x.ndim());
    results[k] = to == 0 ? x : moveaxis(x, 0, to);
  }
  return results;
}

std::vector<BatchAxis> detail::axes_of_leaves(const std::vector<BatchAxis>& axes,
                                              std::vector<std::size_t> counts) {
  if (counts.size() == 1) counts = std::vector<std::size_t>(counts[0], 1);
  std::vector<BatchAxis> all;
  for (std::size_t k = 0; k < counts.size(); ++k)
    all.insert(all.end(), counts[k], axis_for(axes, k, counts.size()));
  return all;
}

}  // namespace ingot
