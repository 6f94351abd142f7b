// Assembles straight-line vector code into a loop of AVX2, in one pass and a few microseconds. It
// knows nothing of ops or types: an instruction is a function that emits itself, on values that
// this gives registers to.
#pragma once

#include <functional>
#include <vector>

#include "backends/cpu/quick/lane_moves.h"
#include "backends/cpu/quick/program.h"

namespace ingot::cpu::quick {

class VectorCode {
 public:
  /// A vector, which is set once.
  using Value = int;
  static constexpr Value none = -1;

  /// `last` may be memory. `out` may be `first`, but is none of the others.
  struct Operands {
    Xbyak::Ymm out;
    Xbyak::Ymm first;
    Xbyak::Ymm second;
    const Xbyak::Operand& last;
  };
  using Emit = std::function<void(Assembler&, const Operands&)>;

  /// The elements that a place points to. See `LaneMoves` for their sizes.
  struct Memory {
    Place place = 0;
    int bytes = 0;
    /// Whether there are only as many as a period, which the loop goes round.
    bool is_cycle = false;
  };

  /// Every lane has so many bytes, which are 4 or 8. The period is a power of two, and if it is
  /// used, it fills at least two vectors.
  VectorCode(int lane_bytes, int period) : lane_bytes_(lane_bytes), period_(period) { constant(0); }

  Value load(const Memory& memory);
  void store(const Memory& memory, Value value);
  /// Its first element, in every lane.
  Value uniform(const Memory& memory);
  Value constant(std::uint64_t bits);

  Value add(Emit emit, Value first, Value second, Value last);

  /// Appends a `Stitched` function.
  void assemble(Assembler& x) const;

 private:
  struct Instruction {
    enum class Kind : std::uint8_t { compute, load, store, uniform, constant };

    Kind kind;
    std::array<Value, 3> operands = {none, none, none};
    Emit emit = {};
    Memory memory = {};
    std::uint64_t bits = 0;

    [[nodiscard]] bool is_invariant() const { return kind >= Kind::uniform; }
  };
  class Body;

  Value append(Instruction instruction);
  void set_up(Assembler& x, const Instruction& invariant) const;
  [[nodiscard]] int period_vectors() const;
  [[nodiscard]] std::vector<Memory> cycles() const;
  void move_cycles(Assembler& x, std::span<const Memory> held, bool is_load) const;

  int lane_bytes_;
  int period_;
  std::vector<Instruction> instructions_;
};

}  // namespace ingot::cpu::quick
