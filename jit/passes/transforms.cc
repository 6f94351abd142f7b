// Every array here is a matrix, with a row for each problem, or else one row that all of them
// share.
#include "jit/passes/transforms.h"

#include <algorithm>
#include <array>
#include <bit>

#include "jit/graph/formula.h"

namespace ingot::jit {
namespace {

/// Each element of a round is a sum of this many terms.
constexpr std::array radices = {4, 2, 3, 5, 7, 11, 13};

/// A graph holds complex numbers, but computes with their parts.
struct Complex {
  Formula re;
  Formula im;
};

Complex parts(Formula z) {
  const DType type = part_type(z.type());
  return {map(Op::real, type, {z}), map(Op::imag, type, {z})};
}

Formula joined(const Complex& z) {
  return map(Op::make_complex, z.re.type() == float32 ? complex64 : complex128, {z.re, z.im});
}

Complex operator+(const Complex& a, const Complex& b) { return {a.re + b.re, a.im + b.im}; }
Complex operator-(const Complex& a, const Complex& b) { return {a.re - b.re, a.im - b.im}; }
Complex operator*(const Complex& a, const Complex& b) {
  return {map(Op::fma, a.re, b.re, -(a.im * b.im)), map(Op::fma, a.re, b.im, a.im * b.re)};
}
Complex conj(const Complex& z) { return {z.re, -z.im}; }
Complex times_i(const Complex& z) { return {-z.im, z.re}; }
Formula conj(Formula z) { return joined(conj(parts(z))); }

Size rows_of(Formula x) { return x.shape()[0]; }
std::int64_t length_of(Formula x) { return x.shape()[1].fixed(); }

Formula columns(Formula x, std::int64_t first, std::int64_t count, std::int64_t step = 1) {
  return view(x, {{0, rows_of(x)}, {1, count, step}}, {0, count > 0 ? first : 0});
}

/// Each row, several times over.
Formula repeated(Formula x, std::int64_t times) {
  return reshape(view(x, {{0, rows_of(x)}, {0, times, 0}, {1, length_of(x)}}),
                 {rows_of(x), times * length_of(x)});
}

Formula zeros(Formula model, std::int64_t length) {
  const Formula zero = like(parts(model).re, 0);
  return broadcast(joined({zero, zero}), {rows_of(model), length});
}

Formula stored(Formula x) {
  return x.with(GraphNode{.kind = NodeKind::copy,
                          .type = x.type(),
                          .operands = {x.id},
                          .shape = x.shape(),
                          .must_store = Reason::recomputed});
}

/// 0, 1, 2 and so on, as one row.
Formula counting(Formula model, std::int64_t count) {
  return broadcast(iota(*model.graph, int64, count), {1, count});
}

/// A table of exp(-2 pi i k / n), for 0 <= k < n. Whole quarter turns come off in integers, so the
/// angle that is left is small, and as accurate as its type.
Formula roots(Formula k, std::int64_t n, DType complex) {
  const Formula quarters = (k * 8 + n) / (2 * n);
  const Formula rest = astype(k * 4 - quarters * n, part_type(complex)) / n;
  // Each of these fractions is pi / 2, rounded to its type.
  const Formula quarter_turn = complex == complex64 ? like(rest, 13'176'795) / 8'388'608
                                                    : like(rest, 122'925'461) / 78'256'779;
  const Formula cos = map(Op::cos, rest * quarter_turn);
  const Formula sin = map(Op::sin, rest * quarter_turn);
  const auto lacks = [&](int bit) { return map(Op::bitwise_and, quarters, bit) == 0; };
  const Complex w = {select(lacks(1), cos, -sin), -select(lacks(1), sin, cos)};
  return stored(joined({select(lacks(2), w.re, -w.re), select(lacks(2), w.im, -w.im)}));
}

/// Its factors among the radices, or nothing if it has others.
std::optional<std::vector<int>> factors_of(std::int64_t length) {
  std::vector<int> factors;
  for (const int radix : radices) {
    for (; length % radix == 0; length /= radix) factors.push_back(radix);
  }
  return length == 1 ? std::optional(factors) : std::nullopt;
}

/// Stockham's transform. Seen as [done, n / done], a row has in each column the transform of that
/// column of the operand. A round multiplies `done` by its radix.
Formula in_rounds(Formula x, const std::vector<int>& factors) {
  const Size rows = rows_of(x);
  const std::int64_t n = length_of(x);
  const Formula table = roots(counting(x, n), n, x.type());
  for (std::int64_t done = 1; const int radix : factors) {
    const std::int64_t left = n / done / radix;
    const auto term = [&](int t) {
      return parts(
          view(x, {{0, rows}, {0, radix, 0}, {1, done, radix * left}, {1, left}}, {0, t * left}));
    };
    const Formula turns = repeated(table, radix);
    Complex sum = term(0);
    for (int t = 1; t < radix; ++t) {
      const Formula twiddle =
          view(turns, {{1, radix, t * done * left}, {1, done, t * left}, {0, 1, 0}});
      sum = sum + term(t) * parts(twiddle);
    }
    done *= radix;
    // The last round is free to fuse with what reads it.
    x = reshape(done < n ? stored(joined(sum)) : joined(sum), {rows, n});
  }
  return x;
}

Formula forward(Formula x);
Formula backward(Formula x) { return conj(forward(conj(x))); }

/// The shortest of the lengths 2^k, 3 * 2^k and 5 * 2^k that is long enough.
std::int64_t padded_length(std::int64_t least) {
  const auto with = [&](std::int64_t odd) {
    return odd * static_cast<std::int64_t>(power_of_two_above(ceil_divide(least, odd)));
  };
  return std::min({with(1), with(3), with(5)});
}

/// Bluestein's transform, by the identity j k = (j^2 + k^2 - (k - j)^2) / 2.
Formula by_convolution(Formula x) {
  const std::int64_t n = length_of(x);
  const std::int64_t padded = padded_length(2 * n - 1);
  // k^2 % 2n, in two steps so that it does not overflow.
  constexpr int base = 1 << 20;
  const Formula k = counting(x, n);
  const Formula square = (k * (k / base) % (2 * n) * base + k * (k % base)) % (2 * n);
  const Formula chirp = roots(square, 2 * n, x.type());

  const Formula signal = concat({joined(parts(x) * parts(chirp)), zeros(x, padded - n)}, 1);
  const Formula filter =
      conj(concat({chirp, zeros(chirp, padded - 2 * n + 1), columns(chirp, n - 1, n - 1, -1)}, 1));
  const Complex response = parts(forward(stored(filter)));
  const Formula scaled = stored(joined({response.re / padded, response.im / padded}));
  const Formula product = stored(joined(parts(forward(stored(signal))) * parts(scaled)));
  return joined(parts(columns(backward(product), 0, n)) * parts(chirp));
}

Formula forward(Formula x) {
  const std::optional<std::vector<int>> factors = factors_of(length_of(x));
  return factors ? in_rounds(x, *factors) : by_convolution(x);
}

/// In the spectrum of `n` real numbers the first frequency is real, and so is the middle one.
Formula with_real_ends(Formula half, std::int64_t n) {
  const Formula k = counting(half, length_of(half));
  const Complex z = parts(half);
  return joined({z.re, select(map(Op::logical_or, k == 0, k * 2 == n), like(z.im, 0), z.im)});
}

/// An even number of real samples are transformed as half as many complex ones. The transforms of
/// the even and of the odd samples are then the symmetric and the antisymmetric part.
Formula from_real(Formula x) {
  const std::int64_t n = length_of(x);
  const std::int64_t half = n / 2;
  if (n % 2 == 1) return with_real_ends(columns(forward(joined({x, like(x, 0)})), 0, half + 1), n);
  const Formula packed = joined({columns(x, 0, half, 2), columns(x, 1, half, 2)});
  const Formula z = repeated(stored(forward(packed)), 2);
  const Complex a = parts(columns(z, 0, half + 1));
  const Complex b = conj(parts(columns(z, half, half + 1, -1)));
  const Complex twice = a + b - times_i((a - b) * parts(roots(counting(x, half + 1), n, z.type())));
  return joined({twice.re / 2, twice.im / 2});
}

/// The same steps, backward.
Formula to_real(Formula spectrum, std::int64_t n) {
  const std::int64_t half = n / 2;
  const Formula x = with_real_ends(spectrum, n);
  if (n % 2 == 1) return parts(backward(concat({x, conj(columns(x, half, half, -1))}, 1))).re;
  const Complex a = parts(columns(x, 0, half));
  const Complex b = conj(parts(columns(x, half, half, -1)));
  const Complex turned = (a - b) * conj(parts(roots(counting(x, half), n, x.type())));
  const Formula packed = stored(backward(stored(joined(a + b + times_i(turned)))));
  const Complex z = parts(view(packed, {{0, rows_of(x)}, {1, half}, {0, 1, 0}}));
  return select(counting(x, 2) == 0, z.re, z.im);
}

Formula transform(Procedure procedure, Formula x, std::int64_t result_length) {
  switch (procedure) {
    case Procedure::fft: return forward(x);
    case Procedure::ifft: return backward(x);
    case Procedure::rfft: return from_real(x);
    default: return to_real(x, result_length);
  }
}

}  // namespace

Graph generate_transforms(const Graph& graph, const Target& target) {
  return Rewriter::run(graph, [&](Rewriter& rewriter, GraphNode node, NodeId /*id*/) {
    if (node.kind != NodeKind::library || !is_fourier(node.procedure()) ||
        !target.library_for(node.procedure()).empty())
      return rewriter.add(std::move(node));
    const Formula operand = {&rewriter, node.operands[0]};
    const Formula x = reshape(operand, {node.size() / node.shape.back(), operand.shape().back()});
    return reshape(transform(node.procedure(), x, node.shape.back().fixed()), node.shape).id;
  });
}

}  // namespace ingot::jit
