#include "backends/cpu/instruction_order.h"

#include <llvm/IR/LLVMContext.h>
#include <llvm/IR/OptBisect.h>

#include <algorithm>

namespace ingot::cpu {
namespace {

/// The C interface can turn a pass off only for the whole process.
class WithoutScheduler final : public llvm::OptPassGate {
 public:
  [[nodiscard]] bool isEnabled() const override { return true; }
  [[nodiscard]] bool shouldRunPass(llvm::StringRef pass,
                                   llvm::StringRef /*function*/) const override {
    return pass != "machine-scheduler";
  }
};

bool is_mostly_polynomials(const jit::Kernel& kernel) {
  constexpr int most_ops_for_each_term = 8;
  const auto ops = std::ranges::count(kernel.values, jit::Code::apply, &jit::Instruction::code);
  const auto terms = std::ranges::count_if(kernel.values, [](const jit::Instruction& value) {
    return value.code == jit::Code::apply && value.op == jit::Op::fma;
  });
  return ops < most_ops_for_each_term * terms;
}

}  // namespace

void choose_instruction_order(Ir& ir, const jit::Kernel& kernel) {
  static auto* const gate = new WithoutScheduler;
  if (is_mostly_polynomials(kernel))
    llvm::unwrap(LLVMGetModuleContext(ir.module()))->setOptPassGate(*gate);
}

}  // namespace ingot::cpu
