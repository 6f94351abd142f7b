// Solves Poisson's equation on the unit square by conjugate gradients. The matrix is never formed:
// it is a stencil, which fuses with the products around it.
#include <ingot/format.h>
#include <ingot/ingot.h>

#include <cstdio>

namespace ig = ingot;

namespace {

constexpr int side = 127;
constexpr double spacing = 1.0 / (side + 1);

/// Minus the Laplacian, with zeros on the boundary.
ig::Array apply(const ig::Array& u) {
  const ig::Array p = ig::pad(u, 1);
  const ig::Slice before{0, -2}, middle{1, -1}, after{2, {}};
  return (4 * u - p(before, middle) - p(after, middle) - p(middle, before) - p(middle, after)) /
         (spacing * spacing);
}

ig::Array solve(const ig::Array& source) {
  ig::Array u = ig::zeros_like(source);
  ig::Array residual = source;
  ig::Array direction = source;
  ig::Array error = ig::tensordot(residual, residual);
  const double enough = 1e-20 * error.item<double>();
  for (int step = 0; step < side * side && error.item<double>() > enough; ++step) {
    const ig::Array bent = apply(direction);
    const ig::Array length = error / ig::tensordot(direction, bent);
    u += length * direction;
    residual -= length * bent;
    const ig::Array next = ig::tensordot(residual, residual);
    direction = residual + next / error * direction;
    error = next;
    ig::eval(u, residual, direction, error);
  }
  return u;
}

}  // namespace

int main() try {
  // The five-point stencil is exact for a cubic.
  const ig::Array x = ig::arange(1, side + 1) * spacing;
  const ig::Array cubic = x * (1 - x * x);
  const ig::Array source = 6 * (ig::linalg::outer(x, cubic) + ig::linalg::outer(cubic, x));
  const auto miss =
      ig::max(ig::abs(solve(source) - ig::linalg::outer(cubic, cubic))).item<double>();
  fmt::print("the largest error is {:.1e}, from {} kernels\n", miss, ig::stats().kernels);
  return miss < 1e-9 ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
