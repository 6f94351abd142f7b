#include "dsl/control/batching.h"

#include <ingot/creation.h>
#include <ingot/elementwise.h>
#include <ingot/gather.h>
#include <ingot/products.h>
#include <ingot/reductions.h>
#include <ingot/views.h>

#include <algorithm>

#include "dsl/lifted/lifted_code.h"
#include "dsl/ops/indexing.h"
#include "dsl/ops/matrices.h"
#include "jit/support/fail.h"
#include "jit/support/types.h"

namespace ingot::dsl {
namespace {

using jit::NodeKind;

Array with_batch(const Array& x, std::int64_t size) {
  return broadcast_to(x, joined(size, x.shape()));
}

Flags dependent_values(const Body& body, const Flags& parameters) {
  Flags depends(body.values.size());
  for (std::size_t k = 0; k < parameters.size(); ++k) depends[body.parameters[k]] = parameters[k];
  for (const Body::Step& step : body.steps) {
    const bool any =
        std::ranges::any_of(step.operands, [&](int value) -> bool { return depends[value]; });
    for (const int value : step.results) depends[value] = any;
  }
  return depends;
}

/// The routine with one more input, the member, which is the first index of these tables.
Function with_batched_tables(jit::Routine routine, const Flags& is_batched) {
  const int member = routine.inputs++;
  std::string name = "member";
  while (std::ranges::count(routine.variables, name, &jit::Routine::Named::name) > 0) name += '_';
  for (std::size_t table = 0; jit::Routine::Named& parameter : routine.parameters) {
    if (parameter.rank == 0) continue;
    parameter.rank += is_batched[table];
    table += jit::parts_of(parameter.type);
  }
  routine.parameters.push_back({name, int64});
  routine.variables.insert(routine.variables.begin() + member, {name, int64});
  using Kind = jit::Expression::Kind;
  const auto index = [&](jit::Expression& each) {
    if (each.kind == Kind::extent && is_batched[each.number]) ++each.operands[0].number;
    if (each.kind == Kind::load && is_batched[each.number])
      each.operands.insert(each.operands.begin(), jit::variable(int64, member));
  };
  rewrite(routine.body, index, [&](int variable) { return variable + (variable >= member); });
  return Function(to_string(routine));
}

/// One step that has a batch in some of its operands.
class StepOfBatch {
 public:
  StepOfBatch(const Body& body, const Body::Step& step, Arrays operands, Batch batch)
      : body_(body),
        step_(step),
        operands_(std::move(operands)),
        batch_(std::move(batch)),
        shape_(body.values[step.results[0]].shape),
        attributes_(step.attributes) {}

  Array run() && {
    if (shape_.size() == max_rank)
      fail<ShapeError>("vmap: an array of shape {} has no room for another axis",
                       ingot::to_string(shape_));
    jit::check_shape("vmap", joined(batch_.size, shape_));
    switch (step_.kind) {
      case NodeKind::map: align(0, operands_.size(), shape_.size()); break;
      case NodeKind::view:
      case NodeKind::gather: add_to_view(1, shape_.size()); break;
      case NodeKind::scatter:
        spread(2);
        add_to_view(2, operands_[1].ndim() - 1);
        break;
      case NodeKind::concat:
        spread(operands_.size());
        ++as<jit::ConcatAttributes>().axis;
        break;
      case NodeKind::reduce:
        for (std::int64_t& axis : as<jit::ReduceAttributes>().axes) ++axis;
        break;
      case NodeKind::scan: ++as<jit::ScanAttributes>().axis; break;
      case NodeKind::segment:
        spread(1);
        for (std::size_t k = 1; k < operands_.size(); ++k) {
          if (!batch_.is_batched[k]) operands_[k] = expand_dims(operands_[k], 0);
        }
        ++as<jit::SegmentAttributes>().axis;
        break;
      case NodeKind::call:
      case NodeKind::sweep: add_to_routine(); break;
      case NodeKind::library:
        if (as<jit::LibraryAttributes>().procedure == jit::Procedure::matmul) return product();
        spread(operands_.size());
        break;
      default: break;
    }
    return node_like(body_, step_, operands_, joined(batch_.size, shape_), attributes_);
  }

 private:
  template <class T>
  T& as() {
    return std::get<T>(attributes_);
  }

  /// Lets these operands broadcast as they did, to so many axes after the batch.
  void align(std::size_t first, std::size_t end, int rank) {
    for (std::size_t k = first; k < end; ++k) {
      while (batch_.is_batched[k] && operands_[k].ndim() <= rank)
        operands_[k] = expand_dims(operands_[k], 1);
    }
  }

