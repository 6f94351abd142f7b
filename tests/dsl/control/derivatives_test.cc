// Derivatives through loops, branches and batches, against central differences.
#include "tests/support/devices.h"
#include "tests/support/values.h"

using namespace ingot::testing;
using ig::Array;
using Pair = std::pair<Array, Array>;
using Unary = std::function<Array(const Array&)>;

namespace {

/// Each keeps the shape of a vector, and captures it as well as carrying it.
const std::pair<std::string, std::function<Array(const Unary&, const Array&)>> wrappers[] = {
    {"scan",
     [](const Unary& f, const Array& x) {
       const auto step = [&](const Array& h, const Array& u) {
         return Pair(f(h * u + x / 2), h * h);
       };
       const auto [last, items] = ig::scan(step, x, ig::stack({x, ig::cos(x)}), {.reverse = true});
       return last + items(0) / 4;
     }},
    {"fori_loop",
     [](const Unary& f, const Array& x) {
       const auto step = [&](const Array& i, Array h) {
         h.set({i}, h(i + 1) * x(i));
         return f(h);
       };
       return ig::fori_loop(0, 2, step, x);
     }},
    {"cond",
     [](const Unary& f, const Array& x) {
       return ig::cond(
           x(0) > 0.01, [&] { return f(x) * ig::sqrt(x(0)); }, [&] { return f(ig::cos(x)); });
     }},
    {"vmap",
     [](const Unary& f, const Array& x) {
       return ig::mean(ig::vmap(f)(ig::stack({x, -x / 2})), {.axis = 0});
     }},
    {"checkpoint",
     [](const Unary& f, const Array& x) {
       return ig::checkpoint([&](const Array& u) { return f(u) * ig::cos(x); })(x);
     }},
};

Array mix(const Array& x) { return ig::sin(x + ig::roll(x, 1) / 2); }

Array difference_along(const Unary& f, const Array& x, const Array& v) {
  constexpr double h = 1e-6;
  return (f(x + h * v) - f(x - h * v)) / (2 * h);
}

}  // namespace

DEVICE_TEST("each transform inside each other has the derivatives that differences give") {
  for (std::uint64_t seed = 0; const auto& outer : wrappers) {
    for (const auto& inner : wrappers) {
      const std::int64_t n = ++seed % 2 == 0 ? 3 : 150;
      INFO(inner.first, " in ", outer.first, " on ", n);
      const Unary f = [&](const Array& x) {
        return ig::sum(outer.second([&](const Array& u) { return inner.second(mix, u); }, x));
      };
      const Array x = ig::sin(sample(n, ig::float64, seed) + 0.3);
      const Array v = ig::cos(sample(n, ig::float64, seed + 99));
      const Array wanted = difference_along(f, x, v);
      const Unary gradient = ig::grad(f);
      CHECK_SAME(ig::jvp(f, {x}, {v}).tangents[0], wanted, 1e-6);
      CHECK_SAME(ig::vecdot(gradient(x), v), wanted, 1e-6);
      CHECK_SAME(ig::compile(gradient)({x})[0], gradient(x), 1e-10);
      if (seed % 3 == 0)
        CHECK_SAME(ig::jvp(gradient, {x}, {v}).tangents[0], difference_along(gradient, x, v), 1e-5);
    }
  }
}

DEVICE_TEST("the transforms take each other as their functions") {
  const Array w = ig::array({1.0, 2.0});
  const Array xs = ig::reshape(ig::array({3.0, 4.0, 5.0, 6.0}), {2, 2});
  const auto dot = [](const Array& a, const Array& b) { return ig::vecdot(a, b); };
  const auto of_vector = [&](const std::vector<Array>& all) { return dot(all[0], all[1]); };
  const ig::VmapOptions shared = {.in_axes = {std::nullopt, 0}};
  check_pairs({{ig::compile(ig::vmap(ig::grad(dot), shared))({w, xs})[0], xs},
               {ig::compile(ig::vmap(dot, shared))({w, xs})[0], ig::array({11.0, 17.0})},
               {ig::grad(ig::checkpoint(dot))(w, xs(0))[1], w},
               {ig::grad(ig::checkpoint(of_vector))(std::vector{w, xs(0)})[1], w}});
}

DEVICE_TEST("while_loop has a forward derivative, and says why it has no reverse one") {
  const auto root = [](const Array& a) {
    return ig::while_loop([&](const Array& y) { return ig::abs(y * y - a) > 1e-14; },
                          [&](const Array& y) { return (y + a / y) / 2; }, a);
  };
  const Array a = ig::asarray(4.0);
  CHECK_SAME(ig::jvp(root, {a}, {ig::asarray(1.0)}).tangents[0], ig::asarray(0.25), 1e-12);
  CHECK_REFUSED(ig::grad(root)(a), Error, "no reverse derivative");
  const auto ruled =
      ig::custom_vjp(root, [&](const Array& at, const Array& g) { return g / (2 * root(at)); });
  CHECK_SAME(ig::vmap(ig::grad(ruled))(ig::array({4.0, 16.0})), ig::array({0.25, 0.125}), 1e-12);
}

DEVICE_TEST("jacobian and hessian put the result's axes first") {
  const Array m = sample({2, 3}, ig::float64, 1);
  const Array x = sample(3, ig::float64, 2);
  const auto linear = [&](const Array& v) { return ig::matmul(m, v); };
  const auto square = [&](const Array& v) { return ig::sum(ig::square(linear(v))); };
  CHECK_SAME(ig::jacobian(linear)(x), m, 1e-14);
  CHECK_SAME(ig::jacobian(linear, {.forward = true})(x), m, 1e-14);
  CHECK_SAME(ig::hessian(square)(x), 2 * ig::matmul(ig::matrix_transpose(m), m), 1e-12);
}

DEVICE_TEST("a rule of one's own serves both directions, in loops and batches") {
  const auto round = [](const Array& x) { return ig::round(x); };
  const auto thrice = [](const Array&, const Array& change) { return 3 * change; };
  const Array x = ig::array({0.2, 1.7});
  for (const Unary& f :
       {Unary(ig::custom_jvp(round, thrice)), Unary(ig::custom_vjp(round, thrice))}) {
    const auto twice = [&](const Array& v) {
      return ig::fori_loop(0, 2, [&](const Array&, const Array& u) { return ig::vmap(f)(u); }, v);
    };
    check_pairs({{twice(x), ig::round(x)},
                 {ig::jacobian(twice)(x), 9 * ig::eye(2)},
                 {ig::jacobian(twice, {.forward = true})(x), 9 * ig::eye(2)}});
  }
  const auto captures = [&](const Array& v) {
    return ig::sum(ig::custom_vjp([&](const Array& u) { return u * v; }, thrice)(x));
  };
  CHECK_REFUSED(ig::grad(captures)(x), ArgumentError, "custom_vjp");
}

DEVICE_TEST("a checkpoint's gradient holds less memory") {
  if (!fuses()) return;
  const Array x = sample({2000, 32}, ig::float64, 1);
  const Array w = sample({32, 32}, ig::float64, 2) / 16;
  const Unary block = [&](Array v) {
    for (int k = 0; k < 6; ++k) v = ig::tanh(ig::matmul(v, w));
    return v;
  };
  const auto peak = [&](const Unary& f) {
    const auto loss = [&](Array v) {
      for (int k = 0; k < 6; ++k) v = f(v);
      return ig::sum(v);
    };
    ig::reset_stats();
    ig::eval(ig::grad(loss)(x));
    return ig::stats().peak_bytes;
  };
  CHECK(peak(ig::checkpoint(block)) < peak(block) / 2);
}
