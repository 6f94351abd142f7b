// Functions with loops, which the benchmark runs both lifted and natively.
#pragma once

#include <ingot/function.h>

namespace ingot::bench {

INGOT_FUNCTION int escape(float cx, float cy, int limit) {
  float x = 0;
  float y = 0;
  for (int n = 0; n < limit; ++n) {
    if (x * x + y * y > 4) return n;
    const float next = x * x - y * y + cx;
    y = 2 * x * y + cy;
    x = next;
  }
  return limit;
}

/// Which cube root of 1 Newton's iteration reaches from a point: 0, 1 or 2; or -1.
INGOT_FUNCTION int newton(float x, float y, int limit) {
  for (int n = 0; n < limit; ++n) {
    const float re = x * x - y * y;
    const float im = 2 * x * y;
    const float scale = 1 / (3 * (re * re + im * im));
    const float dx = re * scale - x * (1 / 3.F);
    const float dy = -im * scale - y * (1 / 3.F);
    x += dx;
    y += dy;
    if (dx * dx + dy * dy < 1e-10F) return x > 0 ? 0 : y > 0 ? 1 : 2;
  }
  return -1;
}

}  // namespace ingot::bench
