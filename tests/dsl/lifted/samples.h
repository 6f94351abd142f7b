// Functions that cover the subset. The tests call each both natively and on arrays.
#pragma once

#include <ingot/function.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <complex>
#include <cstdint>
#include <limits>
#include <numbers>
#include <numeric>
#include <tuple>
#include <utility>

// The point is to use every construct, advisable or not.
// NOLINTBEGIN
namespace samples {

// Loops and jumps.

INGOT_FUNCTION int escape(float cx, float cy, int limit) {
  float x = 0, y = 0;
  for (int n = 0; n < limit; ++n) {
    if (x * x + y * y > 4) return n;
    float next = x * x - y * y + cx;
    y = 2 * x * y + cy;
    x = next;
  }
  return limit;
}

/// Never ends for a lane that should not have entered the loop.
INGOT_FUNCTION int collatz(int n) {
  int steps = 0;
  if (n > 0) {
    while (n != 1) n = n % 2 == 0 ? n / 2 : 3 * n + 1, ++steps;
  }
  return steps;
}

INGOT_FUNCTION std::pair<double, int> newton_root(double a) {
  if (!(a > 0)) return {0.0, -1};
  double x = a, change;
  int rounds = 0;
  do {
    change = (x * x - a) / (2 * x);
    x -= change;
  } while (std::abs(change) > 1e-12 * x && ++rounds < 60);
  return {x, rounds};
}

INGOT_FUNCTION int count_primes(std::uint8_t limit) {
  int count = 0;
  for (int n = 2; n <= limit % 40; ++n) {
    bool composite = false;
    for (int d = 2;; ++d) {
      if (d * d > n) break;
      if (n % d != 0) continue;
      composite = true;
      break;
    }
    if (composite) continue;
    ++count;
  }
  return count;
}

INGOT_FUNCTION int first_pair(int target) {
  for (int a = 0; a < 9; ++a) {
    int b = a;
    while (int gap = 9 - b++) {
      if (a * b - gap == target) return 10 * a + b;
    }
  }
  return -1;
}

enum class Shape : std::uint8_t { dot, line, square = 5 };

INGOT_FUNCTION int grade(int score, Shape shape) {
  int points = 0;
  for (int round = 0; round < 3; ++round) {
    switch ((score + round) % 7) {
      case 0: points += 1; [[fallthrough]];
      case -1:
      case 1: points += 10; break;
      default: points -= 3; [[fallthrough]];
      case 3: {
        if (score < 0) continue;
        points *= 2;
        break;
      }
      case 6: return points + 1000;
    }
    ++points;
  }
  switch (shape) {
    case Shape::square: return points * points;
    case Shape::line: return -points;
    default: return points;
  }
}

INGOT_FUNCTION int short_circuit(int a, int b) {
  int calls = 0;
  const auto note = [&calls](bool value) {
    calls = 3 * calls + 1;
    return value;
  };
  const bool result = (b != 0 && note(a / b > 2)) || (!note(a < b) && note(a & 1));
  return 2 * calls + result;
}

INGOT_FUNCTION double piecewise(double x, bool smooth) {
  if (x < -2) return -1;
  if (const double t = x * x; t < 1) {
    return smooth ? t * (3 - 2 * x) : t;
  } else if (x > 3) {
    return x / (1 + t) + x / (2 + t) + x / (3 + t) + x / (4 + t);
  }
  return 0.5;
}

// Integers and conversions.

INGOT_FUNCTION std::uint64_t mix(std::uint64_t x) {
  x ^= x >> 31;
  x *= 0xd6e8feb86659fd93ULL;
  x = std::rotl(x, 27) + 0x9e3779b97f4a7c15ULL;
  return x ^ (x >> 29);
}

INGOT_FUNCTION std::tuple<int, int, unsigned, long> divisions(int a, int b, unsigned u) {
  if (b == 0) b = -7;
  return {a / b, a % b, u / static_cast<unsigned>(b) + u % 10u, a * 1000000007L / 13};
}

INGOT_FUNCTION std::tuple<std::int8_t, std::uint16_t, bool, int, char> narrowing(std::uint8_t a,
                                                                                 std::int16_t b,
                                                                                 unsigned c) {
  std::int8_t small = a;
  small += b;
  std::uint16_t wide = b;
  wide <<= a % 9;
  wide--;
  char letter = 'a' + c % 26;
  return {small, wide, b < c, (~a >> 1) + (b >> (c & 15ULL)), letter++};
}

INGOT_FUNCTION std::tuple<int, float, double, long long> conversions(float x, unsigned long n,
                                                                     double d) {
  int whole = x * 100;
  whole *= 0.75;
  float sum = n;
  sum += d;
  return {whole, sum, n / 3 + x + true, static_cast<long long>(d * 1e15)};
}

INGOT_FUNCTION std::array<int, 5> bit_counts(unsigned x, std::uint64_t y) {
  return {std::popcount(x), std::countl_zero(x >> x % 32), std::countr_zero(y << y % 64),
          static_cast<int>(std::bit_width(y >> 9)), static_cast<int>(__builtin_bswap32(x))};
}

INGOT_FUNCTION float inverse_root(float x) {
  x = std::abs(x) + 0.25f;
  float y = std::bit_cast<float>(0x5f3759dfU - (std::bit_cast<std::uint32_t>(x) >> 1));
  for (int k = 0; k < 2; k++) y *= 1.5f - 0.5f * x * y * y;
  return y;
}

INGOT_FUNCTION int euclid(int a, int b) { return std::gcd(a, b) * 1000 + std::midpoint(a, b); }

// Arrays, tables and structs.

INGOT_FUNCTION float median_of_five(float a, float b, float c) {
  float v[] = {a, b, c, a * b, c - a};
  for (int i = 1; i < 5; ++i) {
    for (int j = i; j > 0 && v[j] < v[j - 1]; --j) std::swap(v[j], v[j - 1]);
  }
  return v[2];
}

INGOT_FUNCTION int commonest_digit(unsigned n) {
  std::array<int, 10> counts{};
  for (; n != 0; n /= 10) ++counts[n % 10];
  int best = 0;
  for (int digit = 0; const int count : counts) {
    if (count > counts.at(best)) best = digit;
    ++digit;
  }
  return best * 100 + counts.back();
}

inline constexpr auto crc_table = [] {
  std::array<std::uint32_t, 256> table{};
  for (std::uint32_t k = 0; k < 256; ++k) {
    table[k] = k;
    for (int bit = 0; bit < 8; ++bit) table[k] = table[k] >> 1 ^ (table[k] & 1 ? 0xedb88320 : 0);
  }
  return table;
}();

INGOT_FUNCTION std::uint32_t crc(std::uint32_t word) {
  std::uint32_t state = ~0U;
  for (int shift : {0, 8, 16, 24}) state = crc_table[(state ^ word >> shift) & 255] ^ state >> 8;
  return ~state;
}

struct Knot {
  double at;
  float weights[2];
};
constexpr Knot knots[] = {{-2, {1, 2}}, {0.5, {3}}, {3, {-1, 0.25f}}};

INGOT_FUNCTION double lookup(double x, unsigned n) {
  static constexpr short grid[3][4] = {{1, 2, 3, 4}, {5, -6, 7, 8}, {9, 10}};
  const Knot& knot = knots[n % 3];
  double total = grid[n / 3 % 3][n / 9 % 4] * std::numbers::pi;
  for (const auto& [at, weights] : knots) total = total * x + at * weights[n & 1];
  return total + knot.at * knot.weights[1];
}

struct Vector {
  float x = 1, y = x + 1;

