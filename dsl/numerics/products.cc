#include <ingot/creation.h>
#include <ingot/elementwise.h>
#include <ingot/products.h>
#include <ingot/reductions.h>
#include <ingot/views.h>

#include <algorithm>

#include "dsl/accumulation.h"
#include "dsl/matrices.h"
#include "dsl/primitives.h"
#include "runtime/views.h"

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
        runtime::view_placement(node_of(a), jit::NodeKind::reshape, tall, {}))
      return reshape(product(reshape(a, tall), b, {}), shape);
  }
  const Array left = broadcast_to(a, dsl::joined(batch, {rows, terms}));
  const Array right = broadcast_to(b, dsl::joined(batch, {terms, columns}));
  // A generated product needs room for one more axis.
  if (shape.size() == max_rank) {
    return reshape(product(reshape(left, {-1, rows, terms}), reshape(right, {-1, terms, columns}),
                           jit::element_count(batch)),
                   shape);
  }
  return dsl::call_library(jit::Procedure::matmul, {left, right}, a.dtype(), shape);
}

}  // namespace

Array matmul(const Array& a, const Array& b) {
  dsl::check_same_device("matmul", node_of(a), node_of(b));
  const auto refuse = [&](std::string_view reason) {
    fail<ShapeError>("matmul: shapes {} and {} {}", to_string(a.shape()), to_string(b.shape()),
                     reason);
  };
  if (a.ndim() == 0 || b.ndim() == 0) refuse("need an axis each; use * to scale an array");
  const DType type = result_type(a.dtype(), b.dtype());
  const auto converted = [&](const Array& x) {
    return dsl::widened(x.dtype() == type ? x : astype(x, type));
  };
  const Array left = converted(a.ndim() == 1 ? expand_dims(a, 0) : a);
  const Array right = converted(b.ndim() == 1 ? expand_dims(b, 1) : b);
  if (left.shape()[-1] != right.shape()[-2])
    refuse(fmt::format("do not fit: {} columns meet {} rows", left.shape()[-1], right.shape()[-2]));
  Shape batch = dsl::batch_of(left);
  if (!jit::broadcast_into(batch, dsl::batch_of(right)))
    refuse("do not broadcast before their last two axes");

  const Array result = product(left, right, batch);
  if (a.ndim() > 1) batch.push_back(a.shape()[-2]);
  if (b.ndim() > 1) batch.push_back(b.shape()[-1]);
  return astype(reshape(result, batch), type);
}

Array vecdot(const Array& a, const Array& b, const VecdotOptions& options) {
  const auto [left, right] = dsl::paired_vectors("vecdot", a, b, options.axis);
  const DType type = result_type(a.dtype(), b.dtype());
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
