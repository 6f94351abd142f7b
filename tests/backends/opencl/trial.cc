#include "tests/backends/opencl/trial.h"
#include "runtime/device/device.h"

#include <algorithm>
#include <cstring>

namespace ingot::testing {

runtime::KernelDevice& kernel_device() {
  return dynamic_cast<runtime::KernelDevice&>(runtime::Device::of(default_device()));
}

int Trial::input(const Array& values, std::int64_t origin) {
  return output(values, origin, jit::Access::read);
}

int Trial::output(const Array& values, std::int64_t origin, jit::Access access) {
  const auto bytes = static_cast<std::int64_t>(values.bytes());
  const runtime::Ref<runtime::Buffer> memory = kernel_device().pool().allocate(bytes);
  jit::visit_type(values.dtype(), [&]<class T>(T /*type*/) {
    std::vector<std::byte> raw(bytes);
    for (std::size_t k = 0; const T value : values.to_vector<T>()) {
      std::memcpy(&raw[sizeof value * k++], &value, sizeof value);
    }
    kernel_device().upload({memory}, raw.data(), bytes, runtime::HostMemory::ordinary);
  });
  const int number = buffer({values.dtype(), access});
  memory_.emplace(number, Memory{memory, values.dtype(), origin});
  return number;
}

int Trial::in_place(int input) {
  const int number = buffer({memory_.at(input).type, jit::Access::write});
  memory_.emplace(number, memory_.at(input));
  return number;
}

jit::RegionId Trial::lane_loop(std::int64_t count, jit::RegionId parent) {
  return open(jit::Code::lane_loop, parent, {index(0), general(index_type(), count)}, 1);
}

jit::RegionId Trial::loop(std::int64_t count, jit::RegionId parent) {
  return open(jit::Code::loop, parent, {index(0), general(index_type(), count)}, 1);
}

void Trial::store(jit::RegionId region, int buffer, jit::Value address, jit::Value value) {
  effect(region, jit::Code::store, buffer, {address, value});
}

void Trial::run(std::int64_t groups) {
  const jit::BuiltKernel built = finish(kernel_device().target().most_parameters);
  jit::verify(built.kernel);
  std::vector<runtime::BufferArgument> buffers;
  for (const int number : built.buffers) {
    const Memory& memory = memory_.at(number);
    buffers.push_back({memory.buffer->memory(), memory.origin * jit::bytes_of(memory.type)});
  }
  std::vector<std::uint64_t> parameters(built.arguments.size());
  std::ranges::transform(built.arguments, parameters.begin(),
                         [](const jit::Argument& argument) { return argument.size.value(); });
  const auto compiled = kernel_device().compile(built.kernel, nullptr);
  compiled->launch({buffers, parameters, groups, 0});
  kernel_device().synchronize();
}

Array Trial::contents(int buffer) const {
  const Memory& memory = memory_.at(buffer);
  std::vector<std::byte> raw(memory.buffer->bytes());
  kernel_device().download(raw.data(), {memory.buffer}, memory.buffer->bytes(),
                           runtime::HostMemory::ordinary);
  const DeviceScope scope(Device("reference"));
  return jit::visit_type(memory.type, [&]<class T>(T value) {
    std::vector<T> values;
    for (std::size_t at = 0; at < raw.size(); at += sizeof value) {
      std::memcpy(&value, &raw[at], sizeof value);
      values.push_back(value);
    }
    return array(values);
  });
}

}  // namespace ingot::testing