  Vector& operator+=(const Vector& other) {
    x += other.x;
    this->y += other.y;
    return *this;
  }
  friend Vector operator*(float k, Vector v) { return {k * v.x, k * v.y}; }
  float dot(Vector other) const {
    return [=, this] { return x * other.x + y * other.y; }();
  }
  bool operator==(const Vector&) const = default;
};

INGOT_FUNCTION Vector reflect(float x, float y) {
  Vector v{x};
  const Vector normal{0.6f, 0.8f};
  (v += Vector{}) += -2 * v.dot(normal) * normal;
  v = {v.y + y, v.x};
  return v == normal ? Vector() : v;
}

struct Counter {
  explicit Counter(int start) : count(start) {}
  Counter() : Counter(5) {}
  int count;
};
struct Timer : Vector, Counter {
  Timer(int start, float rate) : Counter(start), rate(rate) {}
  float rate;
};

INGOT_FUNCTION float inherit(int n, float rate) {
  Timer timer(n, rate);
  Counter spare[2];
  Counter& chosen = n > 0 ? timer : spare[n & 1];
  chosen.count += 2;
  return timer.count * timer.rate + timer.y + spare[0].count - 2 * spare[1].count;
}

INGOT_FUNCTION double determinant(double a, double b, std::uint8_t n) {
  double m[3][3] = {{a, b, 1}, {2, a, b}};
  m[2][n % 3] = a - b;
  for (auto& row : m) row[n / 3 % 3] += 1;
  double total = 0;
  for (int k = 0; k < 3; ++k)
    total +=
        m[0][k] * (m[1][(k + 1) % 3] * m[2][(k + 2) % 3] - m[1][(k + 2) % 3] * m[2][(k + 1) % 3]);
  return total;
}

// Calls.

template <int n, class T>
constexpr T power(T x) {
  if constexpr (n == 0) {
    return 1;
  } else {
    return n % 2 ? x * power<n - 1>(x) : power<n / 2>(x * x);
  }
}

template <class F, class... T>
auto sum_of(F f, T... x) {
  return (f(x) + ...);
}

INGOT_FUNCTION double templates(double x, int n) {
  return sum_of([n](auto v) mutable { return power<5>(v) + n++; }, x, n % 4, static_cast<float>(x));
}

inline void order(int& low, int& high, bool descending = false) {
  if ((low > high) != descending) std::swap(low, high);
}
inline int& larger(int& a, int& b) {
  if (a > b) return a;
  return b;
}

INGOT_FUNCTION std::tuple<int, int, int> references(int a, int b, int c) {
  order(a, b);
  order(b, c, true);
  order(a, a);
  larger(a, c) += 100;
  (a < b ? b : c)--;
  std::tie(a, b) = std::pair(b, std::exchange(c, a));
  const auto [low, high] = std::minmax(a, c);
  return {low, b, high};
}

INGOT_FUNCTION int ordering(int a, double b) {
  return (std::pair(a % 3, b) < std::pair(0, 1.5)) + 2 * (a <=> 7 >= 0);
}

// The standard library, where it is exact. These get infinities, zeros and NaNs too.

INGOT_FUNCTION std::array<float, 6> limits(float a, float b) {
  return {std::min(a, b),         std::max(a, b),        std::clamp(a, -1.f, 2.f),
          std::max({a, 0.5f, b}), std::fmin(a, b) + 0.f, std::fdim(a, b)};
}

INGOT_FUNCTION std::array<double, 8> roundings(double x, double y) {
  double whole;
  const double fraction = std::modf(x, &whole);
  return {std::round(x), std::nearbyint(x), std::ceil(x),         fraction,
          whole,         std::fmod(x, y),   std::remainder(x, y), std::copysign(std::sqrt(x), y)};
}

INGOT_FUNCTION std::tuple<float, int, float, float, int, float> exponents(float x, int n) {
  int exponent = 0;
  const float fraction = std::frexp(x, &exponent);
  return {fraction,
          exponent,
          std::ldexp(x, 2 * n),
          std::logb(x),
          std::fpclassify(x) + 8 * std::signbit(x) + 16 * std::isnormal(x) + 32 * std::isinf(x),
          std::nextafter(x, std::numeric_limits<float>::infinity())};
}

INGOT_FUNCTION std::complex<double> complex_step(std::complex<double> z, std::complex<float> c) {
  using namespace std::complex_literals;
  for (int k = 0; k < 3 && std::norm(z) < 50; ++k) z = z * z + std::complex<double>(c);
  z *= 0.5;
  return z == 0.0 ? 1i : std::conj(z) - 2.0 * z.imag() + -z / 3.0;
}

struct Aliased {
  int value;
  int& alias = value;
};

struct Counted {
  int copies = 0;
  Counted() = default;
  explicit Counted(int start) : copies(start) {}
  Counted(const Counted& other) : copies(other.copies + 1) {}
};

struct Heir : Counted {
  using Counted::Counted;
};

INGOT_FUNCTION std::tuple<float, int, int> built_in_place(float x, int a, int b) {
  const float powers[4] = {1, x, powers[1] * x, powers[2] * x};
  const Aliased aliased{a};
  aliased.alias = b;
  const struct {
    Counted each[2][2];
  } original = {{{Heir(a)}, {Counted(), Counted(b)}}};
  const auto copy = original;
  return {powers[3], aliased.alias + aliased.value,
          copy.each[0][0].copies * copy.each[1][1].copies};
}

namespace upstream {
struct Steps {
  float height[512];
};
constexpr Steps steps = [] {
  Steps made = {};
  for (int k = 0; k < 512; ++k) made.height[k] = k % 7 - 3.5f;
  return made;
}();
}  // namespace upstream

INGOT_FUNCTION float guarded_lookup(int a, float x) {
  return (a > 0 ? upstream::steps.height[a & 511] : x) +
         std::max(upstream::steps.height[-a & 511], x);
}

struct Triple : std::array<int, 3> {};

INGOT_FUNCTION std::tuple<int, bool> pivot(int pivot, int b) {
  std::array<std::array<int, 2>, 3> rows = {{{pivot & 1, 1}, {b & 1, 1}, {7, b}}};
  std::swap(rows[0], rows[unsigned(b) % 3]);
  return {rows[0][0] + 2 * rows[2][1], rows[0] != rows[1]};
}

INGOT_FUNCTION Triple thrice(int a) { return {{a, 2 * a, 3 * a}}; }

INGOT_FUNCTION std::pair<double, std::complex<double>> exact_cases(unsigned n) {
  return {std::tgamma(n % 15 + 1.0),
          std::pow(std::complex<double>(), std::complex<double>(n % 3 + 1))};
}

// And where it is not.

INGOT_FUNCTION double option_value(double spot, double time) {
  spot = std::exp(spot / 4), time = std::fabs(time) + 0.1;
  const auto normal = [](double d) { return 0.5 * std::erfc(-d / std::sqrt(2.0)); };
  const double d = (std::log(spot) + 0.07 * time) / (0.2 * std::sqrt(time));
  return spot * normal(d) - std::exp(-0.05 * time) * normal(d - 0.2 * std::pow(time, 0.5));
}

INGOT_FUNCTION std::array<float, 4> transcendental(float x, float y) {
  if (x > y)
    return {std::sin(x) * cosf(y), std::atan2(x, y), std::hypot(x, y, 1.f),
            std::tgamma(x / 3 + 0.01f)};
  return {std::tanh(x), std::cbrt(y), std::lerp(x, y, 0.25f), std::log1p(std::fma(x, x, 1.f))};
}

INGOT_FUNCTION std::array<std::complex<double>, 12> complex_functions(std::complex<double> z) {
  const std::complex<double> w(1.5, -0.5);
  return {w / z,
          std::exp(z),
          std::log(z),
          std::sqrt(z),
          std::pow(z, 3) + std::pow(z, w),
          std::sin(z),
          std::tan(z),
          std::polar(std::abs(z), std::arg(z)),
          std::asin(z),
          std::acosh(z),
          std::atan(z),
          std::cos(z) + std::asinh(z)};
}

}  // namespace samples
// NOLINTEND
