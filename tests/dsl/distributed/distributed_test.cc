#include <random>

#include "tests/dsl/distributed/ranks.h"
#include "tests/dsl/io/scratch.h"
#include "tests/support/values.h"

using namespace ingot::testing;
using ig::Array;
using ig::Distributed;
using ig::Slice;
using Ranks = const std::shared_ptr<Rank>&;

namespace {

const Slice before{0, -2};
const Slice inside{1, -1};
const Slice after{2, {}};

void diffuse(auto& u) {
  u.set({inside, inside},
        0.25 * (u(before, inside) + u(after, inside) + u(inside, before) + u(inside, after)));
}

/// One of many operations on an array with three axes. The same seed gives the same one.
template <class A>
A changed(A x, std::mt19937 random) {
  const auto below = [&](std::int64_t end) { return static_cast<std::int64_t>(random() % end); };
  const int axis = static_cast<int>(below(3));
  const std::int64_t extent = x.shape()[axis];
  const std::int64_t shift = below(2 * extent + 3) - extent;
  std::array<ig::Index, 3> index = {Slice{}, Slice{}, Slice{}};
  const std::int64_t step = std::array{1, 1, 2, 3, -1, -2}[below(6)];
  index[axis] = step > 0 ? Slice{below(3), {}, step} : Slice{-1 - below(3), {}, step};
  const auto chosen = [&](const A& y) { return y(index[0], index[1], index[2]); };
  switch (below(10)) {
    case 0: return x - ig::roll(x, shift, {.axis = axis});
    case 1: return chosen(x);
    case 2: return ig::maximum(x, ig::flip(x, {.axis = axis}));
    case 3: return ig::permute_dims(x, {axis, (axis + 1) % 3, (axis + 2) % 3});
    case 4: return x + ig::sum(x, {.axis = axis, .keepdims = true});
    case 5: return ig::concat({chosen(x), x % 5}, {.axis = axis});
    case 6: return ig::select(x > 3, x, ig::arange(x.shape()[2]));
    case 7:
      x.set({index[0], index[1], index[2]}, chosen(ig::roll(x, shift, {.axis = axis})) + 1);
      return x;
    case 8: x.set({index[0], index[1], index[2]}, shift); return x;
    default:
      if constexpr (std::is_same_v<A, Distributed>) x = x.split_along(axis);
      return x * 3 % 101;
  }
}

}  // namespace

#define CHECK_LIKE(...)                                                  \
  CHECK_SAME([&](const auto& x) { return __VA_ARGS__; }(split).gather(), \
             [&](const auto& x) { return __VA_ARGS__; }(whole), 1e-6)

TEST_CASE("random programs give what they do in one process") {
  on_ranks({1, 2, 3, 5}, [](Ranks ranks) {
    for (std::uint64_t seed = 0; seed < setting("INGOT_TEST_PROGRAMS", 60); ++seed) {
      CAPTURE(seed);
      std::mt19937 random(seed);
      Array whole =
          sample({1 + random() % 23, 1 + random() % 7, 1 + random() % 9}, ig::int64, seed);
      Distributed split = ig::distribute(whole, random() % 3, ranks);
      for (int step = 0; step < 6; ++step) {
        const std::mt19937 choices(random());
        whole = changed(whole, choices);
        split = changed(split, choices);
      }
      CHECK_SAME(split.gather(), whole);
      CHECK_SAME(split.part(), ig::moveaxis(ig::moveaxis(whole, split.split_axis().value_or(0),
                                                         0)(split.my_slice()),
                                            0, split.split_axis().value_or(0)));
    }
  });
}

