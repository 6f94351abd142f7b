// Reads a tape in place, to tell whether it can be evaluated with no plan and at what cost.
//
// A plan lays a result out as its inputs lie, and the order of a sum follows from that. So only
// graphs are taken in which every node is row-major whatever is stored.
#pragma once

#include <array>
#include <span>

#include "jit/graph/tape.h"
#include "jit/target/target.h"

namespace ingot::cpu::quick {

/// A node, as its tape has it.
struct Record {
  jit::RecordHeader header;
  const std::int64_t* operands;
  std::int64_t size;
  /// The operands of other nodes that it is, and 1 more if it is a result.
  int uses;
  /// Its position among the results, or -1.
  int result;

  [[nodiscard]] jit::Extents shape() const { return {operands + header.arity, header.rank}; }
  [[nodiscard]] jit::Extents words() const {
    return {operands + header.arity + header.rank, header.attributes};
  }
  [[nodiscard]] jit::Attributes attributes() const { return jit::decode(header, words()); }
};

class SmallGraph {
 public:
  static constexpr int most_nodes = 256;
  /// No graph that it accepts needs more memory for its temporaries.
  static constexpr std::int64_t most_bytes = 4 << 20;

  /// False if the graph needs a plan, or is so large that one would pay at once.
  bool read(const jit::Tape& tape, const jit::Target& target);

  [[nodiscard]] std::span<Record> all() { return {records_.data(), count_}; }
  [[nodiscard]] std::size_t results() const { return results_; }
  /// Roughly the nanoseconds that a compiled plan would save at each run.
  [[nodiscard]] std::int64_t saving() const;

 private:
  bool accept(const Record& node, const jit::Target& target);
  void charge(std::int64_t elements, int cost, int temporaries);

  std::array<Record, most_nodes> records_;
  std::size_t count_ = 0;
  std::size_t results_ = 0;
  /// The nodes that compute, their instructions, and a bound on their temporaries.
  int steps_ = 0;
  std::int64_t work_ = 0;
  std::int64_t bytes_ = 0;
  /// So many instructions take about as long as planning does.
  std::int64_t most_work_ = 0;
};

}  // namespace ingot::cpu::quick
