// Prices a European call option from ten million simulated prices. The random numbers are made
// inside the kernel that averages them, so no path is ever stored.
#include <fmt/core.h>
#include <ingot/ingot.h>

#include <cmath>
#include <cstdio>
#include <numbers>

namespace ig = ingot;

namespace {

constexpr double spot = 100;
constexpr double strike = 105;
constexpr double interest = 0.05;
constexpr double volatility = 0.2;
constexpr double years = 1;

double black_scholes() {
  const auto below = [](double x) { return std::erfc(-x / std::numbers::sqrt2) / 2; };
  const double spread = volatility * std::sqrt(years);
  const double d = (std::log(spot / strike) + interest * years) / spread + spread / 2;
  return spot * below(d) - strike * std::exp(-interest * years) * below(d - spread);
}

}  // namespace

int main() try {
  constexpr int paths = 10'000'000;
  const ig::Array growth = ig::random::normal((interest - volatility * volatility / 2) * years,
                                              volatility * std::sqrt(years), paths,
                                              {.dtype = ig::float32, .key = ig::random::Key(7)});
  const ig::Array payoff = ig::maximum(spot * ig::exp(growth) - strike, 0);
  const double price = std::exp(-interest * years) * ig::mean(payoff).item<float>();

  fmt::print("simulated {:.3f}, exact {:.3f}, with at most {} bytes in buffers\n", price,
             black_scholes(), ig::stats().peak_bytes);
  // The standard error is about 0.004.
  return std::abs(price - black_scholes()) < 0.02 ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
