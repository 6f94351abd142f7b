// Making room under a memory limit.
//
// In `total = total + load(k)`, the old total and the loaded array stay alive beneath the pending
// sum, though the program has let go of them. That cannot be seen until the statement is over. So
// while a device is short of room, each thread remembers its newest nodes. Before it next
// allocates, it evaluates those that would free more than they take.
#pragma once

#include "runtime/graph/node.h"

namespace ingot::runtime {

/// For a new node.
void watch_if_short_of_room(Node& node);

/// Comes before a cut, whose old values must be free to go.
void stop_watching();

/// Comes before an allocation, without the graph lock.
void relieve_memory();

}  // namespace ingot::runtime
