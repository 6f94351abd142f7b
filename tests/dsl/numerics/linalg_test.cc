// Each factorisation must multiply back to its matrix.
#include <cmath>

#include "tests/support/devices.h"
#include "tests/support/values.h"

using namespace ingot::testing;
using namespace ingot::linalg;
using ig::Array;
using ig::Slice;

namespace {

Array adjoint(const Array& x) { return ig::conj(matrix_transpose(x)); }
Array as_row(const Array& x) { return ig::expand_dims(x, -2); }

void check_orthonormal(const Array& q, double tolerance) {
  const Array gram = matmul(adjoint(q), q);
  CHECK_SAME(gram, matrix_power(gram, 0), tolerance);
}

void for_types(void (*body)(ig::DType, double)) {
  for (const ig::DType type : {ig::complex64, ig::float64, ig::float32, ig::complex128}) {
    CAPTURE(ig::to_string(type));
    body(type, type == ig::float32 || type == ig::complex64 ? 2e-4 : 1e-12);
    if (is_simulated() && type == ig::float64) return;
  }
}

/// Whether the default device has factorisations of its own, to compare with the host's.
bool has_solver() { return ig::default_device().name().starts_with("cuda"); }

Array on_host(const Array& x) { return x.to(ig::Device("cpu")); }

/// Evaluates the arrays, which must take no copy between devices, and gives them on the host.
std::vector<Array> in_place(std::vector<Array> arrays) {
  const std::int64_t before = ig::stats().transfers;
  ig::eval(arrays);
  CHECK(ig::stats().transfers == before);
  for (Array& x : arrays) x = on_host(x);
  return arrays;
}

/// Made on the host, with singular values near 1, and in need of pivoting.
Array well_conditioned(const ig::Shape& shape, ig::DType type) {
  const ig::DeviceScope scope(ig::Device("cpu"));
  const double side = static_cast<double>(std::max(shape[-2], shape[-1]));
  const Array ones = ig::eye(shape[-2], shape[-1], {.dtype = type});
  return ig::roll(ones, 1, {.axis = -2}) + sample(shape, type, 1) / (32 * std::sqrt(side));
}

Array on_device(const Array& x) {
  const Array moved = x.to(ig::default_device());
  ig::eval(moved);
  return moved;
}

}  // namespace

DEVICE_TEST("square matrices are solved, inverted and diagonalised") {
  for_types([](ig::DType type, double tolerance) {
    const Array a = matrix_transpose(sample({2, 5, 5}, type, 1));
    const Array b = sample({3, 1, 5, 2}, type, 2);
    CHECK_SAME(matmul(a, solve(a, b)), ig::broadcast_to(b, {3, 2, 5, 2}), tolerance);
    CHECK_SAME(matmul(matrix_power(a, -2), matmul(a, a)), matrix_power(a, 0), 20 * tolerance);
    const Array positive = matmul(a, adjoint(a)) / 64 + matrix_power(a, 0);
    const Array lower = cholesky(ig::tril(positive));
    CHECK_SAME(matmul(lower, adjoint(lower)), positive, tolerance);
    CHECK_SAME(cholesky(ig::triu(positive), {.upper = true}), adjoint(lower), tolerance);
    const auto [w, v] = eigh(ig::tril(positive));
    CHECK_SAME(matmul(v * as_row(w), adjoint(v)), positive, tolerance);
    CHECK_SAME(eigvalsh(positive), w, tolerance);
    const auto [values, vectors] = eig(a);
    CHECK_SAME(matmul(a, vectors), vectors * as_row(values), tolerance);
    CHECK_SAME(ig::astype(det(a), values.dtype()), ig::prod(eigvals(a), {-1}), tolerance);
    CHECK_SAME(slogdet(a).sign * ig::exp(slogdet(a).logabsdet), det(a), tolerance);
  });
}

