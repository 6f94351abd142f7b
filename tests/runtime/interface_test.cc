// Mistakes do not compile, and the header lives beside the standard and POSIX ones.
#include <doctest/doctest.h>
#include <ingot/ingot.h>
#include <strings.h>
#include <sys/select.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <complex>
#include <cstdlib>
#include <random>
#include <ranges>

using namespace std;
using namespace ingot;

namespace {

template <class A>
concept AddsToIndexed = requires(A a) { a(0) += 1; };
template <class A>
concept SetsIndexed = requires(A a) { a(0).set(0, 1); };
template <class A>
concept SetsNamed = requires(A a) { a.set({0, Slice{}}, 1); };
template <class A>
concept AddsToNamed = requires(A a) { a += 1; };
template <class A>
concept TakesBareAxis = requires(A a) { flip(a, 0); };
template <class S>
concept HasOneEnd = requires { S{3}; };

static_assert(!AddsToIndexed<Array> && AddsToNamed<Array>);
static_assert(!TakesBareAxis<Array> && !HasOneEnd<Slice>);
static_assert(!SetsIndexed<Array> && SetsNamed<Array>);
static_assert(!std::is_convertible_v<Array, bool> && !is_constructible_v<Array, int>);
static_assert(!is_constructible_v<Array, initializer_list<float>> &&
              !is_constructible_v<Shape, double>);
static_assert(is_nothrow_move_constructible_v<Array> && sizeof(Array) == sizeof(void*));

}  // namespace

TEST_CASE("the names work beside std's and POSIX's") {
  const Array x = arange(-1, 2, float32);
  const Array y = select(x > 0, pow(x, 2), abs(floor(x)) + sqrt(4.0) * exp(0) + real(copy(x)));
  CHECK(y.to_vector<float>() == vector<float>{2, 2, 1});
  CHECK((max(x) + min(y) + ingot::std(x * 0)).item<float>() == max(1, std::min(2, 3)));
  CHECK(pow(2, 3) + fma(1.0, 2.0, 3.0) + real(complex(1.0, 2.0) * 2.0) == 15);
  CHECK(to_string(x.shape()) + to_string(1) == "(3,)1");
}

TEST_CASE("so do those of indexing, updates and random numbers") {
  Array x = random::integers(1, 2, 3) + arange(3);
  const Array i = arange(2);
  x.set(i, take(x, i + 1) + take_along_axis(x, i));
  replace(x, x < 5, 0);
  CHECK(scatter_add(x, i, 1).to_vector<int64_t>() == vector<int64_t>{4, 1, 3});
  CHECK(::random() >= 0);
}

TEST_CASE("a moved-from array can be assigned, and throws if used") {
  Array x = ones(2);
  const Array y = std::exchange(x, Array());
  CHECK_THROWS_AS((void)x.shape(), ArgumentError);
  x = y;
  CHECK(x.size() == 2);
}
