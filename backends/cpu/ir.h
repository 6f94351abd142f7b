// One LLVM function under construction, over LLVM's C interface. That interface is stable across
// releases, and a file that includes it compiles in a fraction of the time.
#pragma once

#include <ingot/dtype.h>
#include <llvm-c/Core.h>

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace ingot::cpu {

template <auto dispose>
struct Disposer {
  void operator()(auto* handle) const { dispose(handle); }
};
/// Owns one of LLVM's handles.
template <class Handle, auto dispose>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, Disposer<dispose>>;
using Message = Owned<char*, LLVMDisposeMessage>;

using Llvm = LLVMValueRef;

class Ir {
 public:
  /// Starts `void name(ptr arguments, i64 begin, i64 end, ptr scratch)`, in a context of its own.
  explicit Ir(const std::string& name);

  [[nodiscard]] LLVMModuleRef module() const { return module_.get(); }
  [[nodiscard]] LLVMBuilderRef builder() const { return builder_.get(); }
  [[nodiscard]] Llvm function() const { return function_; }

  /// A scalar type, or with `lanes` a vector type.
  [[nodiscard]] LLVMTypeRef type(DType dtype, int lanes = 0) const;
  [[nodiscard]] LLVMTypeRef pointer_type() const;
  [[nodiscard]] LLVMTypeRef half_type(int lanes) const;
  /// 0 for a scalar.
  static int lanes_of(Llvm value);

  [[nodiscard]] Llvm constant(DType dtype, std::uint64_t bits) const;
  [[nodiscard]] Llvm index(std::int64_t value) const { return constant(int64, value); }
  /// The vector 0, 1, 2 and so on.
  [[nodiscard]] Llvm lane_numbers(DType dtype, int lanes) const;

  Llvm binary(LLVMOpcode opcode, Llvm a, Llvm b);
  Llvm add(Llvm a, Llvm b) { return binary(LLVMAdd, a, b); }
  Llvm subtract(Llvm a, Llvm b) { return binary(LLVMSub, a, b); }
  Llvm multiply(Llvm a, Llvm b) { return binary(LLVMMul, a, b); }
  Llvm compare(LLVMIntPredicate predicate, Llvm a, Llvm b);
  Llvm select(Llvm condition, Llvm a, Llvm b);
  Llvm cast(LLVMOpcode opcode, Llvm value, LLVMTypeRef to);
  /// C's conversion, of a scalar or a vector. A float that is out of range gives any value.
  Llvm convert(Llvm x, DType from, DType to);
  /// A float in every lane.
  Llvm number(DType dtype, int lanes, double value);
  /// Without mask registers, LLVM passes a long vector of bools between blocks one by one. It
  /// passes these bytes whole.
  Llvm to_bytes(Llvm bools);
  Llvm to_bools(Llvm bytes);
  Llvm splat(Llvm scalar, int lanes);
  Llvm extract(Llvm vector, Llvm lane);
  /// Element `k` of the result is element `source(k)` of `a` followed by `b`, which may be null.
  Llvm shuffle(Llvm a, Llvm b, int lanes, const std::function<int(int)>& source);
  Llvm any(Llvm mask);

  Llvm intrinsic(std::string_view name, std::vector<LLVMTypeRef> overloads,
                 std::vector<Llvm> operands);
  /// Calls an outside function. By default it returns nothing.
  Llvm call(const std::string& name, std::vector<Llvm> operands, LLVMTypeRef result = nullptr);

  /// A place on the stack. Those used only by whole loads and stores become registers.
  Llvm variable(LLVMTypeRef type);
  Llvm variable(Llvm initial);
  Llvm get(Llvm variable);
  void set(Llvm variable, Llvm value);
  Llvm offset(DType element, Llvm pointer, Llvm count);
  Llvm load(LLVMTypeRef type, Llvm pointer, int alignment);
  Llvm store(Llvm value, Llvm pointer, int alignment);
  void annotate(Llvm instruction, std::string_view kind, std::vector<Llvm> operands);

  using Block = std::function<void()>;
  enum class Odds : std::uint8_t { even, rare };
  void if_then(Llvm condition, const Block& body, Odds odds = Odds::even);
  void return_if(Llvm condition);
  /// Runs `body` until the value that it returns is false.
  void do_while(const std::function<Llvm()>& body);
  /// Counts from `begin` up to `end`, which is larger.
  void count(Llvm begin, Llvm end, const std::function<void(Llvm)>& body);

  [[nodiscard]] LLVMBasicBlockRef block() const;
  /// Runs `emit` at the end of an earlier block, or of the present one.
  void at_end_of(LLVMBasicBlockRef earlier, const Block& emit);

 private:
  LLVMBasicBlockRef new_block(const char* name);

  Owned<LLVMContextRef, LLVMContextDispose> context_;
  Owned<LLVMModuleRef, LLVMDisposeModule> module_;
  Owned<LLVMBuilderRef, LLVMDisposeBuilder> builder_;
  Llvm function_;
};

}  // namespace ingot::cpu