DEVICE_TEST("tall and wide matrices have their QR, SVD and pseudo-inverse") {
  for_types([](ig::DType type, double tolerance) {
    for (const ig::Shape& shape : {ig::Shape{2, 5, 3}, ig::Shape{3, 6}}) {
      const Array a = sample(shape, type, 1);
      for (const bool full : {false, true}) {
        const auto [q, r] = qr(a, {full ? QrMode::complete : QrMode::reduced});
        CHECK(q.shape()[-1] == (full ? shape[-2] : 3));
        CHECK_SAME(matmul(q, ig::triu(r)), a, tolerance);
        check_orthonormal(q, tolerance);
        const auto [u, s, vh] = svd(a, {full});
        CHECK(vh.shape()[-2] == (full ? shape[-1] : 3));
        CHECK_SAME(matmul(u(ig::ellipsis, Slice{0, 3}) * as_row(s),
                          vh(ig::ellipsis, Slice{0, 3}, Slice{})),
                   a, tolerance);
        check_orthonormal(adjoint(vh), tolerance);
        CHECK_SAME(svdvals(a), s, tolerance);
      }
      CHECK_SAME(matmul(a, matmul(pinv(a), a)), a, tolerance);
    }
  });
}

DEVICE_TEST("a device's solver agrees with the host's, for one matrix, a few and very many") {
  if (!has_solver()) return;
  for_types([](ig::DType type, double tolerance) {
    const std::vector<ig::Shape> shapes =
        is_simulated()
            ? std::vector<ig::Shape>{{6, 6}, {3, 2, 4, 4}, {2, 66, 66}}
            : std::vector<ig::Shape>{{1, 1},       {5, 1, 1},     {300, 300}, {2, 10'000, 3, 3},
                                     {20, 32, 32}, {3, 130, 130}, {8, 70, 70}};
    for (const ig::Shape& shape : shapes) {
      CAPTURE(ig::to_string(shape));
      const Array a = well_conditioned(shape, type);
      const Array positive = matmul(a, adjoint(a));
      // Only the lower triangle may be read.
      const Array lower = ig::tril(positive) + ig::triu(ig::full_like(a, NAN), {1});
      const Array x = on_device(a);
      const Array p = on_device(lower);
      const Array b = x(ig::ellipsis, Slice{{}, {}, -2});
      const auto [sign, logarithm] = slogdet(x);
      const auto [w, v] = eigh(p);
      const std::vector<Array> got = in_place(
          {cholesky(p), solve(matrix_transpose(x), b), det(x), sign, logarithm, eigvalsh(p), w, v});
      CHECK_SAME(got[0], cholesky(positive), tolerance);
      CHECK_SAME(got[1], solve(matrix_transpose(a), on_host(b)), tolerance);
      CHECK_SAME(got[2], det(a), tolerance);
      CHECK_SAME(got[3], slogdet(a).sign, tolerance);
      CHECK_SAME(got[4], slogdet(a).logabsdet, tolerance);
      CHECK_SAME(got[5], eigvalsh(positive), tolerance);
      CHECK_SAME(got[6], eigvalsh(positive), tolerance);
      CHECK_SAME(matmul(got[7] * as_row(got[6]), adjoint(got[7])), positive, tolerance);
    }
  });
}

DEVICE_TEST("a device's QR and SVD multiply back, for tall, wide and rank-deficient matrices") {
  if (!has_solver()) return;
  for_types([](ig::DType type, double tolerance) {
    const std::vector<ig::Shape> shapes =
        is_simulated() ? std::vector<ig::Shape>{{7, 4}, {2, 3, 5}, {2, 2, 33}}
                       : std::vector<ig::Shape>{{1, 1},     {1, 9},    {200, 130},    {3, 40, 90},
                                                {8, 32, 7}, {4, 1, 5}, {20'000, 2, 3}};
    for (const ig::Shape& shape : shapes) {
      CAPTURE(ig::to_string(shape));
      const Array whole = well_conditioned(shape, type);
      const Slice k = {0, std::min(shape[-2], shape[-1])};
      for (const bool full : {false, true}) {
        const Array a = full ? whole : ig::broadcast_to(whole(ig::ellipsis, Slice{0, 1}), shape);
        const Array x = on_device(a);
        const auto [u, s, vh] = svd(x, {full});
        const std::vector<Array> got = in_place({u, s, vh, svdvals(x)});
        CHECK_SAME(
            matmul(got[0](ig::ellipsis, k) * as_row(got[1]), got[2](ig::ellipsis, k, Slice{})), a,
            tolerance);
        check_orthonormal(got[0], tolerance);
        check_orthonormal(adjoint(got[2]), tolerance);
        CHECK_SAME(got[3], svdvals(a), tolerance);

        const auto [q, r] = qr(x, {full ? QrMode::complete : QrMode::reduced});
        if (shape[0] <= 200) in_place({q, r});
        CHECK_SAME(matmul(on_host(q), on_host(r)), a, tolerance);
        CHECK_SAME(on_host(r), ig::triu(on_host(r)));
        check_orthonormal(on_host(q), tolerance);
      }
    }
  });
}

DEVICE_TEST("a device's solver names the first matrix that has no answer") {
  if (!has_solver()) return;
  const std::int64_t many = is_simulated() ? 40 : 40'000;
  for (const auto& [count, n] : {std::pair(many, 3), std::pair(std::int64_t{3}, 100)}) {
    const Array is_bad = ig::reshape(ig::arange(count) >= count - 2, {-1, 1, 1});
    const Array last = ig::arange(n) == n - 1;
    const auto with_corner = [&](double x) {
      return ig::select(is_bad && last && ig::expand_dims(last, 1), x, ig::eye(n));
    };
    const std::string which = "matrix at (" + std::to_string(count - 2) + ",) ";
    const std::string block = std::to_string(n) + " by " + std::to_string(n) + " block";
    CHECK_REFUSED(ig::eval(inv(with_corner(0))), LinAlgError, (which + "is singular").c_str());
    CHECK_REFUSED(ig::eval(cholesky(with_corner(-1))), LinAlgError,
                  (which + "is not positive definite: its leading " + block).c_str());
    CHECK_REFUSED(ig::eval(eigvalsh(with_corner(NAN))), LinAlgError, (which + "holds").c_str());
    CHECK_REFUSED(ig::eval(svd(with_corner(HUGE_VAL)).u), LinAlgError, (which + "holds").c_str());
    CHECK_SAME(det(with_corner(0)), ig::astype(ig::arange(count) < count - 2, ig::float64));
  }
}

DEVICE_TEST("a determinant overflows only if its answer does") {
  const auto diagonal = [](double a, double b, double c) {
    return ig::eye(3) * ig::array({a, b, c});
  };
  const Array x =
      ig::stack({diagonal(0x1p1023, 0x1p-1000, -4), diagonal(0x1p-1000, 0x1p-70, 1),
                 diagonal(0x1p1000, -0x1p1000, 0x1p1000), diagonal(0x1p-900, 0x1p-900, 0x1p-900)});
  CHECK_SAME(det(x), ig::array({-0x1p25, 0x1p-1070, -HUGE_VAL, 0.0}));
  CHECK_SAME(slogdet(x).logabsdet, ig::array({25.0, -1070.0, 3000.0, -2700.0}) * std::log(2.0),
             1e-14);
}

DEVICE_TEST("one matrix serves a batch of right sides") {
  const Array a = sample({3, 3}, ig::float64, 1) + 20 * ig::eye(3);
  const Array b = sample({2, 4, 3, 2}, ig::float64, 2);
  CHECK_SAME(ig::matmul(a, ig::linalg::solve(a, b)), b, 1e-12);
}

DEVICE_TEST("small and empty matrices give NumPy's answers") {
  const Array a = ig::array(std::vector{1, -2, 3, 4}, {2, 2});
  const Array none = ig::zeros({2, 0, 0});
  CHECK_SAME(det(a), ig::asarray(10.0), 1e-15);
  check_pairs({
      {det(ig::ones({2, 2})), ig::asarray(0.0)},
      {slogdet(ig::ones({2, 2})).logabsdet, ig::asarray(-HUGE_VAL)},
      {det(ig::eye(4) * ig::array({0x1p800, 0x1p800, 0x1p-800, -0x1p-800})), ig::asarray(-1.0)},
      {det(none), ig::ones(2)},
      {inv(none), none},
      {svd(ig::zeros({2, 0})).u, ig::eye(2)},
      {solve(2 * ig::eye(2, {.dtype = ig::float16}), ig::ones(2, ig::float16)),
       ig::full(2, 0.5, ig::float16)},
      {matrix_power(a, 3), matmul(a, matmul(a, a))},
      {matrix_rank(ig::stack({a, a * 0 + 1, a * 0})), ig::array<std::int64_t>({2, 1, 0})},
      {matrix_rank(a, {.rtol = 0.9}), ig::asarray(1)},
      {diagonal(a, {1}), ig::array({-2})},
      {diagonal(a, {-5}), ig::zeros(0, ig::int32)},
      {trace(a), ig::asarray(5)},
      {cross(ig::array({1, 2, 3}), ig::array({4, 5, 6})), ig::array({-3, 6, -3})},
      {outer(a(0), a(1)), ig::array(std::vector{3, 4, -6, -8}, {2, 2})},
      {vector_norm(ig::array({3 * 0x1p100F, 4 * 0x1p100F})), ig::asarray(5 * 0x1p100F)},
      {vector_norm(ig::array({3 * 0x1p-1070, 4 * 0x1p-1070})), ig::asarray(5 * 0x1p-1070)},
      {vector_norm(a, {.axis = 0, .ord = -HUGE_VAL}), ig::array({1.0, 2.0})},
      {vector_norm(a - 1, {.ord = 0}), ig::asarray(3.0)},
      {matrix_norm(a, {.ord = 1}), ig::asarray(6.0)},
      {matrix_norm(a, {.keepdims = true, .ord = -HUGE_VAL}), ig::full({1, 1}, 3.0)},
  });
  CHECK_SAME(vector_norm(a, {.ord = 3}), ig::asarray(std::cbrt(100.0)), 1e-15);
  CHECK_SAME(matrix_norm(a, {.ord = "nuc"}),
             matrix_norm(a, {.ord = 2}) + matrix_norm(a, {.ord = -2}), 1e-15);
}

DEVICE_TEST("a matrix with no answer is an error that says which, each time it is read") {
  const Array batch =
      ig::reshape(ig::stack({ig::eye(2), ig::eye(2), ig::eye(2), ig::ones({2, 2})}), {2, 2, 2, 2});
  const Array inverses = inv(batch) + 1;
  for (int attempt = 0; attempt < 2; ++attempt)
    CHECK_REFUSED(ig::eval(inverses), LinAlgError, "2 by 2 matrix at (1, 1) is singular");
  CHECK_REFUSED(ig::eval(cholesky(-ig::eye(3))), LinAlgError, "not positive definite");
  CHECK_REFUSED(ig::eval(svdvals(batch * NAN)), LinAlgError, "holds a NaN");
  CHECK_REFUSED(ig::eval(eigvals(batch / 0)), LinAlgError, "infinity");
  CHECK_REFUSED(det(ig::ones({2, 3})), ShapeError, "not square");
  CHECK_REFUSED(solve(batch, ig::ones(3)), ShapeError, "do not fit");
  CHECK_REFUSED(matrix_norm(batch, {.ord = 3}), ArgumentError, "not 3");
}
