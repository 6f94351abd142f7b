// Matrix products by cuBLAS.
#include "backends/cuda/families.h"
#include "backends/cuda/operand.h"
#include "jit/support/types.h"

namespace ingot::cuda {
namespace {

DataType data_type(DType type) {
  switch (type) {
    case int8: return DataType::int8;
    case int32: return DataType::int32;
    case float16: return DataType::float16;
    case bfloat16: return DataType::bfloat16;
    case float32: return DataType::float32;
    case float64: return DataType::float64;
    case complex64: return DataType::complex64;
    default: return DataType::complex128;
  }
}

/// The type in which cuBLAS sums, and 1 in that type. None of these allows it TF32.
struct Arithmetic {
  ComputeType type;
  const void* one;
};

// The first part of a complex number serves as a real one.
alignas(16) constexpr std::int32_t whole_one = 1;
alignas(16) constexpr float single_one[] = {1, 0};
alignas(16) constexpr double double_one[] = {1, 0};
alignas(16) constexpr double zero[] = {0, 0};

Arithmetic arithmetic_for(DType factors) {
  if (factors == int8) return {ComputeType::int32, &whole_one};
  if (jit::part_type(factors) == float64) return {ComputeType::float64, double_one};
  return {ComputeType::float32, single_one};
}

class Product final : public runtime::CompiledKernel {
 public:
  Product(Libraries& owner, jit::LibraryCall call)
      : owner_(owner), blas_(owner.blas()), call_(std::move(call)) {}

  void launch(const runtime::LaunchArguments& arguments) const override {
    const jit::Window& a = call_.operands[0];
    const jit::Window& b = call_.operands[1];
    const jit::BlasMatrix left = *as_blas_matrix(a);
    const jit::BlasMatrix right = *as_blas_matrix(b);
    const auto rows = static_cast<int>(call_.result.extent(-2));
    const auto columns = static_cast<int>(call_.result.extent(-1));
    const auto terms = static_cast<int>(a.extent(-1));
    const DataType factors = data_type(a.type);
    const Arithmetic sums = arithmetic_for(a.type);
    const jit::ProductRun run = longest_run(call_);

    const std::size_t alignment = a.type == int8 ? jit::int8_tile : itemsize(a.type);
    const Operand from_a(owner_, arguments.buffers[0], a, alignment);
    const Operand from_b(owner_, arguments.buffers[1], b, alignment);
    const std::scoped_lock lock(owner_.mutex);
    const Context::Scope scope(owner_.context);
    for (std::int64_t first = 0; first < a.problems(2); first += run.count) {
      const Address to =
          address_of(arguments.buffers[2], call_.result, call_.result.offset_of(first, 2));
      // It sees each matrix transposed, and (A B)' = B' A'.
      check_blas(cublas()->gemm(blas_, right.transposed != call_.option, left.transposed, columns,
                                rows, terms, sums.one, from_b.matrix(first), factors, right.leading,
                                run.right_step, from_a.matrix(first), factors, left.leading,
                                run.left_step, zero, pointer(to), data_type(call_.result.type),
                                columns, std::int64_t{rows} * columns, static_cast<int>(run.count),
                                sums.type, cublas_default_algorithm));
    }
  }

 private:
  Libraries& owner_;
  BlasHandle blas_;
  jit::LibraryCall call_;
};

}  // namespace

Bound multiplication(Libraries& owner, const jit::LibraryCall& call) {
  return std::make_shared<Product>(owner, call);
}

}  // namespace ingot::cuda
