// The reverse rules of the steps that are linear in what changes.
#include <ingot/creation.h>
#include <ingot/elementwise.h>
#include <ingot/views.h>

#include "dsl/core/node.h"
#include "dsl/gradient/rules.h"
#include "dsl/ops/along.h"
#include "dsl/ops/apply.h"
#include "dsl/ops/matrices.h"
#include "dsl/ops/primitives.h"
#include "jit/support/types.h"

namespace ingot::dsl {
namespace {

using jit::NodeKind;
using jit::Op;
using jit::Procedure;

Procedure procedure_of(const Step& step) { return step.as<jit::LibraryAttributes>().procedure; }

bool has_own_rule(const Step& step) {
  switch (step.kind) {
    case NodeKind::reduce:
    case NodeKind::segment:
    case NodeKind::scan: return step.op == Op::add;
    case NodeKind::scatter:
      return step.op == Op::add || (step.op == Op::positive && !has_competing_puts(step));
    case NodeKind::call: return false;
    case NodeKind::library:
      return procedure_of(step) == Procedure::matmul || is_fourier(procedure_of(step)) ||
             (procedure_of(step) == Procedure::solve && step.sources[0] < 0);
    default: return true;
  }
}

MaybeChange through_map(const Step& step, int k, const Change& cotangent) {
  const Array& operand = step.operands[k];
  MaybeChange term = cotangent;
  if (step.op == Op::make_complex) {
    term->value = k == 0 ? real(term->value) : imag(term->value);
  } else if (jit::is_complex(operand.dtype()) && (step.op == Op::real || step.op == Op::imag)) {
    const Array zero = zeros_like(term->value);
    term->value =
        step.op == Op::real ? make_complex(term->value, zero) : make_complex(zero, term->value);
  } else {
    term = times_partial(step, k, cotangent);
  }
  return term ? with_type(sum_to(*term, operand.shape()), operand.dtype()) : MaybeChange();
}

Array adjoint_transform(const Step& step, const Array& g) {
  const Array& x = step.operands[0];
  const int last = x.ndim() - 1;
  const auto call = [&](Procedure procedure, const Array& rows, DType type) {
    return call_library(procedure, {rows}, type, x.shape());
  };
  switch (procedure_of(step)) {
    case Procedure::fft: return call(Procedure::ifft, g, x.dtype());
    case Procedure::ifft: return call(Procedure::fft, g, x.dtype());
    default: break;
  }
  // The inner frequencies stand for their mirror images too.
  const bool halves = procedure_of(step) == Procedure::rfft;
  const Array& spectrum = halves ? g : x;
  const Array k = arange(spectrum.shape()[last], int64, x.device());
  const Array copies = astype(select(k == 0 || 2 * k == (halves ? x : g).shape()[last], 1, 2),
                              jit::part_type(x.dtype()));
  if (halves)
    return call(Procedure::irfft,
                make_complex(real(g) / copies, select(copies == 1, 0, imag(g) / copies)),
                x.dtype());
  const Array half = call(Procedure::rfft, g, x.dtype());
  return make_complex(real(half) * copies, imag(half) * copies);
}

bool is_transposed(const Array& x) {
  const Node& node = node_of(x);
  if (node.kind() == NodeKind::view) return node.as<jit::ViewAttributes>().axes[-1] == x.ndim() - 2;
  return node.kind() == NodeKind::input && node.placement()->strides[-2] == 1 &&
         node.placement()->strides[-1] > 1;
}

Change transpose_of(const Change& change) {
  return {matrix_transpose(change.value),
          change.mask ? std::optional(matrix_transpose(*change.mask)) : std::nullopt};
}

Change through_library(const Step& step, int k, const Change& cotangent) {
  if (is_fourier(procedure_of(step)))
    return through_all(cotangent, 1, [&](const Array& g) { return adjoint_transform(step, g); });
  const Array turned = matrix_transpose(step.operands[1 - k]);
  const Array adjoint = jit::is_complex(turned.dtype()) ? conj(turned) : turned;
  if (procedure_of(step) == Procedure::matmul) {
    if (!is_transposed(step.operands[k])) return times_matrix(cotangent, adjoint, k == 0);
    // The cotangent then lies in memory as its operand does.
    return transpose_of(times_matrix(transpose_of(cotangent), matrix_transpose(adjoint), k != 0));
  }
  return through_all(cotangent, 2, [&](const Array& g) {
    return call_library(Procedure::solve, {adjoint, g}, g.dtype(), g.shape());
  });
}

/// An update of a region. The mask goes the same way as the value, so the rest is not touched.
Change through_update(const Step& step, int k, const Change& cotangent) {
  const Array& written = step.operands[1];
  if (k == 1) {
    const auto region = [&](const Array& x) {
      return gather(x, {}, written.shape(), step.attributes);
    };
    return {region(cotangent.value),
            cotangent.mask ? std::optional(region(*cotangent.mask)) : std::nullopt};
  }
  if (step.op == Op::add) return cotangent;
  const auto cleared = [&](const Array& x) {
    return scatter(Op::positive, x, zeros_like(written, x.dtype()), {}, step.attributes);
  };
  return {cleared(cotangent.value),
          cleared(cotangent.mask ? *cotangent.mask : ones_like(cotangent.value, bool_))};
}

Changes through_concat(const Step& step, const Change& cotangent) {
  const int axis = step.as<jit::ConcatAttributes>().axis;
  Changes parts(step.operands.size());
  std::int64_t start = 0;
  for (std::size_t k = 0; k < parts.size(); ++k) {
    const std::int64_t extent = step.operands[k].shape()[axis];
    if (step.sources[k] >= 0)
      parts[k] =
          through(cotangent, [&](const Array& g) { return slice_along(g, axis, start, extent); });
    start += extent;
  }
  return parts;
}

MaybeChange to_operand(const Step& step, int k, const Change& cotangent) {
  const Array& operand = step.operands[k];
  const Shape shape = operand.shape();
  const auto indices = [&](int first) { return std::span(step.operands).subspan(first); };
  switch (step.kind) {
    case NodeKind::map: return through_map(step, k, cotangent);
    case NodeKind::library: return through_library(step, k, cotangent);
    case NodeKind::view: return undo_view(cotangent, shape, step.as<jit::ViewAttributes>());
    case NodeKind::reduce: return broadcast_change(cotangent, shape);
    case NodeKind::input:
      return through(cotangent, [&](const Array& g) { return g.to(operand.device()); });
    case NodeKind::reshape:
      return through(cotangent, [&](const Array& g) { return reshape(g, shape); });
    case NodeKind::scan:
      return through(cotangent, [&](const Array& g) {
        const int axis = step.as<jit::ScanAttributes>().axis;
        return flip(scan(Op::add, flip(g, {axis}), axis), {axis});
      });
    case NodeKind::segment:
      return through(cotangent, std::bind_front(spread_over_segments, std::cref(step)), true);
    case NodeKind::gather:
      return through(
          cotangent,
          [&](const Array& g) {
            return scatter(Op::add, zeros_like(operand, g.dtype()), g, indices(1), step.attributes);
          },
          true);
    case NodeKind::scatter:
      if (step.operands.size() == 2) return through_update(step, k, cotangent);
      if (k == 1)
        return through(cotangent, [&](const Array& g) {
          return gather(g, indices(2), shape, step.attributes);
        });
      if (step.op == Op::add) return cotangent;
      return through(
          cotangent,
          [&](const Array& g) {
            return scatter(Op::positive, g, zeros_like(step.operands[1], g.dtype()), indices(2),
                           step.attributes);
          },
          true);
    default: return cotangent;
  }
}

}  // namespace

Changes transposed(const Step& step, const std::function<Changes(const Changes&)>& map,
                   const Changes& cotangents) {
  History history;
  Changes tangents(step.operands.size());
  for (std::size_t k = 0; k < tangents.size(); ++k) {
    if (step.sources[k] >= 0) tangents[k] = Change{history.follow(zeros_like(step.operands[k]))};
  }
  std::vector<Array> results;
  Changes given;
  for (std::size_t k = 0; const MaybeChange& result : map(tangents)) {
    if (result) {
      results.push_back(result->value);
      given.push_back(cotangents[k]);
    }
    ++k;
  }
  history.close();
  const Changes pulled = pull_back(history, results, given);
  for (auto next = pulled.begin(); MaybeChange& each : tangents) {
    if (each) each = *next++;
  }
  return tangents;
}

Changes pull_back(const Step& step, const Change& cotangent) {
  if (step.kind == NodeKind::sweep) return pull_through_sweep(step, cotangent);
  if (step.kind == NodeKind::concat) return through_concat(step, cotangent);
  if (!has_own_rule(step))
    return transposed(
        step, [&](const Changes& tangents) { return Changes{push_forward(step, tangents)}; },
        {cotangent});
  Changes cotangents(step.operands.size());
  for (int k = 0; k < std::ssize(cotangents); ++k) {
    const bool has_shortcut = step.shortcut && step.shortcut->operand == k;
    if (step.sources[k] >= 0 && !has_shortcut) cotangents[k] = to_operand(step, k, cotangent);
  }
  return cotangents;
}

}  // namespace ingot::dsl
