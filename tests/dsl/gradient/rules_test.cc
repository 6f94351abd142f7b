// Every rule, in both modes and at second order, against finite differences.
#include "dsl/ops/apply.h"
#include "jit/support/op.h"
#include "tests/dsl/gradient/functions.ingot.h"
#include "tests/support/devices.h"
#include "tests/support/values.h"

using namespace ingot::testing;
using ig::Array;
using Arrays = std::vector<Array>;
using Function = std::function<Array(const Arrays&)>;

namespace {

/// From 0.1 to 0.9.
Arrays drawn(const std::vector<ig::Shape>& shapes, int seed) {
  Arrays all;
  for (const ig::Shape& shape : shapes) {
    std::vector<double> values = sample(shape, ig::float64, seed++).to_vector<double>();
    for (double& value : values) value = 0.5 + value / 20;
    all.push_back(ig::array(values, shape));
  }
  return all;
}

Array inner(const Arrays& a, const Arrays& b) {
  Array total = ig::zeros({});
  for (std::size_t k = 0; k < a.size(); ++k) total = total + ig::sum(a[k] * b[k]);
  return total;
}

void check_first_order(const Function& f, const Arrays& x, const Arrays& direction) {
  const auto moved = [&](double step) {
    Arrays there;
    for (std::size_t k = 0; k < x.size(); ++k) there.push_back(x[k] + step * direction[k]);
    ig::eval(there);
    Array value = f(there);
    ig::eval(value);
    return value;
  };
  const Array slope = (moved(1e-6) - moved(-1e-6)) / 2e-6;
  CHECK_SAME(ig::jvp(f, x, direction).tangents[0], slope, 2e-6);
  const Arrays weights = drawn({slope.shape()}, 50);
  CHECK_SAME(inner(ig::vjp(f, x).pullback(weights), direction), inner(weights, {slope}), 2e-6);
}

void check_rule(const Function& f, const std::vector<ig::Shape>& shapes) {
  const Arrays x = drawn(shapes, 1);
  check_first_order(f, x, drawn(shapes, 20));
  INFO("at second order");
  const auto energy = [&](const Arrays& at) { return ig::sum(ig::sin(f(at))); };
  check_first_order(
      [&](const Arrays& at) { return inner(ig::grad(energy)(at), drawn(shapes, 30)); }, x,
      drawn(shapes, 40));
}

/// Programs of `x`, `y` and `z`.
void check_programs(const std::vector<ig::Shape>& shapes,
                    std::initializer_list<std::string> sources) {
  for (const std::string& source : sources) {
    CAPTURE(source);
    check_rule(
        [program = ig::Program(source)](const Arrays& a) {
          return program.run({{"x", a[0]}, {"y", a[1 % a.size()]}, {"z", a[2 % a.size()]}})[0];
        },
        shapes);
  }
}

}  // namespace

TEST_CASE("every elementwise op on floats has a rule") {
  const ig::DeviceScope scope(ig::Device("reference"));
  for (const ig::jit::OpInfo& op : ig::jit::public_ops()) {
    if (op.kinds.find('f') == std::string_view::npos || op.rule == ig::jit::TypeRule::predicate)
      continue;
    CAPTURE(op.name);
    const std::vector<ig::Shape> shapes = {{3, 4}, {4}, {3, 1}};
    check_rule(
        [&](Arrays x) {
          if (op.op == ig::jit::Op::acosh) x[0] = x[0] + 1;
          return ig::dsl::apply(op.op, std::vector<ig::Operand>(x.begin(), x.end()));
        },
        {shapes.begin(), shapes.begin() + op.arity});
  }
  check_programs({5, 5},
                 {"lgamma(7 * x - 4)", "lgamma(40 * x)", "abs(x - y)", "copysign(x - 0.5, y - 0.5)",
                  "(9 * x - 4) % y", "select(x > y, x * x, y)", "clip(x, 0.3, y + 0.3)",
                  "(x - 1) ** 3", "abs(log(x + 1j * y) / (y - 2j))"});
}

DEVICE_TEST("views, gathers and updates have rules") {
  check_programs(
      {{4, 6}, {6}},
      {"x[::-2, 1::3] * y[4]", "reshape(x.T, (3, 8))", "broadcast_to(y, (2, 3, 6)) * x[None, 1:]",
       "concat([x, y[None] * y])", "roll(x, 2, axis=1) * pad(y[2:], 1, mode='reflect')",
       "sliding_window_view(x * y, (2, 3))[::2]", "sliding_window_view(tile(y, 5), 14)",
       "x[[0, 3, 3], :][:, [[1], [1], [5]]]", "x[x > 0.5]", "linalg.diagonal(x, offset=1)",
       "x[1:3, ::2] = y[:3] ** 2; x[0] *= y; x", "x[x > 0.5] = 2; x", "x[[1, 1, 2], 0] = y[:3]; x",
       "scatter_add(x, [2, 2], y * x[:2])"});
}

DEVICE_TEST("reductions, scans and sorts have rules") {
  check_programs({{3, 4, 2}},
                 {"sum(x * x, axis=(0, 2))", "max(x, axis=1)", "min(x)", "prod(x, axis=(0, 2))",
                  "std(x, axis=0)", "logsumexp(x)", "prod(x - x[0, 0, 0], axis=1)",
                  "cumulative_sum(x, axis=1)", "cumulative_prod(x - x[1, 1, 1], axis=1)",
                  "cumulative_max(x, axis=0)", "sort(x, axis=1, descending=True)",
                  "top_k(x, 2, axis=1)[0]", "quantile(x, 0.3, axis=1)"});
}

