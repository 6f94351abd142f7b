// A domain is the loops over one box of a cluster, reshaped until its addresses are simple. Loops
// that step through memory as one are joined, so a contiguous array of any rank takes one loop. A
// loop whose counter is divided, as by a reshape, is split.
//
//   for i < 10: for j < 20: x[20*i + j]     ->   for k < 200: x[k]
//   for k < 200: x[k / 20] + y[k % 20]      ->   for i < 10: for j < 20: x[i] + y[j]
#pragma once

#include <vector>

#include "jit/fusion/survey.h"
#include "jit/schedule/nest.h"

namespace ingot::jit {

class Domain {
 public:
  /// A loop for each axis of the box that is longer than 1, in the cluster's order.
  Domain(const Fused& fused, const Cluster& cluster, std::vector<Range> box);

  /// Its elements. A side that varies counts as all of its axis, so that kernels do not vary too.
  [[nodiscard]] std::int64_t size() const { return size_; }

  /// Splits each loop whose variable is divided by a factor of its extent.
  void split_divided();
  /// Joins each pair of neighbours that every address treats as one loop.
  void join_contiguous();
  /// Keeps the steps of a loop from `begin` up to `end`.
  void narrow(int loop, Size begin, Size end);
  /// Makes a loop two, of which the inner has this extent, a factor of the loop's.
  void split(int loop, Size inner_extent);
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
  std::int64_t size_ = 1;
};

}  // namespace ingot::jit
