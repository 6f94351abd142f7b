#include "dsl/memory/dlpack_abi.h"
#include "tests/embedding/helpers.h"

using namespace ingot::testing;
using ig::Array;

DEVICE_TEST("DLPack carries a strided array out and back with no copy") {
  for (const ig::DType type : {ig::bool_, ig::uint16, ig::bfloat16, ig::complex64}) {
    const Array x = ig::flip(sample({3, 4}, type, 1)(ig::Slice{}, ig::Slice{1, 4, 2}));
    ig::reset_stats();
    DLManagedTensorVersioned* const tensor = ig::to_dlpack(x);
    const auto& managed = *tensor;
    CHECK(managed.flags == ig::dlpack::read_only);
    CHECK(std::pair(managed.dl_tensor.shape[1], managed.dl_tensor.strides[1]) ==
          std::pair(2L, -2L));
    const Array back = ig::from_dlpack(tensor, x.device());
    CHECK(ig::stats().bytes_written == 0);
    CHECK_SAME(back, x);
  }
}

TEST_CASE("a tensor's deleter runs once, when its last user ends, and never if it is refused") {
  int values[] = {0, 1, 2};
  int deleted = 0;
  std::int64_t extent = 2;
  DLManagedTensorVersioned managed = {
      {1, 0},
      &deleted,
      [](DLManagedTensorVersioned* self) { ++*static_cast<int*>(self->manager_ctx); },
      0,
      {values, {kDLCPU, 0}, 1, {kDLInt, 32, 4}, &extent, nullptr, 4}};
  auto* const tensor = &managed;
  CHECK_REFUSED(ig::from_dlpack(tensor), TypeError, "4 lanes");
  managed.dl_tensor.dtype.lanes = 1;
  const Array doubled = ig::from_dlpack(tensor) * 2;
  CHECK(deleted == 0);
  CHECK(doubled.to_vector<int>() == std::vector{2, 4});
  CHECK(deleted == 1);
}

TEST_CASE("the application's allocator gets back all that it gave") {
  const ig::Device cpu("cpu");
  const ig::DeviceScope scope(cpu);
  std::size_t held = 0;
  ig::set_allocator(ig::Allocator{[&](std::size_t bytes) -> void* {
                                    if (bytes > 1 << 20) return nullptr;
                                    held += bytes;
                                    return operator new(bytes, std::align_val_t{128});
                                  },
                                  [&](void* memory, std::size_t bytes) {
                                    held -= bytes;
                                    operator delete(memory, std::align_val_t{128});
                                  }});
  {
    const Array x = ig::arange(1000) * 2;
    CHECK(x.to_vector<std::int64_t>()[999] == 1998);
    CHECK(held >= 8000);
    CHECK_THROWS_AS(ig::eval(ig::arange(1 << 20) * 2), ig::MemoryError);
    ig::set_allocator(std::nullopt);
  }
  ig::trim();
  CHECK(held == 0);
}

TEST_CASE("CPU kernels run on the application's parallel-for") {
  const ig::DeviceScope scope(ig::Device("cpu"));
  const int before = ig::threads();
  int tasks = 0;
  ig::set_threads(3);
  ig::set_parallel_for([&](int count, const std::function<void(int)>& task) {
    tasks = count;
    while (count-- > 0) task(count);
  });
  constexpr std::int64_t n = 1 << 22;
  CHECK(ig::sum(ig::arange(n)).item<std::int64_t>() == n * (n - 1) / 2);
  ig::set_parallel_for({});
  ig::set_threads(before);
  CHECK(tasks == 3);
}
