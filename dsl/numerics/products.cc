#include <ingot/creation.h>
#include <ingot/elementwise.h>
#include <ingot/products.h>
#include <ingot/reductions.h>
#include <ingot/views.h>

#include <algorithm>

#include "dsl/ops/accumulation.h"
#include "dsl/ops/matrices.h"
#include "dsl/ops/packing.h"
#include "dsl/ops/primitives.h"
#include "runtime/graph/views.h"

namespace ingot {
namespace {

using dsl::node_of;

/// Of operands that have one type and at least two axes, and whose other axes broadcast to `batch`.
Array product(const Array& a, const Array& b, const Shape& batch) {
  const std::int64_t rows = a.shape()[-2];
  const std::int64_t terms = a.shape()[-1];
  const std::int64_t columns = b.shape()[-1];
  const Shape shape = dsl::joined(batch, {rows, columns});
  jit::check_shape("matmul", shape);
  if (terms == 0 || jit::element_count(shape) == 0) return zeros(shape, a.dtype(), a.device());

  // With one matrix on the right, the left ones are one tall matrix, if that copies nothing.
  if (b.ndim() == 2 && a.ndim() > 2) {
    const Shape tall = {a.size() / terms, terms};
    if (node_of(a).placement() == nullptr ||
        runtime::view_placement(node_of(a), tall, jit::no_attributes))
      return reshape(product(reshape(a, tall), b, {}), shape);
  }
  const Array left = broadcast_to(a, dsl::joined(batch, {rows, terms}));
  const bool packs = batch.empty() && dsl::suits_panels(b, rows);
  const Array right =
      broadcast_to(packs ? dsl::in_panels(b).value_or(b) : b, dsl::joined(batch, {terms, columns}));
  // A generated product needs room for one more axis.
  if (shape.size() == max_rank) {
    return reshape(product(reshape(left, {-1, rows, terms}), reshape(right, {-1, terms, columns}),
                           jit::element_count(batch)),
                   shape);
  }
  return dsl::call_library(jit::Procedure::matmul, {left, right}, a.dtype(), shape);
}

void check_lengths(std::string_view caller, const Array& a, const Array& b, std::int64_t left,
                   std::int64_t right) {
  dsl::check_same_device(caller, node_of(a), node_of(b));
  if (left != right)
    fail<ShapeError>("{}: shapes {} and {} do not fit: {} elements meet {}", caller,
                     to_string(a.shape()), to_string(b.shape()), left, right);
}

}  // namespace

Array matmul(const Array& x1, const Array& x2, const MatmulOptions& options) {
  dsl::check_same_device("matmul", node_of(x1), node_of(x2));
  const auto refuse = [&](std::string_view reason) {
    fail<ShapeError>("matmul: shapes {} and {} {}", to_string(x1.shape()), to_string(x2.shape()),
                     reason);
  };
  if (x1.ndim() == 0 || x2.ndim() == 0) refuse("need an axis each; use * to scale an array");
  const DType common = result_type(x1.dtype(), x2.dtype());
  const DType type = options.dtype.value_or(common);
  if (jit::kind_of(type) < jit::kind_of(common))
    fail<TypeError>("matmul: products of {} cannot be added up as {}", to_string(common),
                    to_string(type));
  const auto converted = [&](const Array& x) {
    return dsl::widened(x.dtype() == type ? x : astype(x, type));
  };
  const Array left = converted(x1.ndim() == 1 ? expand_dims(x1, 0) : x1);
  const Array right = converted(x2.ndim() == 1 ? expand_dims(x2, 1) : x2);
  if (left.shape()[-1] != right.shape()[-2])
    refuse(fmt::format("do not fit: {} columns meet {} rows", left.shape()[-1], right.shape()[-2]));
  Shape batch = dsl::batch_of(left);
  if (!jit::broadcast_into(batch, dsl::batch_of(right)))
    refuse("do not broadcast before their last two axes");

  const Array result = product(left, right, batch);
  if (x1.ndim() > 1) batch.push_back(x1.shape()[-2]);
  if (x2.ndim() > 1) batch.push_back(x2.shape()[-1]);
  return astype(reshape(result, batch), type);
}

Array matmul(const Array& x1, const Array& x2) { return matmul(x1, x2, {}); }

Array dot(const Array& a, const Array& b) {
  if (a.ndim() == 0 || b.ndim() == 0) return a * b;
  const int axis = std::max(b.ndim() - 2, 0);
  check_lengths("dot", a, b, a.shape()[-1], b.shape()[axis]);
  return b.ndim() <= 2 ? matmul(a, b) : tensordot(a, b, -1, axis);
}

Array inner(const Array& a, const Array& b) {
  if (a.ndim() == 0 || b.ndim() == 0) return a * b;
  check_lengths("inner", a, b, a.shape()[-1], b.shape()[-1]);
  return b.ndim() == 1 ? matmul(a, b) : tensordot(a, b, -1, -1);
}

Array vdot(const Array& a, const Array& b) {
  check_lengths("vdot", a, b, a.size(), b.size());
  return matmul(jit::is_complex(a.dtype()) ? conj(ravel(a)) : ravel(a), ravel(b));
}

Array kron(const Array& a, const Array& b) {
  const auto extent = [](const Array& x, int back) {
    return back > x.ndim() ? 1 : x.shape()[-back];
  };
  Shape left;
  Shape right;
  Shape shape;
  for (int back = std::max(a.ndim(), b.ndim()); back > 0; --back) {
    jit::check_shape("kron", Shape{extent(a, back), extent(b, back)});
    shape.push_back(extent(a, back) * extent(b, back));
    if (shape[-1] == 1) continue;
    left = dsl::joined(left, {extent(a, back), 1});
    right = dsl::joined(right, {1, extent(b, back)});
  }
  return reshape(reshape(a, left) * reshape(b, right), shape);
}

Array vecdot(const Array& x1, const Array& x2, const VecdotOptions& options) {
  const auto [left, right] = dsl::paired_vectors("vecdot", x1, x2, options.axis);
  const DType type = result_type(x1.dtype(), x2.dtype());
  const Array terms = conj(dsl::widened(astype(left, type))) * dsl::widened(astype(right, type));
  return astype(sum(terms, {.axis = -1, .dtype = terms.dtype()}), type);
}

Array tensordot(const Array& a, const Array& b, Integer count) {
  if (count < 0 || count > std::min(a.ndim(), b.ndim())) {
    fail<ShapeError>("tensordot: shapes {} and {} do not have {} axes to sum over",
                     to_string(a.shape()), to_string(b.shape()), std::int64_t{count});
  }
  Shape last;
  Shape first;
  for (int k = 0; k < count; ++k) {
    last.push_back(a.ndim() - count + k);
    first.push_back(k);
  }
  return tensordot(a, b, last, first);
}

Array tensordot(const Array& a, const Array& b, const Shape& axes_of_a, const Shape& axes_of_b) {
  dsl::check_same_device("tensordot", node_of(a), node_of(b));
  const Shape left = jit::checked_axes("tensordot", axes_of_a, a.ndim());
  const Shape right = jit::checked_axes("tensordot", axes_of_b, b.ndim());
  if (dsl::extents_along(a, left) != dsl::extents_along(b, right)) {
    fail<ShapeError>("tensordot: axes {} of shape {} do not match axes {} of shape {}",
                     to_string(axes_of_a), to_string(a.shape()), to_string(axes_of_b),
                     to_string(b.shape()));
  }
  const Shape rows = dsl::other_axes(a, left);
  const Shape columns = dsl::other_axes(b, right);
  return reshape(matmul(dsl::grouped(a, {rows, left}), dsl::grouped(b, {right, columns})),
                 dsl::joined(dsl::extents_along(a, rows), dsl::extents_along(b, columns)));
}

}  // namespace ingot
