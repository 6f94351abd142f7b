#include "dsl/control/repetition.h"

#include <algorithm>

#include "dsl/core/node.h"
#include "jit/support/interruption.h"
#include "runtime/device/budget.h"

namespace ingot::dsl {
namespace {

using runtime::Trace;

constexpr std::size_t remembered_loops = 64;

class Repetition final : public jit::Subplan {
 public:
  Repetition(runtime::Device& device, Stages stages) : device_(device), stages_(std::move(stages)) {
    for (const std::vector<Stage>* list : {&stages_.start, &stages_.step, &stages_.finish}) {
      for (const Stage& stage : *list) {
        if (stage.traced.executable)
          scratch_bytes_ = std::max(scratch_bytes_, stage.traced.executable->scratch_bytes());
      }
    }
  }

  void run(std::span<const Memory> buffers, bool alone) const override {
    const runtime::Site flag = {device_.pool().allocate(1)};
    const runtime::Site spare = {device_.pool().allocate(stages_.spare_bytes)};
    const runtime::Site scratch = {device_.pool().allocate(scratch_bytes_)};
    const auto memory_of = [&](int buffer, bool is_odd) -> Memory {
      if (buffer >= 0) return buffers[buffer];
      if (buffer == Place::flag) return {flag.buffer->memory(), 0};
      const bool is_spare =
          buffer == Place::spare || buffer == (is_odd ? Place::front : Place::back);
      return is_spare ? Memory{spare.buffer->memory(), 0} : buffers.back();
    };
    std::vector<runtime::BufferArgument> inputs;
    const auto run_all = [&](const std::vector<Stage>& list, std::int64_t count) {
      for (const auto& [traced, places] : list) {
        inputs.clear();
        for (const auto& [memory, site] : traced.inputs) {
          const Place place = memory < 0 ? Place() : places[memory];
          const Memory first = memory < 0 ? Memory{site.buffer->memory(), 0}
                                          : memory_of(place.buffer, count % 2 != 0);
          inputs.push_back({first.memory, first.byte_offset + place.offset + count * place.stride +
                                              site.byte_offset});
        }
        if (traced.executable) traced.executable->replay({inputs, traced.scalars, scratch, alone});
      }
    };
    run_all(stages_.start, 0);
    std::int64_t count = 0;
    for (; stages_.length ? count < *stages_.length : is_set(flag); ++count) {
      if (count % 16 == 15) jit::allow_interruption();
      runtime::charge(stages_.work);
      run_all(stages_.step, count);
    }
    if (count % 2 != 0) run_all(stages_.finish, 0);
  }

 private:
  [[nodiscard]] bool is_set(const runtime::Site& flag) const {
    std::byte value = {};
    flag.buffer->note_write();
    device_.download(&value, flag, 1, runtime::HostMemory::ordinary);
    return value != std::byte{0};
  }

  runtime::Device& device_;
  Stages stages_;
  std::int64_t scratch_bytes_ = 0;
};

void add_to_key(const Stage& stage, jit::Tape& key) {
  key.push_back(reinterpret_cast<std::intptr_t>(stage.traced.executable.get()));
  key.insert(key.end(), stage.traced.scalars.begin(), stage.traced.scalars.end());
  for (const auto& [memory, site] : stage.traced.inputs)
    key.insert(key.end(),
               {memory, reinterpret_cast<std::intptr_t>(site.buffer.get()), site.byte_offset});
  for (const auto [buffer, offset, stride] : stage.memories)
    key.insert(key.end(), {buffer, offset, stride});
}

}  // namespace

Stage::Stage(const Body& body, const std::vector<Place>& places, const std::vector<Place>& to,
             bool overwrites) {
  Trace trace(*body.device, Trace::Purpose::body);
  Arrays given;
  for (const int value : body.parameters) {
    const auto& [type, shape] = body.values[value];
    if (jit::element_count(shape) == 0) {
      given.push_back(zeros_of({body.values[value]}, *body.device)[0]);
      continue;
    }
    given.push_back(wrap(trace.add_memory(type, shape, jit::row_major_strides(shape))));
    memories.push_back(places[value]);
  }
  const std::vector<Place> read = memories;
  const Arrays results = replay(body, given);
  std::vector<Trace::Output> outputs;
  for (std::size_t k = 0; k < results.size(); ++k) {
    if (results[k].size() == 0) continue;
    Trace::Output& output = outputs.emplace_back(
        Trace::Output{NodeRef(node_of(results[k])), jit::row_major_strides(results[k].shape())});
    const auto same = static_cast<int>(std::ranges::find(read, to[k]) - read.begin());
    if (same < std::ssize(read))
      output = {output.value, output.strides, {same}, same, false, overwrites};
    memories.push_back(to[k]);
  }
  const auto prepare = [&](const jit::Tape& tape) {
    return body.device->executable(tape, runtime::Device::Fit::exact);
  };
  if (!outputs.empty()) traced = trace.finish(outputs, prepare);
}

std::shared_ptr<const jit::Subplan> repetition_of(runtime::Device& device, Stages stages) {
  static auto* const known = new runtime::Cache<jit::Tape, const jit::Subplan>(remembered_loops);
  jit::Tape key = {stages.length.value_or(-1), stages.spare_bytes};
  for (const std::vector<Stage>* list : {&stages.start, &stages.step, &stages.finish}) {
    for (const Stage& stage : *list) add_to_key(stage, key);
  }
  return known->get(key, [&] {
    const jit::Subplan* const made = new Repetition(device, std::move(stages));
    made->retain();
    return std::shared_ptr<const jit::Subplan>(made, std::mem_fn(&jit::Subplan::release));
  });
}

}  // namespace ingot::dsl