DEVICE_TEST("products, factorisations and transforms have rules") {
  check_programs({{2, 3, 3}, {3, 2}}, {"x @ y",
                                       "y[:, 0] @ x",
                                       "einsum('bij,jk,ik->b', x, y, y)",
                                       "linalg.solve(x + eye(3), y)",
                                       "linalg.det(x)",
                                       "linalg.slogdet(x + eye(3))[1]",
                                       "linalg.cholesky(x + 2 * eye(3))",
                                       "linalg.eigvalsh(x)",
                                       "linalg.eigh(x)[1] ** 2",
                                       "linalg.svdvals(x)",
                                       "linalg.pinv(y)",
                                       "linalg.pinv(y.T)",
                                       "concat(linalg.qr(y))",
                                       "concat(linalg.qr(y.T), axis=1)",
                                       "linalg.vector_norm(x, axis=1)",
                                       "abs(fft.fftn(x))",
                                       "imag(fft.rfft(y, axis=0)) + real(fft.rfft(y))[:2]",
                                       "fft.irfft(x + 1j * y[:, 0], n=4)",
                                       "fft.irfft(x + 1j * y[:, 0], n=5)",
                                       "real(fft.ifft(x) @ (y * 1j + 1))"});
}

DEVICE_TEST("signals and images have rules") {
  check_programs(
      {{2, 5, 6}, {3, 2, 2, 3}},
      {"correlate(x, y, padding=1, stride=2, channels=True)", "convolve(x, y[0, 0], dilation=2)",
       "max_pool(x, (2, 2))", "mean_pool(x, 3, stride=2, padding=1)", "resize_linear(x, (3, 7))",
       "interpolate(x, [4 * y[0], 5 * y[1]])", "interp(y, cumulative_sum(x[0, 0]) / 2, x[1, 1])"});
}

DEVICE_TEST("a convolution with channels passes its cotangent back as a convolution") {
  if (fuses() && ig::default_device().name() != "cpu") return;
  check_programs(
      {{2, 8, 6, 7}, {8, 4, 2, 3}},
      {"correlate(x, y, padding=((1, 0), (2, 3)), dilation=(1, 2), channels=True, groups=2)",
       "maximum(convolve(x[0, :4], y[:5], channels=True) - 3, 0)[1:, 1:]",
       "correlate(x[:, :4], y, padding=3, channels=True)"});
  // A channel that is left out takes no part, whatever its weights.
  const Array x = drawn({{4, 50}}, 1)[0];
  Array weights = ig::ones({5, 4, 2});
  weights.set(0, NAN);
  const auto f = [&](const Array& at) {
    return ig::sum(ig::correlate(ig::sqrt(at), weights, {.channels = true})(ig::Slice{1, {}}, 0));
  };
  const Array reached = ig::arange(50) < 2;
  CHECK_SAME(ig::grad(f)(ig::select(reached, x, 0)), ig::select(reached, 2 / ig::sqrt(x), 0),
             1e-12);
}

DEVICE_TEST("lifted functions have rules, through their loops, tables and scans") {
  using namespace lifted;
  check_rule([](const Arrays& x) { return newton_root(x[0], x[1] + 2); }, {{2, 3}, {3}});
  check_rule([](const Arrays& x) { return guarded(3 * x[0] - 1, x[1]); }, {9, 9});
  check_rule([](const Arrays& x) { return series(x[0], x[1]); }, {7, {2, 3}});
  check_rule([](const Arrays& x) { return blend(x[0], x[1]); }, {{2, 3}, 4});
  check_rule(
      [](const Arrays& x) { return ig::imag(spiral(x[0] + x[1] * std::complex<double>(0, 1), 2)); },
      {3, 3});
  check_rule([](const Arrays& x) { return ig::scan(swing, {x[0], 0, 1}, {x[1], x[2]}, 1)[2]; },
             {2, {2, 5}, {}});
  check_rule(
      [](const Arrays& x) {
        return ig::scan(swing, {0, 0, x[0]}, {x[1], 0.5}, 0, {.reverse = true})[0];
      },
      {{}, 4});
  check_rule([](const Arrays& x) { return ig::reduce(combine, x[0], x[1] - 0.5, {1}); },
             {2, {2, 500}});
}

TEST_CASE("smooth functions have their slopes where a plain composition would lose them") {
  const auto inverse = [](const Arrays& a) { return ig::linalg::pinv(a[0]); };
  check_first_order(inverse, {2 * ig::eye(3)(ig::Slice{0, 2})}, drawn({{2, 3}}, 1));
  check_programs({{3}, {2}}, {"linalg.pinv(x[:, None] * y, rtol=1e-9)"});
  const auto middle = [](const Arrays& a) {
    return ig::quantile(ig::array({0.0, 1.0, 2.0}), a[0]);
  };
  const Array q = ig::array({0.0, 0.5, 1.0});
  CHECK_SAME(ig::jvp(middle, {q}, {ig::ones(3)}).tangents[0], ig::full(3, 2.0));
  const auto spaced = [](const Arrays& a) {
    return ig::Program("linspace(0, x, 3)").run({{"x", a[0]}})[0];
  };
  CHECK_REFUSED(ig::vjp(spaced, {ig::ones({})}), Error, "stop_gradient");
}
