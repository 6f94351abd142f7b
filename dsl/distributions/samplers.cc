#include "dsl/distributions/samplers.h"

#include <ingot/control.h>
#include <ingot/creation.h>
#include <ingot/elementwise.h>
#include <ingot/random.h>

#include "dsl/control/element_function.h"

namespace ingot::random {
namespace {

using Pair = std::pair<Array, Array>;
using Given = std::span<const Array>;

/// From this mean on, rejection is quicker than a search.
constexpr double least_rejected = 10;

Array unit(const Array& key) { return uniform(0, 1, {}, {float64, key}); }

/// The first value of `attempt` that it accepts. That may use its key, and the next.
Array until_accepted(const Array& key, const std::function<Pair(const Array& key)>& attempt) {
  using State = std::array<Array, 3>;
  constexpr int most_attempts = 1000;
  const auto goes_on = [&](const State& state) {
    return !state[2] && state[0] - key < 2 * most_attempts;
  };
  const auto step = [&](const State& state) {
    const auto [value, is_accepted] = attempt(state[0]);
    return State{state[0] + 2, value, is_accepted};
  };
  return while_loop(goes_on, step, State{key, zeros({}), zeros({}, bool_)})[1];
}

/// Takes each count's probability from a uniform number until that runs out. `ratio(k)` is that of
/// `k` over that of `k - 1`.
Array by_search(const Array& key, const Array& of_none, const Array& most,
                const std::function<Array(const Array& k)>& ratio) {
  using State = std::array<Array, 3>;
  const auto goes_on = [&](const State& state) { return state[1] >= state[2] && state[0] < most; };
  const auto step = [&](const State& state) {
    const auto& [k, left, chance] = state;
    return State{k + 1, left - chance, chance * ratio(k + 1)};
  };
  return while_loop(goes_on, step, State{zeros({}), unit(key), of_none})[0];
}

/// What Hörmann's transformed rejection with a squeeze needs to know of a distribution of counts.
struct Hat {
  Array a;
  Array b;
  Array centre;
  Array squeeze;
  Array scale;
};

Array by_rejection(const Array& key, const Hat& hat, const Array& most,
                   const std::function<Array(const Array& k)>& log_density) {
  return until_accepted(key, [&](const Array& own) {
    const Array u = unit(own) - 0.5;
    const Array v = unit(own + 1);
    const Array edge = 0.5 - abs(u);
    const Array k = floor((2 * hat.a / edge + hat.b) * u + hat.centre);
    const Array is_under = log(v * hat.scale / (hat.a / square(edge) + hat.b)) <= log_density(k);
    return Pair(k, k >= 0 && k <= most && ((edge >= 0.07 && v <= hat.squeeze) || is_under));
  });
}

// Marsaglia and Tsang's way. A shape under 1 is drawn as one more, times a power of a uniform.
std::vector<Array> gamma_of(Given given) {
  const Array& key = given[0];
  const Array& shape = given[1];
  const Array d = select(shape < 1, shape + 1, shape) - 1.0 / 3;
  const Array c = 1 / sqrt(9 * d);
  const Array log_cube = until_accepted(key + 2, [&](const Array& own) {
    const Array x = normal(0, 1, {}, {float64, own});
    const Array root = 1 + c * x;
    const Array logarithm = 3 * log1p(c * x);
    const Array bound = 0.5 * x * x + d * (1 - root * root * root + logarithm);
    return Pair(logarithm, root > 0 && log(unit(own + 1)) < bound);
  });
  return {log(d) + log_cube + select(shape < 1, log(unit(key)) / shape, 0),
          normal(0, 1, {}, {float64, key + 1})};
}

std::vector<Array> poisson_of(Given given) {
  const Array& key = given[0];
  const Array& mean = given[1];
  const auto large = [&] {
    const Array b = 0.931 + 2.53 * sqrt(mean);
    const Hat hat = {0.02483 * b - 0.059, b, mean + 0.43, 0.9277 - 3.6224 / (b - 2),
                     1.1239 + 1.1328 / (b - 3.4)};
    const Array log_mean = log(mean);
    return by_rejection(key, hat, asarray(0x1p63),
                        [&](const Array& k) { return k * log_mean - mean - lgamma(k + 1); });
  };
  const auto small = [&] {
    return by_search(key, exp(-mean), asarray(200.0), [&](const Array& k) { return mean / k; });
  };
  return {cond(mean >= least_rejected, large, small)};
}

std::vector<Array> binomial_of(Given given) {
  const Array& key = given[0];
  const Array& n = given[1];
  const Array p = minimum(given[2], 1 - given[2]);
  const Array odds = p / (1 - p);
  const auto large = [&] {
    const Array spread = sqrt(n * p * (1 - p));
    const Array b = 1.15 + 2.53 * spread;
    const Hat hat = {0.0248 * b - 0.0873 + 0.01 * p, b, n * p + 0.5, 0.92 - 4.2 / b,
                     (2.83 + 5.1 / b) * spread};
    const Array log_odds = log(odds);
    const auto log_weight = [&](const Array& k) {
      return k * log_odds - lgamma(k + 1) - lgamma(n - k + 1);
    };
    const Array at_mode = log_weight(floor((n + 1) * p));
    return by_rejection(key, hat, n, [&](const Array& k) { return log_weight(k) - at_mode; });
  };
  const auto small = [&] {
    return by_search(key, exp(n * log1p(-p)), minimum(n, 200),
                     [&](const Array& k) { return (n - k + 1) / k * odds; });
  };
  const Array rarer = cond(n * p >= least_rejected, large, small);
  return {select(given[2] > 0.5, n - rarer, rarer)};
}

template <std::vector<Array> (*f)(Given)>
std::vector<Array> call(const char* name, const std::vector<Array>& arguments) {
  static const auto* const function = [&] {
    std::vector<DType> types(arguments.size(), float64);
    types[0] = uint64;
    return new dsl::ElementFunction(name, dsl::device_of({arguments}), f, types);
  }();
  return (*function)(arguments);
}

}  // namespace

GammaDraw draw_gamma(const Array& keys, const Array& shape) {
  const std::vector<Array> both = call<gamma_of>("gamma", {keys, shape});
  return {both[0], both[1]};
}

Array draw_poisson(const Array& keys, const Array& mean) {
  return call<poisson_of>("poisson", {keys, mean})[0];
}

Array draw_binomial(const Array& keys, const Array& trials, const Array& chance) {
  return call<binomial_of>("binomial", {keys, trials, chance})[0];
}

}  // namespace ingot::random
