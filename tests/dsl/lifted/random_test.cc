// `--define=function_seed=N` and `--define=function_count=N` choose other functions.
#include "tests/dsl/lifted/agreement.h"
#include "tests/dsl/lifted/random.ingot.h"

#define AGREES(name) check_agrees(generated::name, generated::native_##name, {.awkward = true});

DEVICE_TEST("random functions agree with native code") {
  using ingot::testing::check_agrees;
  GENERATED(AGREES)
}
