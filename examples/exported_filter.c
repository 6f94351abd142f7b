// Sharpens an image with a filter that was exported when this was built. It links with libc and
// libm alone.
#include <stdio.h>
#include <stdlib.h>

#include "examples/sharpen.h"

enum { height = 48, width = 64 };

int main(void) {
  static uint8_t image[height][width];
  static uint8_t sharp[height][width];
  for (int y = 0; y < height; ++y) {
    for (int x = 0; x < width; ++x) image[y][x] = x < width / 2 ? 100 : 140;
  }

  const size_t bytes = sharpen_scratch_bytes(height, width, 1);
  void* const scratch = malloc(bytes);
  const ingot_exported_status status =
      sharpen(&sharp[0][0], &image[0][0], 2.0F, height, width, scratch, bytes, NULL);
  free(scratch);

  const uint8_t* const edge = &sharp[height / 2][width / 2 - 2];
  printf("status %d; across the edge: %d %d %d %d\n", status, edge[0], edge[1], edge[2], edge[3]);
  return status == INGOT_EXPORTED_OK && edge[0] == 100 && edge[1] == 80 && edge[2] == 160 &&
                 edge[3] == 140
             ? 0
             : 1;
}