TEST_CASE("reductions, indices and products, along every axis") {
  on_ranks({1, 4}, [](Ranks ranks) {
    const Array whole = ig::round(sample({3, 6, 6}, ig::float64, 1));
    const Array other = sample({6, 6}, ig::float64, 2);
    for (int along = 0; along < 3; ++along) {
      const Distributed split = ig::distribute(whole, along, ranks);
      for (const ig::Axes& axes : {ig::Axes(), ig::Axes{0}, ig::Axes{-2}, ig::Axes{0, 2}}) {
        CHECK_LIKE(ig::sum(x, {.axis = axes}));
        CHECK_LIKE(ig::prod(x, {.axis = axes, .keepdims = true}));
        CHECK_LIKE(ig::max(x, {.axis = axes}) - ig::min(x, {.axis = axes}));
        CHECK_LIKE(ig::any(x > 1, {.axis = axes}) ^ ig::all(x < 2, {.axis = axes}));
        CHECK_LIKE(ig::count_nonzero(x, {.axis = axes}) + ig::logsumexp(x, {.axis = axes}));
        CHECK_LIKE(ig::mean(ig::astype(x, ig::int8), {.axis = axes}));
        CHECK_LIKE(ig::std(x, {.axis = axes, .correction = 1}));
        CHECK_LIKE(ig::var(x, {.axis = axes, .correction = 200}));
      }
      CHECK_LIKE(ig::argmax(x) + 1000 * ig::argmin(x));
      CHECK_LIKE(ig::argmax(x, {.axis = 1}) + ig::argmin(x, {.axis = 2}));
      CHECK_LIKE(x(1, ig::newaxis, ig::ellipsis, -2));
      CHECK_LIKE(x(ig::ellipsis, 4, Slice{{}, {}, -2}));
      CHECK_LIKE(ig::clip(x, -1, other) + ig::atan2(other, x));
      CHECK_LIKE(ig::matmul(x, other) + ig::matmul(other, x));
      CHECK_LIKE(ig::matmul(x, x) + ig::matmul(x, ig::matrix_transpose(x)));
      CHECK_LIKE(ig::matmul(x, x(0, 0)) + ig::matmul(x(0, 0), x));
      CHECK_LIKE(ig::matmul(x(2, 1), x(1, 3)));
      CHECK_LIKE(ig::take(other, ig::astype(x, ig::int32) % 6, {.axis = 1}));
      const auto bins = [&](const auto& x) {
        return ig::scatter_add(other, ig::astype(x(ig::ellipsis, 0), ig::int32) % 6, x);
      };
      CHECK_SAME(bins(split), bins(whole), 1e-12);
      auto update = [](auto x) {
        x.set({1, ig::ellipsis}, x(2) * 2);
        x.set({Slice{}, -1}, 7);
        return x *= 0.5;
      };
      CHECK_LIKE(update(x));
    }
    const Array wide = sample({5, 5000}, ig::int32, 3);
    CHECK_SAME(ig::sum(ig::distribute(wide, 0, ranks), {.axis = 0}).gather(),
               ig::sum(wide, {.axis = 0}));
    CHECK(ig::mean(ig::distribute(ig::full({400}, 1000, ig::float16), 0, ranks)).item<float>() ==
          1000);
    CHECK(ig::sum(ig::from_parts(ig::ones(ranks->rank()), 0, ranks)).item<int>() ==
          ranks->size() * (ranks->size() - 1) / 2);
  });
}

TEST_CASE("a stencil sends one row to each neighbour, however tall its interior") {
  on_ranks({2, 3, 8, 16}, [](Ranks ranks) {
    for (const std::int64_t rows : {64, 640}) {
      Array whole = sample({rows, 20}, ig::float64, 1);
      Distributed u = ig::distribute(whole, 0, ranks);
      ranks->sent = 0;
      for (int step = 0; step < 5; ++step) diffuse(u), diffuse(whole);
      ig::eval(u.part());
      const int neighbours = (ranks->rank() > 0) + (ranks->rank() < ranks->size() - 1);
      CHECK(ranks->sent == 5 * neighbours * 20 * 8);
      CHECK_SAME(u.gather(), whole);
      ranks->sent = 0;
      ig::eval(ig::sum(ig::exp(u) + u, {.axis = 0}).part());
      CHECK(ranks->sent == (ranks->size() - 1) * 20 * 8);
    }
  });
}

TEST_CASE("the interior is one kernel, which runs before the halos are awaited") {
  std::barrier together(2);
  on_ranks({2}, [&](Ranks ranks) {
    Distributed u = ig::distribute(sample({2000, 1000}, ig::float64, 1), 0, ranks);
    ig::eval(u.part());
    together.arrive_and_wait();
    const ig::Stats start = ig::stats();
    together.arrive_and_wait();
    ranks->on_wait = [&] {
      together.arrive_and_wait();
      CHECK(ig::stats().launches == start.launches + 2);
      CHECK(ig::stats().bytes_written == start.bytes_written + 2000 * 1000 * 8);
      together.arrive_and_wait();
    };
    diffuse(u);
    ig::eval(u.part());
    together.arrive_and_wait();
    CHECK(ig::stats().bytes_written < start.bytes_written + 2010 * 1000 * 8);
  });
}

TEST_CASE("a failure on one rank reaches all, and they can go on") {
  on_ranks({3}, [](Ranks ranks) {
    const Distributed x = ig::distribute(ig::arange(9), 0, ranks);
    const Distributed bad = ig::take(ig::arange(8), x);
    CHECK_REFUSED(ig::sum(bad).item<int>(), Error, "index 8 is out of range");
    CHECK_REFUSED((bad + ig::roll(bad, 1)).gather(), Error, "index 8 is out of range");
    const Distributed thrown = ig::map_parts(
        [&](const Array& part) {
          return ranks->rank() == 1 && part.size() == 3 ? throw ig::FileError("mine") : part;
        },
        x);
    CHECK_REFUSED((thrown * 2).part(), Error, (ranks->rank() == 1 ? "mine" : "rank 1: mine"));
    CHECK_REFUSED(ig::from_parts(ig::ones({2, ranks->rank()}), 0, ranks), ArgumentError,
                  "the ranks differ");
    CHECK_REFUSED(x + ig::ones(4), ShapeError, "(9,)");
    CHECK_REFUSED(x(9), IndexError, "out of range");
    CHECK_REFUSED(x(ig::array({1})), ArgumentError, "cannot index");
    CHECK_REFUSED(ig::map_parts([](const Array& part) { return part(before); }, x), ShapeError,
                  "must keep the extent 9");
    CHECK(ig::sum(x).item<int>() == 36);
  });
}

