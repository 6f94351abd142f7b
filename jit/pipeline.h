// The whole compiler, from a graph to a plan of kernels that a back end can translate. pipeline.cc
// lists its passes, and each pass's header has an example. To follow a program through them:
//
//   ingot dump 'sum(exp(x))' 'x=float32[100000]' --after all
//
// Softmax becomes one kernel with no pass that knows of it. "jit/fusion/fusion.h" shows why nothing
// in it is stored, "jit/schedule/schedule.h" why a group takes whole rows, and "jit/lower/lower.h"
// how its three loops over a row come about.
#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "jit/plan/plan.h"

namespace ingot::jit {

/// Hears the name of each pass, and the program as that pass left it.
using PassObserver = std::function<void(std::string_view pass, const std::string& program)>;

Plan make_plan(const Graph& graph, const Target& target, const PassObserver& observer = {},
               const Winners& earlier = {});

/// In the order in which they first run.
std::vector<std::string_view> pass_names();

}  // namespace ingot::jit
