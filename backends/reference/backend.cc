#include "backends/reference/backend.h"

#include "backends/reference/interpreter.h"
#include "jit/support/fail.h"
#include "runtime/device/host_memory.h"
#include "runtime/observe/counters.h"
#include "runtime/support/float_mode.h"
#include "runtime/support/polling.h"

namespace ingot::reference {
namespace {

class Interpretation final : public runtime::Executable {
 public:
  Interpretation(runtime::Device& device, jit::Graph graph)
      : device_(device),
        graph_(std::move(graph)),
        routines_(runtime::routines_of(graph_)),
        last_uses_(graph_.size()) {
    for (jit::NodeId id = 0; id < graph_.size(); ++id) {
      for (const jit::NodeId operand : graph_[id].operands) last_uses_[operand] = id;
    }
    for (const jit::NodeId id : graph_.results) last_uses_[id] = graph_.size();
  }

  void run(const runtime::Arguments& arguments, runtime::Results& results) const override {
    const runtime::IeeeMode mode;
    std::vector<Tensor> values(graph_.size());
    for (jit::NodeId id = 0; id < graph_.size(); ++id) {
      const jit::GraphNode& node = graph_[id];
      std::vector<Tensor> operands;
      operands.reserve(node.operands.size());
      for (const jit::NodeId operand : node.operands) operands.push_back(values[operand]);
      values[id] = Tensor(device_, node);
      evaluate(node, operands, arguments, values[id]);
      for (const jit::NodeId operand : node.operands) {
        if (last_uses_[operand] == id) values[operand] = {};
      }
      runtime::counters.launches.add(1);
      runtime::counters.bytes_written.add(node.bytes().value());
    }
    const runtime::Overwriting overwriting;
    for (const jit::NodeId id : graph_.results) {
      if (graph_[id].kind == jit::NodeKind::assign) {
        write_back(graph_[id], values[id], arguments);
        results.emplace_back();
      } else {
        results.push_back(std::make_unique<runtime::Placement>(runtime::Placement::filling(
            values[id].buffer, jit::row_major_strides(values[id].shape))));
      }
    }
  }

  void replay(const runtime::Replay& given) const override {
    runtime::Arguments arguments = {{}, {given.scalars.begin(), given.scalars.end()}};
    for (const auto [memory, byte_offset] : given.inputs) {
      arguments.inputs.push_back(
          {device_.pool().enrol(memory, 0, BufferOrigin::borrowed), byte_offset});
    }
    runtime::Results none;
    run(arguments, none);
  }

 private:
  runtime::Device& device_;
  jit::Graph graph_;
  runtime::Routines routines_;
  std::vector<jit::NodeId> last_uses_;
};

class Interpreter final : public runtime::OnHost<runtime::Device> {
 public:
  Interpreter() : OnHost("reference") {}

  [[nodiscard]] bool updates_in_place() const override { return false; }

 private:
  std::shared_ptr<runtime::Executable> prepare(const jit::Tape& tape, Fit /*fit*/) override {
    return std::make_shared<Interpretation>(*this, jit::decode(tape));
  }
};

std::vector<DeviceInfo> list() {
  return {{"reference", true, "a slow interpreter that fuses nothing, for checking answers",
           runtime::host_memory_bytes()}};
}

runtime::Device& open(std::string_view variant) {
  if (!variant.empty())
    fail<DeviceError>("there is no device 'reference:{}', only 'reference'", variant);
  static auto* const device = new Interpreter;
  return *device;
}

}  // namespace

constinit const runtime::Backend backend = {"reference", list, open, nullptr, true};

}  // namespace ingot::reference
