// A device that plans for some target but has no memory and runs nothing, so that a program's
// kernels can be read on any machine.
#pragma once

#include <string_view>
#include <vector>

#include "jit/plan/plan.h"
#include "runtime/device/backend.h"
#include "runtime/device/device.h"

namespace ingot::runtime {

class DumpDevice final : public Device {
 public:
  explicit DumpDevice(std::string_view target);
  ~DumpDevice() override {
    constants().clear();
    pool().trim();
  }

  [[nodiscard]] const CodeGenerator& generator() const { return generator_; }
  /// Those that a target such as "x86:64" names, or 0.
  [[nodiscard]] int cores() const { return cores_; }
  /// One for each distinct tape evaluated.
  [[nodiscard]] const std::vector<jit::Plan>& plans() const { return plans_; }
  /// The graph that each of those plans was made from.
  [[nodiscard]] const std::vector<jit::Graph>& graphs() const { return graphs_; }
  void forget() {
    forget_plans();
    plans_.clear();
    graphs_.clear();
  }

  [[nodiscard]] const jit::Target* plans_for() const override { return &target_; }
  [[nodiscard]] bool has_values() const override { return false; }
  void* allocate(std::int64_t /*bytes*/) override { return this; }
  void release(void* /*memory*/, std::int64_t /*bytes*/) noexcept override {}
  void upload(const Site& /*to*/, const void* /*from*/, std::int64_t /*bytes*/,
              HostMemory /*kind*/) override {}
  void download(void* to, const Site& from, std::int64_t bytes, HostMemory kind) override;
  void copy(const Site& /*to*/, const Site& /*from*/, std::int64_t /*bytes*/) override {}

 private:
  std::shared_ptr<Executable> prepare(const jit::Tape& tape, Fit fit) override;

  const CodeGenerator& generator_;
  jit::Target target_;
  int cores_ = 0;
  std::vector<jit::Plan> plans_;
  std::vector<jit::Graph> graphs_;
};

}  // namespace ingot::runtime
