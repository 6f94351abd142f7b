// Trains a small network to tell three spirals apart, to a cross-entropy below 0.05.
#include <ingot/format.h>
#include <ingot/ingot.h>

#include <cstdio>
#include <numbers>
#include <vector>

namespace ig = ingot;
using Arrays = std::vector<ig::Array>;

namespace {

/// The parameters are a matrix and a bias for each layer.
ig::Array scores(const Arrays& parameters, ig::Array x) {
  for (std::size_t k = 0; k < parameters.size(); k += 2)
    x = ig::matmul(k == 0 ? x : ig::maximum(x, 0), parameters[k]) + parameters[k + 1];
  return x;
}

}  // namespace

int main() try {
  constexpr int count = 600;
  ig::random::seed(1);
  const ig::Array labels = ig::arange(count) % 3;
  const ig::Array radius = ig::linspace(0.1F, 1.F, count);
  const ig::Array angle = ig::random::normal(5 * radius, 0.1, count) +
                          ig::astype(labels, ig::float32) * (2 * std::numbers::pi / 3);
  const ig::Array points =
      ig::stack({radius * ig::cos(angle), radius * ig::sin(angle)}, {.axis = 1});
  ig::eval(points, labels);

  const auto loss = [&](const Arrays& parameters) {
    const ig::Array all = scores(parameters, points);
    return ig::mean(ig::logsumexp(all, {.axis = 1}) - all(ig::arange(count), labels));
  };

  Arrays parameters;
  for (const auto [inputs, outputs] : {std::pair(2, 32), {32, 32}, {32, 3}}) {
    parameters.push_back(ig::random::normal(0, std::sqrt(2.F / inputs), {inputs, outputs}));
    parameters.push_back(ig::zeros(outputs, ig::float32));
  }
  Arrays momenta(parameters.size(), ig::zeros({}, ig::float32));
  for (int step = 0; step < 300; ++step) {
    const Arrays gradients = ig::grad(loss)(parameters);
    for (std::size_t k = 0; k < parameters.size(); ++k) {
      momenta[k] = 0.9 * momenta[k] + gradients[k];
      parameters[k] -= 0.1 * momenta[k];
    }
    Arrays state = parameters;
    state.insert(state.end(), momenta.begin(), momenta.end());
    ig::eval(state);
  }

  const auto reached = loss(parameters).item<float>();
  fmt::print("the loss is {:.4f}, from {} kernels\n", reached, ig::stats().kernels);
  return reached < 0.05F ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
