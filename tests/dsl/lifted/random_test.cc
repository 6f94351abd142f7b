// `--define=function_seed=N` and `--define=function_count=N` choose other functions.
#include "tests/functions/agreement.h"
#include "tests/functions/random.ingot.h"

#define AGREES(name) check_agrees(generated::name, generated::native_##name, {.awkward = true});

DEVICE_TEST("random functions agree with native code") {
  using ingot::testing::check_agrees;
  GENERATED(AGREES)
}
