// The plan: the launches that evaluate a graph, and the buffers between them.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "jit/fusion/chain.h"
#include "jit/fusion/fusion.h"
#include "jit/fusion/memory.h"
#include "jit/graph/graph.h"
#include "jit/kernel/builder.h"

namespace ingot::jit {

struct StoredValue {
  NodeId node;
  int slot;
  Reason reason;
};

/// A kernel, or a call of a library. Of a call's kernel only the summary is set.
struct Launch {
  Kernel kernel;
  std::optional<LibraryCallOf<Size>> call;
  /// What runs the call.
  std::string library;
  /// A slot for each of the kernel's buffers, or for the call's operands and then its result; and
  /// an argument for each of the kernel's parameters.
  std::vector<int> slots;
  std::vector<Argument> arguments;
  Size groups = 1;
  /// Roughly the instructions that one core would run, by which a small launch skips the threads.
  Size work = 0;
  Size bytes_read = 0;
  Size bytes_written = 0;
  /// Empty if it only leaves work for the next launch, as most of a sort's do.
  std::vector<StoredValue> stored = {};

  /// If it writes only bools, and one that has this value makes the others needless.
  std::optional<bool> decisive = {};

  /// In a chain, a buffer that holds just a strip's rows of what `link` computes.
  struct Local {
    int buffer;
    int link;
    std::int64_t row_bytes;
  };
  std::vector<Local> locals = {};

  [[nodiscard]] bool reads(std::size_t buffer) const {
    return call ? buffer < call->operands.size() : kernel.buffers[buffer].access == Access::read;
  }
  [[nodiscard]] std::string name() const {
    return call ? std::string(to_string(call->procedure)) : name_of(kernel);
  }
};

/// The schedule that won, by the looks of its cluster. A model's layers have the same clusters, and
/// so have most of a graph's plans for other sizes.
using Winners = std::map<std::vector<std::int64_t>, std::size_t>;

/// Slots are numbered: the inputs, then the results, then the temporaries.
struct Plan {
  Graph graph;
  /// The size of each slot after the inputs.
  Sizes slot_bytes;
  /// The layout of each result.
  std::vector<Sizes> result_strides;
  std::vector<Launch> launches;
  std::vector<Chain> chains;
  /// The slot of the fault buffer, or -1. "jit/passes/checks.h" explains its tags.
  int fault_slot = -1;
  Winners winners = {};
};

/// Throws an `InternalError` that shows the plan if it reads a slot that holds nothing, or leaves a
/// result unwritten.
void verify(const Plan& plan);

/// For a GPU it also says how well each kernel uses memory.
std::string to_string(const Plan& plan, bool for_gpu = false);

}  // namespace ingot::jit
