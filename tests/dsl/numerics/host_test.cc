// How library calls lie in a plan, and share the threads.
#include <dlfcn.h>

#include <algorithm>

#include "dsl/inspect/dump.h"
#include "tests/support/devices.h"
#include "tests/support/values.h"

using namespace ingot::testing;
using ig::Array;

namespace {

std::string plan_of(std::string_view target, const char* program) {
  const ig::dsl::Dump dump(target);
  ig::eval(ig::Program(program).run({{"x", dump.input({64, 64}, ig::float32, {64, 1})}}));
  return dump.render(ig::Stage::plan);
}

}  // namespace

TEST_CASE("a plan names the library of each call, and says when it goes through the host") {
  CHECK(plan_of("x86", "(x * 1j) @ x").find(": matmul, by BLAS\n") != std::string::npos);
  CHECK(plan_of("x86", "sort(x)").starts_with("launch 1: sort, by Highway\n"));
  CHECK(plan_of("x86", "fft.rfft(x)").starts_with("launch 1: rfft, by FFTW\n"));
  CHECK(plan_of("opencl", "x @ x").starts_with("launch 1: matmul, by CLBlast\n"));
  CHECK(plan_of("opencl", "linalg.det(x)")
            .starts_with("launch 1: det, by LAPACK, through the host\n"));
}

TEST_CASE("results have the same bits with any number of threads, and BLAS keeps its own count") {
  const Array a = sample({301, 257}, ig::float32, 1);
  const Array row = sample(300'000, ig::float32, 2, true);
  const auto results = [&](int threads) {
    ig::set_threads(threads);
    std::vector<Array> all = {ig::matmul(a, ig::matrix_transpose(a)), ig::fft::rfft(a),
                              ig::sort(row),
                              ig::argsort(ig::astype(row, ig::float64), {.descending = true})};
    ig::eval(all);
    return all;
  };
  const int before = ig::threads();
  const std::vector<Array> alone = results(1);
  void* const blas = dlopen("libopenblas.so.0", RTLD_NOW);
  REQUIRE(blas != nullptr);
  const auto blas_threads = reinterpret_cast<int (*)()>(dlsym(blas, "openblas_get_num_threads"));
  const int own = blas_threads();
  for (const int threads : {2, 5}) {
    for (std::size_t k = 0; const Array& result : results(threads)) CHECK_SAME(result, alone[k++]);
  }
  CHECK(blas_threads() == own);
  ig::set_threads(before);
  CHECK_SAME(alone[2], ig::sort(row.to(ig::Device("reference"))));
}

TEST_CASE("the parts of a factorisation come from one call, whenever they are read") {
  const auto [u, s, vh] = ig::linalg::svd(sample({6, 4}, ig::float64, 1));
  CHECK(launches_for({u}) > 0);
  CHECK(launches_for({vh}) == 0);
}

TEST_CASE("a prepared function may call libraries, but not ask for a shape that depends on data") {
  const auto body = [](const Array& a) { return ig::sort(ig::linalg::inv(ig::matmul(a, a))); };
  ig::Prepared prepared = ig::compile(body);
  for (const int seed : {1, 2}) {
    const Array a = sample({40, 40}, ig::float64, seed);
    CHECK_SAME(prepared({a})[0], body(a));
  }
  CHECK_REFUSED(prepared({ig::zeros({40, 40})}), LinAlgError, "singular");
  CHECK_REFUSED(ig::compile([](const Array& x) { return x(x > 0); })({ig::ones(3)}), ArgumentError,
                "cannot read");
}

TEST_CASE("a failed factorisation leaves the destinations of eval_into as they were") {
  std::vector<double> first(4, 7);
  std::vector<double> second(4, 7);
  const Array singular = ig::ones({2, 2});
  CHECK_REFUSED(ig::eval_into({{first, ig::arange(4.0)},
                               {second, ig::reshape(ig::linalg::inv(singular), 4)}}),
                LinAlgError, "singular");
  CHECK(std::ranges::count(first, 7) == 4);
}

TEST_CASE("the text language has each family") {
  const Array x = sample({4, 4}, ig::float64, 1);
  const auto text = [&](const char* program) {
    return ig::Program(program).run({{"x", x}}).back();
  };
  CHECK_SAME(text("x @= x; x @ [1, 2, 3, 4]"),
             ig::matmul(ig::matmul(x, x), ig::array({1, 2, 3, 4})));
  CHECK_SAME(text("tensordot(x, x, axes=([0], [1]))"), ig::tensordot(x, x, 0, 1));
  CHECK_SAME(text("einsum('ij,ji', x, x)"), ig::einsum("ij,ji", x, x));
  CHECK_SAME(text("linalg.qr(x, mode='complete')"), ig::linalg::qr(x).r);
  CHECK_SAME(text("linalg.matrix_norm(x, ord=-inf)"),
             ig::linalg::matrix_norm(x, {.ord = -HUGE_VAL}));
  CHECK_SAME(text("fft.irfftn(x, s=(3, 5), norm='ortho')"),
             ig::fft::irfftn(x, {ig::Shape{3, 5}, {}, ig::fft::Norm::ortho}));
  CHECK_SAME(text("top_k(x, 2, axis=0, largest=False)"), ig::top_k(x, 2, {0, false}).indices);
  CHECK_SAME(text("quantile(x, [0.25, 1], axis=1)"), ig::quantile(x, ig::array({0.25, 1.0}), {1}));
  CHECK_SAME(text("histogram(x, 3, range=(-1, 2))[0]"), ig::histogram(x, 3, {{{-1, 2}}}).counts);
  CHECK_SAME(text("unique_all(x[x > 0])"), ig::unique_counts(x(x > 0)).counts);
  CHECK_SAME(
      text("correlate(x, x[:2, :3], padding=1, stride=(1, 2))"),
      ig::correlate(x, x(ig::Slice{0, 2}, ig::Slice{0, 3}), {.padding = 1, .stride = {1, 2}}));
  CHECK_SAME(text("resize_linear(max_pool(x, (2, 2)), (3, 3))"),
             ig::resize_linear(ig::max_pool(x, {2, 2}), {3, 3}));
  CHECK_REFUSED(text("fft.fft(x, norm='both')"), ArgumentError, "'backward', 'ortho', 'forward'");
  CHECK_REFUSED(text("eval(linalg.inv(0 * x))"), LinAlgError, "1:1: inv: the 4");
}