  /// Gives the batch to the first so many operands.
  void spread(std::size_t count) {
    for (std::size_t k = 0; k < count; ++k) {
      if (!batch_.is_batched[k]) operands_[k] = with_batch(operands_[k], batch_.size);
      batch_.is_batched[k] = true;
    }
  }

  void add_to_view(std::size_t first_index, int rank) {
    align(first_index, operands_.size(), rank);
    const jit::ViewAttributes old = as<jit::ViewAttributes>();
    const int shift = batch_.is_batched[0];
    jit::ViewAttributes view;
    view.add_axis(0, shift);
    for (int k = 0; k < old.rank(); ++k) view.add_axis(old.axes[k] + shift, old.steps[k]);
    if (shift != 0) view.starts.push_back(0);
    for (const std::int64_t start : old.starts) view.starts.push_back(start);
    for (const std::int64_t axis : old.indexed_axes) view.indexed_axes.push_back(axis + shift);
    attributes_ = view;
  }

  void add_to_routine() {
    auto& attributes = as<jit::RoutineAttributes>();
    const int inputs = attributes.routine->inputs;
    align(0, inputs, shape_.size());
    if (step_.kind == NodeKind::sweep) {
      Shape state = joined(batch_.size, shape_);
      state[++attributes.axis] = 1;
      for (Array& x : std::span(operands_).first(attributes.routine->outputs))
        x = broadcast_to(x, state);
    }
    const Flags tables = part_of(batch_.is_batched, inputs);
    if (std::ranges::count(tables, true) == 0) return;
    attributes.routine =
        &detail::LiftedCode::of(derived_.emplace(with_batched_tables(*attributes.routine, tables)))
             .routine;
    operands_.insert(
        operands_.begin() + inputs,
        with_trailing_axes(arange(batch_.size, int64, body_.device->handle()), shape_.size()));
  }

  /// A matrix that all share multiplies the others as one tall matrix.
  [[nodiscard]] Array product() const {
    const Array& a = operands_[0];
    const Array& b = operands_[1];
    if (batch_.is_batched[0] || a.ndim() > 2) return matmul(a, b);
    return matrix_transpose(matmul(matrix_transpose(b), matrix_transpose(a)));
  }

  const Body& body_;
  const Body::Step& step_;
  Arrays operands_;
  Batch batch_;
  Shape shape_;
  jit::Attributes attributes_;
  std::optional<Function> derived_;
};

}  // namespace

Flags dependent_results(const Body& body, const Flags& parameters) {
  const Flags depends = dependent_values(body, parameters);
  Flags results;
  for (const int value : body.results) results.push_back(depends[value]);
  return results;
}

Arrays replay_batched(const Body& body, std::span<const Array> operands, const Batch& batch) {
  const Flags depends = dependent_values(body, batch.is_batched);
  return interpret(body, operands, [&](const Body::Step& step, const Arrays& given) -> Arrays {
    if (!depends[step.results[0]]) return repeat_step(body, step, given);
    Batch own = {{}, batch.size};
    for (const int value : step.operands) own.is_batched.push_back(depends[value]);
    if (step.operation) return step.operation->batched(given, own);
    return {StepOfBatch(body, step, given, own).run()};
  });
}

Arrays replay_all_batched(const Body& body, std::span<const Array> operands, const Batch& batch) {
  return all_batched(replay_batched(body, operands, batch),
                     {dependent_results(body, batch.is_batched), batch.size});
}

Arrays all_batched(Arrays arrays, const Batch& batch) {
  for (std::size_t k = 0; k < arrays.size(); ++k) {
    if (!batch.is_batched[k]) arrays[k] = with_batch(arrays[k], batch.size);
  }
  return arrays;
}

Array select_members(const Array& condition, const Array& a, const Array& b) {
  return select(with_trailing_axes(condition, a.ndim() - 1), a, b);
}

Arrays only_active(const Array& is_active, Arrays arrays, const Flags& is_batched) {
  const Array first = expand_dims(argmax(is_active), 0);
  for (std::size_t k = 0; k < arrays.size(); ++k) {
    if (is_batched[k])
      arrays[k] = select_members(is_active, arrays[k],
                                 take(arrays[k], first, {.axis = 0, .mode = IndexMode::clip}));
  }
  return arrays;
}

}  // namespace ingot::dsl