TEST_CASE("ranks write and read their parts of one file") {
  const ig::test::Scratch folder;
  const Array whole = sample({7, 3, 2}, ig::complex64, 1);
  on_ranks({1, 4}, [&](Ranks ranks) {
    for (int axis = 0; axis < 3; ++axis) {
      ig::save(folder.path("x.npy"), ig::distribute(whole, axis, ranks) + axis);
      CHECK_SAME(ig::load(folder.path("x.npy")), whole + axis);
      CHECK_SAME(ig::load_distributed(folder.path("x.npy"), 2 - axis, ranks).gather(),
                 whole + axis);
    }
    const Distributed bad = ig::take(ig::arange(8), ig::distribute(ig::arange(9), 0, ranks));
    CHECK_REFUSED(ig::save(folder.path("x.npy"), bad), Error, "out of range");
    CHECK_SAME(ig::load(folder.path("x.npy")), whole + 2);
    CHECK_REFUSED(ig::save(folder.path("none/x.npy"), bad), Error, "none/x.npy");
    CHECK_REFUSED(ig::load_distributed(folder.path("y.npy"), 0, ranks), FileError, "y.npy");
  });
  CHECK(folder.names() == ig::test::Names{"x.npy"});
}

TEST_CASE("a large loop takes many steps for each exchange, and computes each once") {
  on_ranks({3}, [](Ranks ranks) {
    int exchanges = 0;
    ranks->on_wait = [&] { ++exchanges; };
    Array whole = sample({2400, 700}, ig::float64, 1);
    Distributed u = ig::distribute(whole, 0, ranks);
    const auto wrap = [](auto& x) {
      x = 0.5 * (ig::roll(x, 1, {.axis = 0}) + ig::roll(x, -1, {.axis = 0}));
    };
    for (int step = 0; step < 20; ++step) diffuse(u), diffuse(whole);
    ig::eval(u.part());
    CHECK(exchanges == 2);
    CHECK(ranks->sent == 20 * (ranks->rank() == 1 ? 2 : 1) * 700 * 8);
    for (int step = 0; step < 5; ++step) wrap(u), wrap(whole);
    CHECK_SAME(u.gather(), whole);

    // Neither a test of convergence nor a second field makes it send a step's halo again.
    Distributed v = u;
    ranks->sent = 0;
    for (int step = 0; step < 4; ++step) {
      const Distributed old = u;
      diffuse(u);
      CHECK(ig::max(ig::abs(u - old)).item<double>() > 0);
    }
    CHECK(ranks->sent == 4 * ((ranks->rank() == 1 ? 2 : 1) * 700 * 8 + 2 * 8));
    ranks->sent = 0;
    for (int step = 0; step < 6; ++step) {
      v = v + ig::roll(u, 1, {.axis = 0});
      u = u - ig::roll(v, -1, {.axis = 0});
    }
    ig::eval(u.part(), v.part());
    CHECK(ranks->sent <= (2 * 6 + 2) * 700 * 8);
  });
}

TEST_CASE("a stop during an exchange loses nothing") {
  on_ranks({2}, [](Ranks ranks) {
    Array whole = sample({40, 9}, ig::float64, 1);
    Distributed u = ig::distribute(whole, 0, ranks);
    diffuse(u), diffuse(whole);
    {
      const std::stop_source source;
      const ig::StopScope scope(source.get_token());
      ranks->on_wait = [&] { source.request_stop(); };
      CHECK_REFUSED(u.part(), StoppedError, "cancelled");
      ranks->on_wait = {};
    }
    CHECK_SAME(u.gather(), whole);
  });
}

TEST_CASE("checking, narrow types, captures, and ranks that disagree") {
  on_ranks({3}, [](Ranks ranks) {
    const Distributed x = ig::distribute(ig::arange(1.0, 10.0), 0, ranks);
    CHECK(ig::std(ig::astype(ig::select(x > 4, 300, x * 0 - 300), ig::float16)).item<float>() ==
          doctest::Approx(298.25));
    double factor = 2;
    const Distributed scaled =
        ig::map_parts([&](const Array& part) { return part * factor; }, ig::roll(x, 1));
    ++factor;
    CHECK(ig::sum(scaled).item<int>() == 90);
    CHECK_REFUSED(x(3 * ranks->rank()), ArgumentError, "the ranks differ");
    CHECK_REFUSED(ig::roll(x, 1 + ranks->rank()).gather(), ArgumentError, "the ranks differ");
    const ig::Checking checking;
    CHECK_REFUSED((ig::log(ig::roll(x, 1) - 1) + 1).gather(), Error, "log(0) gives -inf");
    CHECK(ig::sum(x / x).item<int>() == 9);
  });
}
