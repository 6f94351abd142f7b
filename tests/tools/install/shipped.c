// Uses an exported softmax, on two threads.
#include <math.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#include "softmax.h"

enum { rows = 300, columns = 1000 };

struct task {
  void (*run)(void* context, int number);
  void* context;
};

static void* run_second(void* given) {
  const struct task* const task = given;
  task->run(task->context, 1);
  return NULL;
}

static void run_both(void* calls, int count, void (*run)(void*, int), void* context) {
  struct task task = {run, context};
  pthread_t thread;
  if (count != 2 || pthread_create(&thread, NULL, run_second, &task) != 0) abort();
  run(context, 0);
  pthread_join(thread, NULL);
  ++*(int*)calls;
}

int main(void) {
  static float x[rows][columns];
  static float y[rows][columns];
  for (int k = 0; k < rows * columns; ++k) x[k / columns][k % columns] = (float)(k % 37) / 8;
  int calls = 0;
  const ingot_exported_threads threads = {2, run_both, &calls};
  const size_t bytes = softmax_scratch_bytes(rows, 2);
  void* const scratch = malloc(bytes);
  const ingot_exported_status status = softmax(&y[0][0], &x[0][0], rows, scratch, bytes, &threads);
  free(scratch);

  double worst = 0;
  for (int row = 0; row < rows; ++row) {
    double total = 0;
    for (int k = 0; k < columns; ++k) total += exp((double)x[row][k]);
    for (int k = 0; k < columns; ++k)
      worst = fmax(worst, fabs(y[row][k] * total / exp((double)x[row][k]) - 1));
  }
  printf("%d %s %s\n", status, calls > 0 ? "shared" : "alone", worst < 1e-6 ? "right" : "wrong");
  return 0;
}
