// Evaluates a small graph node by node, straight from its tape. Planning takes as long as a hundred
// such evaluations, so it waits until the same tape has come often enough to pay for it.
//
// Each node's elements are those that a plan would give it, bit for bit.
#pragma once

#include "backends/cpu/quick/elements.h"
#include "runtime/device/device.h"

namespace ingot::cpu::quick {

/// See `runtime::Device::run_unplanned`.
bool run_unplanned(runtime::Device& device, ElementFunctions& functions, const jit::Tape& tape,
                   const runtime::Arguments& arguments, runtime::Results& results);

}  // namespace ingot::cpu::quick
