#include "backends/host/avx2_sort.h"

#include <cstdint>

// Only the functions inside Highway's own markers get those instructions.
#define HWY_BASELINE_TARGETS HWY_AVX2
#define HWY_COMPILE_ONLY_STATIC
#include <hwy/contrib/sort/traits-inl.h>
#include <hwy/contrib/sort/traits128-inl.h>
#include <hwy/contrib/sort/vqsort-inl.h>

HWY_BEFORE_NAMESPACE();
namespace ingot::host {
namespace {

namespace avx2 = hwy::HWY_NAMESPACE;

template <class Traits, class Lane>
void sort_lanes(Lane* lanes, std::size_t count) {
  avx2::Sort(avx2::SortTag<Lane>(), avx2::detail::SharedTraits<Traits>(), lanes, count,
             static_cast<Lane*>(nullptr));
}

}  // namespace
}  // namespace ingot::host
HWY_AFTER_NAMESPACE();

namespace ingot::host {

template <class Key>
void sort_with_avx2(Key* keys, std::size_t count) {
  using namespace avx2::detail;
  if constexpr (sizeof(Key) == 16) {
    sort_lanes<Traits128<OrderAscending128>>(reinterpret_cast<std::uint64_t*>(keys), 2 * count);
  } else {
    sort_lanes<TraitsLane<OrderAscending<Key>>>(keys, count);
  }
}

template void sort_with_avx2(std::uint16_t*, std::size_t);
template void sort_with_avx2(std::uint32_t*, std::size_t);
template void sort_with_avx2(std::uint64_t*, std::size_t);
template void sort_with_avx2(__uint128_t*, std::size_t);

}  // namespace ingot::host
