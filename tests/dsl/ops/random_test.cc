// Random numbers: Philox's published answers, what a value depends on, and the distributions.
#include <algorithm>
#include <cmath>
#include <set>
#include <thread>

#include "dsl/core/promotion.h"
#include "jit/scalar/philox.h"
#include "tests/support/devices.h"
#include "tests/support/values.h"

using namespace ingot::testing;
using ig::Array;
using ig::Slice;
using ig::random::Key;
using Wide = unsigned __int128;

namespace {

/// The counter's halves, the key and the block's halves. From `kat_vectors` in Random123, by D. E.
/// Shaw Research, with each pair of words joined in little-endian order.
constexpr std::uint64_t known_answers[][5] = {
    {0, 0, 0, 0xe169c58d'6627e8d5, 0x9b00dbd8'bc57ac4c},
    {UINT64_MAX, UINT64_MAX, UINT64_MAX, 0x41c83b0e'408f276d, 0x6d5451fd'a20bc7c6},
    {0x85a308d3'243f6a88, 0x03707344'13198a2e, 0x299f31d0'a4093822, 0x94fdcceb'd16cfe09,
     0x24126ea1'5001e420},
};

Array raw_bits(const ig::Shape& shape, Key key) {
  return ig::random::integers(0, UINT64_MAX, shape,
                              {.dtype = ig::uint64, .endpoint = true, .key = key});
}

int draws() { return is_simulated() ? 2000 : 400'000; }

/// Whether the mean of `f` over the elements is within five standard errors of `expected`.
bool averages(const Array& x, long double (*f)(long double), double expected) {
  long double total = 0;
  long double squares = 0;
  for (const auto& element : elements(x)) {
    total += f(element.real()) - expected;
    squares += std::pow(f(element.real()) - expected, 2);
  }
  return std::abs(total) <= 5 * std::sqrt(squares);
}

long double itself(long double x) { return x; }
long double squared(long double x) { return x * x; }

}  // namespace

DEVICE_TEST("Philox gives its published answers") {
  for (const auto& [low, high, key, want_low, want_high] : known_answers) {
    const Array arrays[] = {ig::array(std::vector(19, low)), ig::asarray(high, ig::uint64),
                            ig::asarray(key, ig::uint64)};
    ig::dsl::Node* const operands[] = {&ig::dsl::node_of(arrays[0]), &ig::dsl::node_of(arrays[1]),
                                       &ig::dsl::node_of(arrays[2])};
    const auto half = [&](ig::jit::Op op) {
      return ig::dsl::wrap(ig::dsl::map_node("philox", op, ig::uint64, operands))
          .to_vector<std::uint64_t>();
    };
    CHECK(half(ig::jit::Op::philox_low) == std::vector(19, want_low));
    CHECK(half(ig::jit::Op::philox_high) == std::vector(19, want_high));
    CHECK(ig::jit::philox({low, high}, key).low == want_low);
    CHECK(ig::jit::philox({low, high}, key).high == want_high);
  }
  CHECK(raw_bits({}, Key(0)).item<std::uint64_t>() == known_answers[0][3]);
}

DEVICE_TEST("a random value depends only on its key and its flat index") {
  const Array line = ig::random::uniform(0.F, 1.F, 70, {.key = Key(3)});
  ig::eval(line);
  const auto grid = [] { return ig::random::uniform(0.F, 1.F, {5, 7}, {.key = Key(3)}); };
  const Array want = ig::reshape(line(Slice{0, 35}), {5, 7});
  CHECK_SAME(grid(), want);
  CHECK_SAME(ig::matrix_transpose(grid())(Slice{1, {}, 2}),
             ig::matrix_transpose(want)(Slice{1, {}, 2}));
  CHECK_SAME(grid()(ig::array({4, 0})), want(ig::array({4, 0})));
  CHECK(difference(ig::random::uniform(0.F, 1.F, 70, {.key = Key(4)}), line) != "");
  CHECK(ig::random::normal(0, 1, {0, 3}).to_vector<double>().empty());
  if (!fuses()) return;
  const std::uint64_t far = (1ULL << 33) + 5;
  CHECK(raw_bits({1 << 20, 1 << 20}, Key(9))(1 << 13, 5).item<std::uint64_t>() ==
        ig::jit::philox({far, 0}, 9).low);
}

DEVICE_TEST("uniform and bernoulli have the same bits on every device") {
  for (const ig::DType type : {ig::float16, ig::bfloat16, ig::float32, ig::float64}) {
    CHECK_AGREES(ig::random::uniform(-3, 0.7, 67, {.dtype = type, .key = Key(1)}));
  }
  CHECK_AGREES(ig::random::bernoulli(0.3, 67, {.key = Key(1)}));
  CHECK(difference_from_reference([] { return ig::random::normal(1, 2, 67, {.key = Key(1)}); },
                                  1e-14) == "");
}

DEVICE_TEST("integers scale their random bits exactly, over any range") {
  for (const std::uint64_t count :
       {1UL, 6UL, UINT32_MAX + 0UL, 1UL << 32, 0xdeadbeefcafeUL, UINT64_MAX}) {
    CAPTURE(count);
    std::vector<std::uint64_t> want;
    for (std::uint64_t k = 0; k < 67; ++k) {
      const auto [low, high] = ig::jit::philox({k, 0}, 5);
      const Wide product = Wide{low} * count;
      want.push_back(count <= UINT32_MAX
                         ? product >> 64
                         : ((product >> 64) + Wide{high & UINT32_MAX} * count) >> 32);
    }
    CHECK_SAME(ig::random::integers(0, count, 67, {.dtype = ig::uint64, .key = Key(5)}),
               ig::array(want));
  }
  CHECK_SAME(ig::random::integers(INT64_MIN, INT64_MAX, 67, {.endpoint = true, .key = Key(5)}),
             ig::astype(raw_bits(67, Key(5)) ^ (1ULL << 63), ig::int64));
  const auto bytes = ig::random::integers(-128, 128, 4000, {.dtype = ig::int8, .key = Key(5)})
                         .to_vector<std::int8_t>();
  CHECK(std::set(bytes.begin(), bytes.end()).size() == 256);
}

DEVICE_TEST("the distributions have their moments") {
  const std::vector<Key> keys = ig::random::split(Key(11), 4);
  for (const ig::DType type : {ig::float32, ig::float64}) {
    CAPTURE(type);
    const Array flat = ig::random::uniform(-1, 3, draws(), {.dtype = type, .key = keys[0]});
    CHECK(averages(flat, itself, 1));
    CHECK(averages(flat, squared, 7.0 / 3));
    const Array bell = ig::random::normal(0, 2, draws(), {.dtype = type, .key = keys[1]});
    CHECK(averages(bell, itself, 0));
    CHECK(averages(bell, squared, 4));
    CHECK(averages(bell, [](long double x) { return x * x * x * x; }, 48));
    CHECK(averages(bell, [](long double x) { return x > 4 ? 1.0L : 0.0L; }, 0.0227501));
    CHECK(averages(bell * flat, itself, 0));
    CHECK(averages(bell(Slice{1, {}}) * bell(Slice{0, -1}), itself, 0));
  }
  const Array dice = ig::random::integers(1, 6, draws(), {.endpoint = true, .key = keys[2]});
  CHECK(averages(dice, itself, 3.5));
  CHECK(averages(dice, squared, 91.0 / 6));
  CHECK(averages(ig::random::bernoulli(0.3, draws(), {.key = keys[3]}), itself, 0.3));
}

DEVICE_TEST("parameters broadcast, and the ends of a range are kept to") {
  const Array coins =
      ig::random::bernoulli(ig::array({0.F, 0.25F, 1.F}), {1000, 3}, {.key = Key(2)});
  ig::eval(coins);
  CHECK(averages(coins(Slice{}, 1), itself, 0.25));
  CHECK_SAME(coins(Slice{}, Slice{0, {}, 2}),
             ig::broadcast_to(ig::array({false, true}), {1000, 2}));
  CHECK_SAME(ig::random::bernoulli(1, 99), ig::ones(99, ig::bool_));
  CHECK_SAME(ig::random::bernoulli(0, 99), ig::zeros(99, ig::bool_));
  CHECK_SAME(ig::random::uniform(1.F, std::nextafter(1.F, 2.F), 99), ig::ones(99, ig::float32));
  CHECK_SAME(ig::random::normal(ig::array({1.F, 2.F}), 0, 2), ig::array({1.F, 2.F}));
}

DEVICE_TEST("a Monte Carlo mean stores no samples, and a new key compiles nothing") {
  if (!fuses()) return;
  const auto estimate = [](Key key) {
    const std::vector<Key> keys = ig::random::split(key);
    const Array x = ig::random::uniform(0.F, 1.F, draws(), {.key = keys[0]});
    const Array y = ig::random::uniform(0.F, 1.F, draws(), {.key = keys[1]});
    return ig::mean(ig::select(x * x + y * y < 1, 4.F, 0.F)).item<float>();
  };
  const float first = estimate(Key(0));
  CHECK(std::abs(first - 3.14159) < 5 * 1.65 / std::sqrt(draws()));
  CHECK(ig::stats().bytes_written < draws() / 2);
  ig::reset_stats();
  CHECK(estimate(Key(UINT64_MAX)) != first);
  if (plans_everything()) CHECK(ig::stats().compiles == 0);
}

TEST_CASE("a seed repeats the default keys, which threads share without repeats") {
  const auto draw = [] { return ig::random::integers(0, INT64_MAX, {}).item<std::int64_t>(); };
  std::vector<std::int64_t> alone(200);
  ig::random::seed(42);
  CHECK_THROWS_AS((void)ig::random::normal(0, -1, 3), ig::ArgumentError);
  std::ranges::generate(alone, draw);
  std::vector<std::int64_t> together(200);
  ig::random::seed(42);
  {
    std::vector<std::jthread> threads;
    for (int first = 0; first < 200; first += 50) {
      threads.emplace_back([&, first] { std::generate_n(&together[first], 50, draw); });
    }
  }
  const std::set distinct(alone.begin(), alone.end());
  CHECK(distinct.size() == 200);
  CHECK(distinct == std::set(together.begin(), together.end()));
  ig::random::seed(43);
  CHECK(!distinct.contains(draw()));
}

TEST_CASE("bad parameters of a distribution are refused") {
  namespace random = ig::random;
  CHECK_REFUSED(random::uniform(1, 0, 3), ArgumentError, "from 1 to 0");
  CHECK_REFUSED(random::uniform(0, NAN, 3), ArgumentError, "finite");
  CHECK_REFUSED(random::uniform(0, 1e5, 3, {.dtype = ig::float16}), ArgumentError, "float16");
  CHECK_REFUSED(random::uniform(0, 1, 3, {.dtype = ig::int32}), TypeError, "floating, not int32");
  CHECK_REFUSED(random::uniform(0, 1, -3), ShapeError, "random.uniform");
  CHECK_REFUSED(random::normal(ig::zeros(2), 1, 3), ShapeError, "(2,)");
  CHECK_REFUSED(random::normal(std::complex(0.0, 1.0), 1, 3), TypeError, "real");
  CHECK_REFUSED(random::normal(ig::zeros(3), 1, 3, {.device = ig::Device("reference")}),
                DeviceError, ".to(");
  CHECK_REFUSED(random::integers(2, 2, 3), ArgumentError, "no integer");
  CHECK_REFUSED(random::integers(0, 257, 3, {.dtype = ig::uint8}), ArgumentError, "uint8");
  CHECK_REFUSED(random::integers(0, 2.5, 3), TypeError, "integers");
  CHECK_REFUSED(random::integers(0, 2, 3, {.dtype = ig::float32}), TypeError, "float32");
  CHECK_REFUSED(random::bernoulli(1.5, 3), ArgumentError, "1.5");
  CHECK_REFUSED(random::split(Key(0), -1), ArgumentError, "-1");
}
