#include <ingot/access.h>
#include <ingot/dlpack.h>

#include <algorithm>

#include "dsl/dlpack_abi.h"
#include "dsl/foreign.h"
#include "dsl/untyped_access.h"
#include "jit/fail.h"
#include "jit/types.h"
#include "runtime/device.h"

namespace ingot {
namespace {

dlpack::TypeCode code_of(DType type) {
  if (type == bool_) return dlpack::boolean;
  if (type == bfloat16) return dlpack::bfloat;
  if (jit::is_integer(type))
    return jit::is_signed(type) ? dlpack::signed_integer : dlpack::unsigned_integer;
  return jit::is_complex(type) ? dlpack::complex : dlpack::ieee;
}

DType type_of(const dlpack::Tensor& tensor) {
  for (const DType type : jit::all_types) {
    if (code_of(type) == tensor.code && jit::bits_of(type) == tensor.bits && tensor.lanes == 1)
      return type;
  }
  fail<TypeError>("from_dlpack: no dtype has code {}, {} bits and {} lanes",
                  static_cast<int>(tensor.code), tensor.bits, tensor.lanes);
}

Device device_of(const dlpack::Tensor& tensor, std::optional<Device> chosen) {
  std::pair<int, int> id = {tensor.device_type, tensor.device_id};
  if (id.first == dlpack::cpu || id.first == dlpack::cuda_host) id = {dlpack::cpu, 0};
  // Managed memory is numbered 0 whichever GPU it is on.
  if (id.first == dlpack::cuda_managed)
    id = {dlpack::cuda, chosen ? runtime::Device::of(*chosen).dlpack_id().second : id.second};
  if (chosen && runtime::Device::of(*chosen).dlpack_id() != id) {
    fail<DeviceError>("from_dlpack: the tensor is on DLPack device ({}, {}), which is not {}",
                      id.first, id.second, chosen->name());
  }
  if (chosen || id.first == dlpack::cpu) return dsl::holder_of_memory(chosen).handle();
  if (id.first != dlpack::cuda && id.first != dlpack::opencl) {
    fail<DeviceError>(
        "from_dlpack: Ingot has no device of DLPack's type {}; copy the tensor to the host",
        id.first);
  }
  return Device(fmt::format("{}:{}", id.first == dlpack::cuda ? "cuda" : "opencl", id.second));
}

struct Export {
  explicit Export(const Array& x) : access(x, detail::AccessMode::read, {.strided = true}) {
    const auto [type, id] = runtime::Device::of(x.device()).dlpack_id();
    // Many consumers take a pointer's offset to be 0.
    const auto [data, offset] = x.size() > 0 ? dsl::folded(access) : dsl::Place{};
    managed.tensor = {data,
                      type,
                      id,
                      shape.size(),
                      code_of(x.dtype()),
                      static_cast<std::uint8_t>(jit::bits_of(x.dtype())),
                      1,
                      shape.begin(),
                      strides.begin(),
                      static_cast<std::uint64_t>(offset)};
  }

  dsl::UntypedAccess access;
  Shape shape = access.shape();
  Strides strides = access.strides();
  dlpack::Managed managed = {
      dlpack::major_version,
      0,
      this,
      [](dlpack::Managed* self) { delete static_cast<Export*>(self->context); },
      dlpack::read_only,
      {}};
};

}  // namespace

DLManagedTensorVersioned* to_dlpack(const Array& x) {
  return reinterpret_cast<DLManagedTensorVersioned*>(&(new Export(x))->managed);
}

Array from_dlpack(DLManagedTensorVersioned* tensor, std::optional<Device> device) {
  auto* const managed = reinterpret_cast<dlpack::Managed*>(tensor);
  if (managed == nullptr) fail<ArgumentError>("from_dlpack: the tensor is null");
  if (managed->major != dlpack::major_version)
    fail<ArgumentError>("from_dlpack: the tensor is of DLPack {}, not 1", managed->major);
  const dlpack::Tensor& given = managed->tensor;
  if (given.ndim < 0 || given.ndim > max_rank || (given.ndim > 0 && given.shape == nullptr)) {
    fail<ShapeError>("from_dlpack: the tensor needs a shape of 0 to {} axes, and claims {}",
                     max_rank, given.ndim);
  }
  const auto list = [&](const std::int64_t* numbers) {
    return Shape(std::span(numbers, given.ndim));
  };
  const RawMemory memory = {given.data, type_of(given), given.byte_offset,
                            (managed->flags & dlpack::read_only) != 0};
  return dsl::borrow_until("from_dlpack", memory, list(given.shape),
                           given.strides != nullptr ? Layout(list(given.strides)) : Layout(),
                           device_of(given, device), [managed] {
                             if (managed->deleter != nullptr) managed->deleter(managed);
                           });
}

}  // namespace ingot
