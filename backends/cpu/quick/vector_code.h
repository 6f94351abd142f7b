// Assembles straight-line vector code into a loop of AVX2, in one pass and a few microseconds. It
// knows nothing of ops or types: an instruction is a function that emits itself, on values that
// this gives registers to.
#pragma once

#include <xbyak/xbyak.h>

#include <functional>
#include <vector>

#include "backends/cpu/quick/program.h"

namespace ingot::cpu::quick {

using Assembler = Xbyak::CodeGenerator;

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

  /// Every lane has so many bytes, which are 4 or 8.
  explicit VectorCode(int lane_bytes) : lane_bytes_(lane_bytes) {}

  // A bool is a byte in its place, and a lane of all zeros or all ones as a value.
  Value load(Place place, bool is_bool);
  void store(Place place, bool is_bool, Value value);
  /// The number that a place holds, in every lane.
  Value uniform(Place place, bool is_bool);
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
    Place place = 0;
    bool is_bool = false;
    std::uint64_t bits = 0;

    [[nodiscard]] bool is_invariant() const { return kind >= Kind::uniform; }
  };
  class Body;

  Value append(Instruction instruction);
  void set_up(Assembler& x, const Instruction& invariant) const;

  int lane_bytes_;
  std::vector<Instruction> instructions_;
};

}  // namespace ingot::cpu::quick
