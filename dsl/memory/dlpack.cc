#include <ingot/dlpack.h>

#include <algorithm>

#include "dsl/memory/dlpack_abi.h"
#include "dsl/memory/export.h"
#include "dsl/memory/foreign.h"
#include "jit/support/fail.h"
#include "jit/support/types.h"
#include "runtime/device/device.h"

namespace ingot {
namespace {

std::uint8_t code_of(DType type) {
  if (type == bool_) return dlpack::boolean;
  if (type == bfloat16) return kDLBfloat;
  if (jit::is_integer(type)) return jit::is_signed(type) ? kDLInt : kDLUInt;
  return jit::is_complex(type) ? kDLComplex : kDLFloat;
}

DType type_of(const DLTensor& tensor) {
  for (const DType type : jit::all_types) {
    if (code_of(type) == tensor.dtype.code && jit::bits_of(type) == tensor.dtype.bits &&
        tensor.dtype.lanes == 1)
      return type;
  }
  fail<TypeError>("from_dlpack: no dtype has code {}, {} bits and {} lanes",
                  static_cast<int>(tensor.dtype.code), tensor.dtype.bits, tensor.dtype.lanes);
}

Device device_of(const DLTensor& tensor, std::optional<Device> chosen) {
  std::pair<int, int> id = {tensor.device.device_type, tensor.device.device_id};
  if (id.first == kDLCPU || id.first == kDLCUDAHost) id = {kDLCPU, 0};
  // Managed memory is numbered 0 whichever GPU it is on.
  if (id.first == kDLCUDAManaged)
    id = {kDLCUDA, chosen ? runtime::Device::of(*chosen).dlpack_id().second : id.second};
  if (chosen && runtime::Device::of(*chosen).dlpack_id() != id) {
    fail<DeviceError>("from_dlpack: the tensor is on DLPack device ({}, {}), which is not {}",
                      id.first, id.second, chosen->name());
  }
  if (chosen || id.first == kDLCPU) return dsl::holder_of_memory(chosen).handle();
  if (id.first != kDLCUDA && id.first != kDLOpenCL) {
    fail<DeviceError>(
        "from_dlpack: Ingot has no device of DLPack's type {}; copy the tensor to the host",
        id.first);
  }
  return Device(fmt::format("{}:{}", id.first == kDLCUDA ? "cuda" : "opencl", id.second));
}

struct Export {
  explicit Export(const Array& x) : held(dsl::readable_as_it_lies(x)) {
    const dsl::Node& node = dsl::node_of(held);
    site = runtime::nearest_site(*node.placement()->storage, node.device()) +
           node.placement()->offset * node.element_bytes();
    const auto [type, id] = node.device().dlpack_id();
    // Many consumers take a pointer's offset to be 0.
    const auto [data, offset] =
        x.size() > 0 ? dsl::folded(node.device(), site.buffer->memory(), site.byte_offset)
                     : dsl::Place{};
    managed.dl_tensor = {
        data,
        {static_cast<DLDeviceType>(type), id},
        shape.size(),
        {code_of(x.dtype()), static_cast<std::uint8_t>(jit::bits_of(x.dtype())), 1},
        shape.begin(),
        strides.begin(),
        static_cast<std::uint64_t>(offset)};
  }

  /// The consumer's kernels may still be queued, and Ingot's next ones may overwrite the memory.
  static void end(DLManagedTensorVersioned* self) {
    const std::unique_ptr<Export> ended(static_cast<Export*>(self->manager_ctx));
    ended->site.device().follow_others();
  }

  Array held;
  /// Held apart from the array, which `make_private` may move.
  runtime::Site site;
  Shape shape = held.shape();
  Strides strides = held.strides();
  DLManagedTensorVersioned managed = {
      {dlpack::major_version, 0}, this, end, dlpack::read_only, {.device = {kDLCPU, 0}}};
};

}  // namespace

DLManagedTensorVersioned* dsl::export_tensor(const Array& x, std::optional<std::intptr_t> stream) {
  History::refuse("another library", x);
  auto exported = std::make_unique<Export>(x);
  runtime::Buffer& buffer = *exported->site.buffer;
  if (!stream) {
    buffer.device().synchronize();
  } else if (*stream != no_stream) {
    buffer.device().hand_over(buffer, *stream);
  }
  buffer.lose_track();
  return &exported.release()->managed;
}

DLManagedTensorVersioned* to_dlpack(const Array& x) { return dsl::export_tensor(x, std::nullopt); }

Array from_dlpack(DLManagedTensorVersioned* tensor, std::optional<Device> device) {
  if (tensor == nullptr) fail<ArgumentError>("from_dlpack: the tensor is null");
  if (tensor->version.major != dlpack::major_version)
    fail<ArgumentError>("from_dlpack: the tensor is of DLPack {}, not 1", tensor->version.major);
  const DLTensor& given = tensor->dl_tensor;
  if (given.ndim < 0 || given.ndim > max_rank || (given.ndim > 0 && given.shape == nullptr)) {
    fail<ShapeError>("from_dlpack: the tensor needs a shape of 0 to {} axes, and claims {}",
                     max_rank, given.ndim);
  }
  const auto list = [&](const std::int64_t* numbers) {
    return Shape(std::span(numbers, given.ndim));
  };
  const RawMemory memory = {given.data, type_of(given), given.byte_offset,
                            (tensor->flags & dlpack::read_only) != 0};
  return dsl::borrow_until("from_dlpack", memory, list(given.shape),
                           given.strides != nullptr ? Layout(list(given.strides)) : Layout(),
                           device_of(given, device), [tensor] {
                             if (tensor->deleter != nullptr) tensor->deleter(tensor);
                           });
}

}  // namespace ingot
