// Checks kernel IR before a back end sees it, so that a bug is a message and not wrong code.
#include <algorithm>

#include "jit/kernel/block_product.h"
#include "jit/kernel/kernel.h"
#include "jit/support/fail.h"
#include "jit/support/types.h"

namespace ingot::jit {
namespace {

class Verifier {
 public:
  explicit Verifier(const Kernel& kernel) : kernel_(kernel), visible_(kernel.values.size()) {}

  void check_region(const Region& region, bool in_lanes) {
    for (const ValueId id : region.arguments) visible_[id] = true;
    for (const ValueId id : region.body) {
      current_ = id;
      check_value(kernel_[id], in_lanes);
      visible_[id] = true;
    }
    for (const ValueId id : region.yields) require(visible_[id], "yields a value out of scope");
    for (const ValueId id : region.arguments) visible_[id] = false;
    for (const ValueId id : region.body) visible_[id] = false;
  }

 private:
  void require(bool condition, std::string_view otherwise) const {
    if (condition) return;
    fail<InternalError>("internal error: %{} {}\n{}", current_, otherwise, to_string(kernel_));
  }

  DType type(const Instruction& value, int operand) const {
    return kernel_[value.operands[operand]].type;
  }

  void check_apply(const Instruction& value) const {
    const OpInfo& op = info(value.op);
    require(is_primitive(value.op), "is not a primitive");
    require(std::ssize(value.operands) == op.arity, "has the wrong number of operands");
    const int first = value.op == Op::select ? 1 : 0;
    const DType operand = type(value, first);
    for (int k = first; k < op.arity; ++k) require(type(value, k) == operand, "mixes types");
    require(op.kinds.find("bifc"[static_cast<int>(kind_of(operand))]) != std::string_view::npos,
            "has operands of the wrong kind");
    if (value.op == Op::select) require(type(value, 0) == bool_, "has a condition that is no bool");
    if (value.op == Op::bitcast) require(bytes_of(operand) == bytes_of(value.type), "changes size");
  }

  void check_memory(const Instruction& value) const {
    const BufferInfo& buffer = kernel_.buffers[value.target];
    require(type(value, 0) == kernel_.index_type, "has an address of the wrong type");
    const bool is_load = value.code == Code::load;
    require((is_load ? value.type : type(value, 1)) == buffer.type, "differs from its buffer");
    require(is_load || buffer.access != Access::read, "writes to an input");
  }

  void check_control(const Instruction& value, bool in_lanes) {
    const Region& region = kernel_.regions[value.target];
    const int counted = is_counted(value.code) ? 1 : 0;
    const int carried = static_cast<int>(region.yields.size());
    require(std::ssize(value.operands) == carried + 2 * counted &&
                std::ssize(region.arguments) == carried + counted,
            "carries unequal lists");
    require(type(value, 0) == (counted != 0 ? kernel_.index_type : bool_),
            "has a bad first operand");
    for (int k = 0; k < carried; ++k) {
      const DType initial = type(value, k + 2 * counted);
      require(kernel_[region.yields[k]].type == initial, "changes the type of a carried value");
    }
    require(!in_lanes || value.code != Code::lane_loop, "is a lane loop in a lane loop");
    check_region(region, in_lanes || value.code == Code::lane_loop);
  }

  void check_value(const Instruction& value, bool in_lanes) {
    require(value.type == machine_type(value.type), "has a type that kernels do not hold");
    require(std::ranges::all_of(value.operands, [&](ValueId id) { return visible_[id]; }),
            "uses a value out of scope");
    if (value.code == Code::apply) check_apply(value);
    if (value.code >= Code::load && value.code <= Code::accumulate) check_memory(value);
    if (value.code == Code::product)
      require(!in_lanes && value.operands.size() == product_operands, "is no product of blocks");
    if (has_region(value.code)) check_control(value, in_lanes);
  }

  const Kernel& kernel_;
  std::vector<bool> visible_;
  ValueId current_ = 0;
};

}  // namespace

void verify(const Kernel& kernel) { Verifier(kernel).check_region(kernel.regions[0], false); }

}  // namespace ingot::jit
