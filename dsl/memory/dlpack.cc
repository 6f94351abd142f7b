#include <ingot/dlpack.h>

#include <algorithm>

#include "dsl/dlpack_abi.h"
#include "dsl/export.h"
#include "dsl/foreign.h"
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
  explicit Export(const Array& x) : held(dsl::readable_as_it_lies(x)) {
    const dsl::Node& node = dsl::node_of(held);
    site = runtime::nearest_site(*node.placement()->storage, node.device()) +
           node.placement()->offset * node.element_bytes();
    const auto [type, id] = node.device().dlpack_id();
    // Many consumers take a pointer's offset to be 0.
    const auto [data, offset] =
        x.size() > 0 ? dsl::folded(node.device(), site.buffer->memory(), site.byte_offset)
                     : dsl::Place{};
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

  /// The consumer's kernels may still be queued, and Ingot's next ones may overwrite the memory.
  static void end(dlpack::Managed* self) {
    const std::unique_ptr<Export> ended(static_cast<Export*>(self->context));
    ended->site.device().follow_others();
  }

  Array held;
  /// Held apart from the array, which `make_private` may move.
  runtime::Site site;
  Shape shape = held.shape();
  Strides strides = held.strides();
  dlpack::Managed managed = {dlpack::major_version, 0, this, end, dlpack::read_only, {}};
};

}  // namespace

dlpack::Managed* dsl::export_tensor(const Array& x, std::optional<std::intptr_t> stream) {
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

DLManagedTensorVersioned* to_dlpack(const Array& x) {
  return reinterpret_cast<DLManagedTensorVersioned*>(dsl::export_tensor(x, std::nullopt));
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
