// An ordinary C++ function. The build lifts it, into mandelbrot.ingot.h.
#pragma once

#include <ingot/function.h>

#include <cmath>

/// How long the point takes to escape, smoothed; or -1 if it stays.
INGOT_FUNCTION float escape_time(float cx, float cy, int limit) {
  float x = 0;
  float y = 0;
  for (int n = 0; n < limit; ++n) {
    const float next = x * x - y * y + cx;
    y = 2 * x * y + cy;
    x = next;
    if (x * x + y * y > 256) return static_cast<float>(n) + 4 - std::log2(std::log2(x * x + y * y));
  }
  return -1;
}
