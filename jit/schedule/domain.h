// The loops of a kernel before they are scheduled, reshaped until its addresses are simple. A
// contiguous array of any rank becomes one loop, and a reshape's div and mod become two.
#pragma once

#include <vector>

#include "jit/nest.h"
#include "jit/survey.h"

namespace ingot::jit {

class Domain {
 public:
  /// A loop for each axis of the box that is longer than 1, in the group's order.
  Domain(const Fused& fused, const Group& group, std::vector<Range> box);

  [[nodiscard]] std::int64_t size() const;

  /// Splits each loop whose variable is divided by a factor of its extent.
  void split_divided();
  /// Joins each pair of neighbours that every address treats as one loop.
  void join_contiguous();
  /// Keeps the steps of a loop from `begin` up to `end`.
  void narrow(int loop, std::int64_t begin, std::int64_t end);
  /// Makes a loop two, of which the inner has this extent, a factor of the loop's.
  void split(int loop, std::int64_t inner_extent);
  /// Joins loop `outer` and the next, at the price of a div and a mod where they differ.
  void join(int outer);

  std::vector<Range> box;
  Nest nest;
  /// Its addresses and reductions follow the loops as they change.
  Survey survey;

 private:
  void substitute(IndexAlgebra::Substitution substitution);
  bool split_one();

  IndexAlgebra* algebra_;
};

}  // namespace ingot::jit
