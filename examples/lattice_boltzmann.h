// Flow past an obstacle by the lattice-Boltzmann method, with nine directions and periodic borders.
#pragma once

#include <ingot/ingot.h>

#include <array>

namespace flow {

namespace ig = ingot;

// Direction `8 - k` is the opposite of `k`.
constexpr std::array<int, 9> down = {-1, -1, -1, 0, 0, 0, 1, 1, 1};
constexpr std::array<int, 9> across = {-1, 0, 1, -1, 0, 1, -1, 0, 1};
constexpr std::array<float, 9> weights = {1 / 36.F, 1 / 9.F,  1 / 36.F, 1 / 9.F, 4 / 9.F,
                                          1 / 9.F,  1 / 36.F, 1 / 9.F,  1 / 36.F};
constexpr float relaxation = 1.85F;

/// How much fluid moves in each direction at each place.
using Lattice = std::array<ig::Array, 9>;

/// For numbers, or for arrays.
template <class T>
struct Moments {
  T density;
  T u;
  T v;

  static Moments of(const std::array<T, 9>& f) {
    const T density = f[0] + f[1] + f[2] + f[3] + f[4] + f[5] + f[6] + f[7] + f[8];
    return {density, (f[2] + f[5] + f[8] - f[0] - f[3] - f[6]) / density,
            (f[6] + f[7] + f[8] - f[0] - f[1] - f[2]) / density};
  }

  [[nodiscard]] T at_rest(int k) const {
    const T along = 3.F * static_cast<float>(across[k]) * u + 3.F * static_cast<float>(down[k]) * v;
    return weights[k] * density * (1.F - 1.5F * (u * u + v * v) + along * (1.F + 0.5F * along));
  }
};

/// The fluid moves, and then relaxes. What meets the obstacle turns back.
inline Lattice step(const Lattice& before, const ig::Array& is_solid) {
  Lattice f;
  for (int k = 0; k < 9; ++k) f[k] = ig::roll(before[k], {down[k], across[k]}, {.axis = {0, 1}});
  const auto moments = Moments<ig::Array>::of(f);
  Lattice next;
  for (int k = 0; k < 9; ++k)
    next[k] = ig::select(is_solid, f[8 - k], f[k] + relaxation * (moments.at_rest(k) - f[k]));
  return next;
}

}  // namespace flow
