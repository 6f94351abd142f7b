#pragma once

#include <ingot/function.h>

INGOT_FUNCTION float leaky(float x) { return x > 0 ? x : 0.01F * x; }
