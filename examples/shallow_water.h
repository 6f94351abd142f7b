// The shallow water equations by Lax and Friedrichs's method, with periodic borders.
#pragma once

#include <ingot/ingot.h>

#include <array>

namespace water {

namespace ig = ingot;

/// Half the time step over the spacing, where gravity is 1.
constexpr float rate = 0.25F;

/// The depth, and the momenta across and down. They are numbers, or arrays.
template <class T>
using State = std::array<T, 3>;

template <class T>
State<T> flux(const State<T>& s, int direction) {
  const T speed = s[direction] / s[0];
  State<T> moved = {s[direction], s[1] * speed, s[2] * speed};
  moved[direction] = moved[direction] + 0.5F * s[0] * s[0];
  return moved;
}

template <class T>
State<T> from_neighbours(const State<T>& left, const State<T>& right, const State<T>& above,
                         const State<T>& below) {
  const std::array<State<T>, 4> f = {flux(left, 1), flux(right, 1), flux(above, 2), flux(below, 2)};
  State<T> next;
  for (int k = 0; k < 3; ++k)
    next[k] = 0.25F * (left[k] + right[k] + above[k] + below[k]) +
              rate * (f[0][k] - f[1][k] + f[2][k] - f[3][k]);
  return next;
}

inline State<ig::Array> step(const State<ig::Array>& s) {
  const auto shifted = [&](int by, int axis) -> State<ig::Array> {
    return {ig::roll(s[0], by, {axis}), ig::roll(s[1], by, {axis}), ig::roll(s[2], by, {axis})};
  };
  return from_neighbours(shifted(1, 1), shifted(-1, 1), shifted(1, 0), shifted(-1, 0));
}

}  // namespace water
