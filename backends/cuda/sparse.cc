// The product of a sparse matrix and a vector, by cuSPARSE.
#include "backends/cuda/families.h"
#include "backends/cuda/operand.h"
#include "jit/support/types.h"

namespace ingot::cuda {
namespace {

/// cuSPARSE reads and writes every array in vectors of this size.
constexpr std::size_t alignment = 16;

using Described = std::unique_ptr<OpaqueDescriptor, int (*)(Descriptor)>;

template <class... Parameters>
Described describe(int (*create)(Descriptor*, Parameters...), int (*destroy)(Descriptor),
                   std::type_identity_t<Parameters>... arguments) {
  Descriptor made = nullptr;
  check_sparse(create(&made, arguments...));
  return {made, destroy};
}

class SparseProduct final : public runtime::CompiledKernel {
 public:
  SparseProduct(Libraries& owner, jit::LibraryCall call)
      : owner_(owner), call_(std::move(call)), handle_(owner.sparse()) {}

  void launch(const runtime::LaunchArguments& arguments) const override {
    const Address result = address_of(arguments.buffers[4], call_.result, 0);
    if (result % alignment == 0) return multiply(arguments, result);
    const auto aligned = owner_.device.pool().allocate(result_bytes());
    const auto place = reinterpret_cast<std::uintptr_t>(aligned->memory());
    multiply(arguments, place);
    const Context& context = owner_.context;
    context.check(
        Context::Scope(context)->copy_on_device(result, place, result_bytes(), context.stream()),
        "copy on the device");
  }

 private:
  [[nodiscard]] std::int64_t result_bytes() const {
    return call_.result.extent(-1) * jit::bytes_of(call_.result.type);
  }

  void multiply(const runtime::LaunchArguments& arguments, Address result) const {
    const auto operand = [&](int k) {
      return Operand(owner_, arguments.buffers[k], call_.operands[k], alignment);
    };
    const Operand values = operand(0);
    const Operand columns = operand(1);
    const Operand offsets = operand(2);
    const Operand vector = operand(3);
    const std::int64_t height = call_.result.extent(-1);
    const std::int64_t width = call_.operands[3].extent(-1);
    const bool single = call_.result.type == float32;
    const DataType type = single ? DataType::float32 : DataType::float64;

    const Cusparse& api = *cusparse();
    const Described a =
        describe(api.create_matrix, api.destroy_matrix, height, width, call_.operands[0].extent(-1),
                 pointer(offsets.first()), pointer(columns.first()), pointer(values.first()),
                 cusparse_int32, cusparse_int32, 0, type);
    const Described x =
        describe(api.create_vector, api.destroy_vector, width, pointer(vector.first()), type);
    const Described y =
        describe(api.create_vector, api.destroy_vector, height, pointer(result), type);

    static constexpr float single_one = 1;
    static constexpr double double_one = 1;
    static constexpr double zero = 0;
    const void* const one = single ? static_cast<const void*>(&single_one) : &double_one;
    const Context& context = owner_.context;
    const auto call = [&](auto* function, auto* last) {
      const std::scoped_lock lock(owner_.mutex);
      const Context::Scope scope(context);
      check_sparse(function(handle_, 0, one, a.get(), x.get(), &zero, y.get(), type,
                            cusparse_repeatable_algorithm, last));
    };
    std::size_t work_bytes = 0;
    call(api.product_size, &work_bytes);
    const auto work =
        owner_.device.pool().allocate(static_cast<std::int64_t>(std::max(work_bytes, alignment)));
    // It is not documented to pass over the old result, and 0 times a NaN there would stay.
    context.check(Context::Scope(context)->fill_words(result, result_bytes(), 0, result_bytes() / 4,
                                                      1, context.stream()),
                  "prepare a sparse product");
    call(api.product, work->memory());
  }

  Libraries& owner_;
  jit::LibraryCall call_;
  SparseHandle handle_;
};

}  // namespace

Bound sparse_multiplication(Libraries& owner, const jit::LibraryCall& call) {
  return std::make_shared<SparseProduct>(owner, call);
}

}  // namespace ingot::cuda
