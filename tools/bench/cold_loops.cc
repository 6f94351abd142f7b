// Times ten loops from their first step, each in a process of its own with no disk cache: once as
// it is written, and once with `eval` where an expert would put it.
#include <fmt/format.h>
#include <ingot/ingot.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cmath>
#include <random>
#include <string_view>
#include <vector>

namespace {

namespace ig = ingot;
using ig::Array;
using ig::newaxis;
using ig::Slice;

/// Marks where an expert would evaluate.
struct Keep {
  bool evaluates;

  void operator()(const auto&... arrays) const {
    if (evaluates) ig::eval(arrays...);
  }
};

Array noise(const ig::Shape& shape, unsigned seed = 0) {
  std::mt19937 random(seed);
  std::int64_t count = 1;
  for (const std::int64_t extent : shape) count *= extent;
  std::vector<double> values(count);
  std::ranges::generate(values, [&] { return std::generate_canonical<double, 32>(random); });
  return ig::array(values, shape);
}

Array newton_roots(Keep keep) {
  Array x;
  for (unsigned round = 0; round < 60; ++round) {
    const Array target = noise(20'000, round) * std::pow(1.5, round) + 1;
    x = target;
    for (double change = 1; change > 1e-12;) {
      const Array next = (2 * x + target / (x * x)) / 3;
      keep(next);
      change = ig::max(ig::abs(next - x) / x).item<double>();
      x = next;
    }
  }
  return ig::log(x);
}

Array k_means(Keep keep) {
  const Array points = noise({20'000, 4});
  Array centres = points(Slice{{}, 12});
  for (int step = 0; step < 120; ++step) {
    const Array nearest = ig::argmin(
        ig::sum(ig::square(points(Slice{}, newaxis) - centres), {.axis = 2}), {.axis = 1});
    keep(nearest);
    const Array member = ig::astype(nearest == ig::arange(12)(Slice{}, newaxis), ig::float64);
    centres = ig::matmul(member, points) / ig::sum(member, {.axis = 1, .keepdims = true});
    keep(centres);
  }
  return centres;
}

Array descent_with_momentum(Keep keep) {
  const Array x = noise({2000, 50}) - 0.5;
  const Array y = ig::astype(noise(2000, 1) > 0.5, ig::float64);
  Array w = ig::zeros(50);
  Array velocity = ig::zeros(50);
  for (int step = 0; step < 1500; ++step) {
    const Array error = ig::sigmoid(ig::matmul(x, w)) - y;
    velocity = 0.9 * velocity + ig::matmul(error, x) / 2000;
    w = w - 0.1 * velocity;
    keep(w, velocity);
    if (step % 37 == 0) std::ignore = ig::mean(error * error).item<double>();
  }
  return w;
}

Array wave_with_probe(Keep keep) {
  Array u = noise(50'000);
  Array before = u;
  Array probes = ig::zeros(3000);
  for (int step = 0; step < 3000; ++step) {
    Array next = 2 * u - before + 0.25 * (ig::roll(u, 1) - 2 * u + ig::roll(u, -1));
    before = std::exchange(u, std::move(next));
    keep(u);
    probes.set({step}, u(100));
  }
  return probes;
}

Array shortest_paths(Keep keep) {
  Array distance = noise({400, 400}) + 0.01;
  for (int k = 0; k < 400; ++k) {
    distance = ig::minimum(distance, distance(Slice{}, Slice{k, k + 1}) + distance(k));
    keep(distance);
  }
  return distance;
}

Array knapsack(Keep keep) {
  std::mt19937 random(1);
  Array best = ig::zeros(30'000);
  for (int item = 0; item < 2000; ++item) {
    const int weight = 10 + static_cast<int>(random() % 900);
    const Array taken = best(Slice{{}, -weight}) + static_cast<double>(random() % 100);
    best = ig::concat({best(Slice{{}, weight}), ig::maximum(best(Slice{weight, {}}), taken)});
    keep(best);
  }
  return best;
}

Array gram_schmidt(Keep keep) {
  const Array vectors = noise({300, 1000});
  Array basis = ig::zeros({300, 1000});
  for (int k = 0; k < 300; ++k) {
    const Array done = basis(Slice{{}, k});
    const Array rest =
        vectors(k) -
        ig::sum(done * ig::sum(done * vectors(k), {.axis = 1, .keepdims = true}), {.axis = 0});
    keep(rest);
    basis.set({k}, rest / ig::sqrt(ig::sum(rest * rest)));
  }
  return ig::abs(basis);
}

Array branching_walk(Keep keep) {
  std::mt19937 random(1);
  Array x = noise(10'000);
  Array total = ig::zeros(10'000);
  for (int step = 0; step < 4000; ++step) {
    x = random() % 3 == 0 ? ig::cos(x) * 1.5 : ig::abs(x - 0.3) * 1.1;
    total = total + x;
    keep(x, total);
  }
  return total;
}

Array stacked_states(Keep keep) {
  const Array weights = (noise({64, 64}) - 0.5) * 0.2;
  const Array inputs = noise({3000, 64}, 1);
  std::vector<Array> states = {ig::zeros(64)};
  for (int step = 0; step < 3000; ++step) {
    states.push_back(ig::tanh(ig::matmul(weights, states.back()) + inputs(step)));
    keep(states.back());
  }
  return ig::stack(states);
}

Array sieve(Keep keep) {
  Array candidates = ig::arange(2, 200'000, 1, ig::int32);
  for (int prime = 2; prime < 450; prime = candidates(0).item<int>()) {
    candidates = candidates(candidates % prime != 0);
    keep(candidates);
  }
  return ig::astype(candidates, ig::float64);
}

struct Outcome {
  double seconds = HUGE_VAL;
  double answer = NAN;
  std::int64_t kernels = 0;
};

using Loop = Array (*)(Keep);

Outcome run_apart(Loop loop, Keep keep) {
  std::array<int, 2> ends = {};
  Outcome outcome;
  if (pipe(ends.data()) != 0) return outcome;
  const pid_t child = fork();
  if (child == 0) {
    ig::set_cache_dir(std::nullopt);
    ig::eval(ig::zeros(3) + 1);
    ig::reset_stats();
    const auto start = std::chrono::steady_clock::now();
    const std::vector<double> values = loop(keep).to_vector<double>();
    outcome = {std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count(), 0,
               ig::stats().kernels};
    for (const double value : values) outcome.answer += std::abs(value);
    _exit(write(ends[1], &outcome, sizeof outcome) < 0 ? 1 : 0);
  }
  close(ends[1]);
  if (read(ends[0], &outcome, sizeof outcome) != sizeof outcome) outcome = {};
  close(ends[0]);
  waitpid(child, nullptr, 0);
  return outcome;
}

}  // namespace

int main(int count, char** words) {
  constexpr std::pair<std::string_view, Loop> loops[] = {
      {"newton_roots", newton_roots},
      {"k_means", k_means},
      {"descent_with_momentum", descent_with_momentum},
      {"wave_with_probe", wave_with_probe},
      {"shortest_paths", shortest_paths},
      {"knapsack", knapsack},
      {"gram_schmidt", gram_schmidt},
      {"branching_walk", branching_walk},
      {"stacked_states", stacked_states},
      {"sieve", sieve}};
  constexpr int repeats = 5;
  int wrong = 0;
  fmt::print("{:24}{:>9}{:>9}{:>9}   kernels\n", "least of 5, in ms", "by hand", "as is", "ratio");
  for (const auto& [name, loop] : loops) {
    if (count > 1 && name != words[1]) continue;
    std::array<Outcome, 2> best;
    for (int k = 0; k < 2 * repeats; ++k)
      best[k % 2] =
          std::ranges::min(best[k % 2], run_apart(loop, {k % 2 == 0}), {}, &Outcome::seconds);
    const auto& [by_hand, as_is] = best;
    const bool agree = by_hand.answer == as_is.answer;
    wrong += agree ? 0 : 1;
    fmt::print("{:24}{:9.0f}{:9.0f}{:9.2f}   {}, {}{}\n", name, by_hand.seconds * 1e3,
               as_is.seconds * 1e3, by_hand.seconds / as_is.seconds, by_hand.kernels, as_is.kernels,
               agree ? "" : "   THE ANSWERS DIFFER");
    std::fflush(stdout);
  }
  return wrong == 0 ? 0 : 1;
}
