// The quick path's loops, for callers that have no graph.
#pragma once

#include "backends/cpu/quick/reductions.h"
#include "runtime/device/immediate.h"

namespace ingot::cpu::quick {

class Immediate final : public runtime::Immediate {
 public:
  explicit Immediate(ElementFunctions& functions) : functions_(functions) {}

  const runtime::ElementLoop& loop(jit::Op op, DType from, DType to) override {
    return functions_.of(op, from, to);
  }

  void move(DType type, jit::Extents shape, Elements to, Elements from) override {
    move_all(moves_of(functions_.isa(), jit::machine_type(type)), jit::bytes_of(type), shape, to,
             from);
  }

  bool reduce(jit::Op op, DType type, jit::Extents shape, jit::Extents kept, Elements x,
              std::byte* out) override {
    const auto record = [&](jit::Extents extents) {
      const auto rank = static_cast<std::uint8_t>(extents.size());
      return Record{{jit::NodeKind::reduce, op, type, rank, 0, 0},
                    extents.data(),
                    jit::element_count(extents),
                    0,
                    -1};
    };
    const Record operand = record(shape);
    Workspace workspace;
    return operand.size <= functions_.target().block_elements() &&
           quick::reduce(functions_, workspace, record(kept), operand, x, out);
  }

  bool multiply(DType type, std::array<std::int64_t, 3> rows_columns_terms, Elements left,
                Elements right, std::byte* out) override;

 private:
  ElementFunctions& functions_;
};

}  // namespace ingot::cpu::quick
