#include "runtime/recorder.h"

#include "jit/fail.h"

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
      : device_(device), bytes_(plan.slot_bytes), strides_(plan.result_strides) {}

  void run(const Arguments& /*arguments*/, Results& results) const override {
    for (std::size_t k = 0; k < strides_.size(); ++k) {
      results.emplace_back(
          bytes_[k] == jit::no_buffer
              ? nullptr
              : new Placement(Placement::filling(device_.pool().allocate(bytes_[k]), strides_[k])));
    }
  }

  void replay(const Replay& /*arguments*/) const override {}

 private:
  Device& device_;
  std::vector<std::int64_t> bytes_;
  std::vector<std::vector<std::int64_t>> strides_;
};

}  // namespace

Recorder::Recorder(std::string_view target)
    : Device(fmt::format("dump:{}", target)),
      generator_(find_generator(target)),
      target_(generator_.target()) {}

void Recorder::download(void* /*to*/, const Site& /*from*/, std::int64_t /*bytes*/,
                        HostMemory /*kind*/) {
  fail<DeviceError>("a dump computes nothing, so it cannot read an array's values");
}

std::shared_ptr<Executable> Recorder::prepare(const jit::Tape& tape) {
  plans_.push_back(jit::make_plan(jit::decode(tape), target_));
  return std::make_shared<DryRun>(*this, plans_.back());
}

}  // namespace ingot::runtime
