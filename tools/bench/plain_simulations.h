// Simulations as plain loops on one thread. Their grids are square and row-major, and the fields of
// a state lie one after another.
#pragma once

#include <vector>

namespace ingot::bench {

using Floats = std::vector<float>;
using Doubles = std::vector<double>;

struct Compressed {
  Doubles values;
  std::vector<int> columns;
  std::vector<int> starts;
};

void plain_flow(Floats& lattice, const std::vector<unsigned char>& is_solid, int side, int steps);
void plain_water(Floats& state, int side, int steps);
/// Harris's measure over 3 by 3 pixels, but for those within two of a border. `room` is for three
/// more images.
void plain_corners(const Floats& image, int side, Floats& room, Floats& out);

void plain_product(const Compressed& a, const Doubles& x, Doubles& out);
void eigen_product(const Compressed& a, const Doubles& x, Doubles& out);
Doubles plain_gradients(const Compressed& a, const Doubles& b, int steps);

}  // namespace ingot::bench
