// The loops of a kernel before they are scheduled, reshaped until its addresses are simple. A
// contiguous array of any rank becomes one loop, and a reshape's div and mod become two.
#pragma once

#include <vector>

#include "jit/schedule.h"

namespace ingot::jit {

class Domain {
 public:
  /// A loop for each axis longer than 1, in the memory order of the stored nodes.
  Domain(const Fused& fused, const Group& group);

  /// Splits each loop whose variable is divided by a factor of its extent.
  void split_divided();
  /// Joins each pair of neighbours that every address treats as one loop.
  void join_contiguous();
  /// Joins loop `outer` and the next, at the price of a div and a mod where they differ.
  void join(int outer);

  Nest nest;
  /// Of everything that the kernel reads or writes.
  std::vector<Index> addresses;

 private:
  void substitute(IndexAlgebra::Substitution substitution);
  bool split_one();

  IndexAlgebra* algebra_;
};

}  // namespace ingot::jit
