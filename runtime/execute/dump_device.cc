#include "runtime/execute/dump_device.h"

#include "jit/pipeline.h"
#include "jit/support/fail.h"
#include "runtime/support/environment.h"
#include "runtime/support/threads.h"

namespace ingot::runtime {
namespace {

const CodeGenerator& find_generator(std::string_view target) {
  std::string known;
  for (const Backend* backend : backends()) {
    if (backend->generator == nullptr) continue;
    if (backend->generator->name == target) return *backend->generator;
    known += fmt::format("{}'{}'", known.empty() ? "" : ", ", backend->generator->name);
  }
  fail<ArgumentError>("there is no target '{}'; the targets are {}", target, known);
}

class DryRun final : public Executable {
 public:
  DryRun(Device& device, const jit::Plan& plan)
      : device_(device),
        bytes_(jit::values_of(plan.slot_bytes)),
        strides_(plan.result_strides),
        routines_(routines_of(plan.graph)) {}

  void run(const Arguments& /*arguments*/, Results& results) const override {
    for (std::size_t k = 0; k < strides_.size(); ++k) {
      results.emplace_back(bytes_[k] == jit::no_buffer ? nullptr
                                                       : new Placement(Placement::filling(
                                                             device_.pool().allocate(bytes_[k]),
                                                             jit::values_of(strides_[k]))));
    }
  }

  void replay(const Replay& /*arguments*/) const override {}

 private:
  Device& device_;
  std::vector<std::int64_t> bytes_;
  std::vector<jit::Sizes> strides_;
  Routines routines_;
};

}  // namespace

DumpDevice::DumpDevice(std::string_view target)
    : Device(fmt::format("dump:{}", target)),
      generator_(find_generator(target.substr(0, target.find(':')))),
      target_(generator_.target()) {
  if (target == generator_.name) return;
  cores_ = whole_number<int>(std::string(target.substr(target.find(':') + 1))).value_or(0);
  if (!target_.is_simd() || cores_ < 1 || cores_ > most_threads)
    fail<ArgumentError>("there is no target '{}'; only x86 takes a number of cores, from 1 to {}",
                        target, most_threads);
  target_.processors = cores_;
}

void DumpDevice::download(void* /*to*/, const Site& /*from*/, std::int64_t /*bytes*/,
                          HostMemory /*kind*/) {
  fail<DeviceError>("a dump computes nothing, so it cannot read an array's values");
}

std::shared_ptr<Executable> DumpDevice::prepare(const jit::Tape& tape, Fit /*fit*/) {
  const jit::Graph graph = jit::decode(tape);
  plans_.push_back(jit::make_plan(graph, target_));
  graphs_.push_back(graph);
  return std::make_shared<DryRun>(*this, plans_.back());
}

}  // namespace ingot::runtime
