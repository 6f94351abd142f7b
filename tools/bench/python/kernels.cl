// A workload of each group, written for a processor's OpenCL.

kernel void gelu(global const float* v, global float* out) {
  const float8 x = vload8(get_global_id(0), v);
  const float8 inner = (x * x * x * 0.044715f + x) * 0.7978845608f;
  vstore8((tanh(inner) + 1) * (x * 0.5f), get_global_id(0), out);
}

// A work-item takes a row, whose length is a multiple of 8.
kernel void softmax(global const float* scores, global float* out, int width) {
  scores += get_global_id(0) * width;
  out += get_global_id(0) * width;
  float8 tops = -INFINITY;
  for (int k = 0; k < width / 8; ++k) tops = fmax(tops, vload8(k, scores));
  const float4 four = fmax(tops.lo, tops.hi);
  const float top = fmax(fmax(four.x, four.y), fmax(four.z, four.w));
  float8 totals = 0;
  for (int k = 0; k < width / 8; ++k) {
    const float8 weights = exp(vload8(k, scores) - top);
    totals += weights;
    vstore8(weights, k, out);
  }
  const float total = dot(totals.lo + totals.hi, (float4)1);
  for (int k = 0; k < width / 8; ++k) vstore8(vload8(k, out) / total, k, out);
}

#define WIDE(p) (((p)[0] + (p)[1] * 2 + (p)[2]) * 0.25f)
#define SOFT(p) ((WIDE(p) + WIDE((p) + width) * 2 + WIDE((p) + 2 * width)) * 0.25f)

kernel void smooth_edges(global const float* picture, global float* out, int width) {
  global const float* corner = picture + get_global_id(1) * width + get_global_id(0);
  const float across = SOFT(corner + width + 2) - SOFT(corner + width);
  const float down = SOFT(corner + 2 * width + 1) - SOFT(corner + 1);
  out[get_global_id(1) * (width - 4) + get_global_id(0)] = sqrt(across * across + down * down);
}

kernel void table_lookup(global const float* knots, global const float* places, global float* out) {
  const float place = places[get_global_id(0)];
  const int below = (int)place;
  const float past = place - below;
  out[get_global_id(0)] = (1 - past) * knots[below] + past * knots[below + 1];
}

// A work-item takes 4 rows by 16 columns. With a bias it is the first layer, and else the second.
kernel void layer(global const float* a, global const float* b, global const float* bias,
                  global float* out, int terms, int width) {
  const int column = get_global_id(0) * 16;
  const int row = get_global_id(1) * 4;
  float16 sums[4] = {0, 0, 0, 0};
  for (int k = 0; k < terms; ++k) {
    const float16 weights = vload16(0, b + k * width + column);
#pragma unroll
    for (int r = 0; r < 4; ++r) sums[r] = fma(a[(row + r) * terms + k], weights, sums[r]);
  }
  for (int r = 0; r < 4; ++r) {
    vstore16(bias ? fmax(sums[r] + vload16(0, bias + column), 0) : tanh(sums[r] * 0.01f), 0,
             out + (row + r) * width + column);
  }
}
