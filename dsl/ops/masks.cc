// The positions at which a mask is true. Their number decides the shape of the result, so the host
// has to read it in any case.
#include <ingot/creation.h>
#include <ingot/elementwise.h>
#include <ingot/views.h>

#include <emmintrin.h>

#include <bit>
#include <numeric>

#include <algorithm>
#include "dsl/core/node.h"
#include "dsl/ops/positions.h"
#include "dsl/ops/primitives.h"
#include "runtime/device/budget.h"
#include "runtime/device/transfer.h"
#include "runtime/evaluate/evaluate.h"
#include "runtime/observe/counters.h"

namespace ingot::dsl {
namespace {

/// Off the host, a mask is taken so many elements at a time, which bounds their running counts.
constexpr std::int64_t piece_length = 1 << 22;

constexpr std::int64_t block = 64;

/// A bit for each of the elements from `first`, up to a block of them.
std::uint64_t bits_at(std::span<const std::uint8_t> mask, std::int64_t first) {
  std::uint64_t bits = 0;
  if (first + block > std::ssize(mask)) {
    for (std::int64_t k = first; k < std::ssize(mask); ++k)
      bits |= std::uint64_t{mask[k] != 0} << (k - first);
    return bits;
  }
  for (std::size_t k = 0; k < block; k += sizeof(__m128i)) {
    const __m128i bytes = _mm_loadu_si128(reinterpret_cast<const __m128i*>(&mask[first + k]));
    bits |=
        static_cast<std::uint64_t>(_mm_movemask_epi8(_mm_cmpeq_epi8(bytes, _mm_setzero_si128())))
        << k;
  }
  return ~bits;
}

std::int64_t count_true(std::span<const std::uint8_t> mask) {
  // So many that a byte holds their count.
  constexpr std::size_t run = 192;
  std::int64_t count = 0;
  for (; mask.size() >= run; mask = mask.subspan(run)) {
    std::uint8_t own = 0;
    for (std::size_t k = 0; k < run; ++k) own += mask[k] != 0;
    count += own;
  }
  return count + std::ssize(mask) - std::ranges::count(mask, 0);
}

template <class Position>
void write_positions(std::span<const std::uint8_t> mask, Position* out) {
  for (std::int64_t first = 0; first < std::ssize(mask); first += block) {
    std::uint64_t bits = bits_at(mask, first);
    if (bits == ~std::uint64_t{0}) {
      std::iota(out, out + block, static_cast<Position>(first));
      out += block;
      continue;
    }
    for (; bits != 0; bits &= bits - 1)
      *out++ = static_cast<Position>(first + std::countr_zero(bits));
  }
}

Array on_host(Array mask, DType type) {
  runtime::Device& device = node_of(mask).device();
  // Memory that is lent could change between the counting and the writing.
  if (node_of(mask).is_guarded() || runtime::evaluate(node_of(mask)).strides[0] != 1)
    mask = copy(mask);
  const runtime::Placement& placement = runtime::evaluate(node_of(mask));
  runtime::Site site = nearest_site(*placement.storage, device) + placement.offset;
  if (!site.device().is_host()) site = duplicate(site, mask.size(), device);
  runtime::charge(static_cast<double>(mask.size()));

  const std::span bytes(reinterpret_cast<const std::uint8_t*>(site.address()), mask.size());
  const std::int64_t count = count_true(bytes);
  runtime::Ref<runtime::Buffer> buffer = device.pool().allocate((count + 1) * jit::bytes_of(type));
  type == int32 ? write_positions(bytes, static_cast<std::int32_t*>(buffer->memory()))
                : write_positions(bytes, static_cast<std::int64_t*>(buffer->memory()));
  runtime::counters.bytes_written.add(count * jit::bytes_of(type));
  return wrap(Node::evaluated(device, type, Shape(count),
                              runtime::Placement::filling(std::move(buffer), Shape(1))));
}

/// Of a piece of a mask that starts at `first`.
Array by_scan(const Array& mask, std::int64_t first, DType type) {
  const std::int64_t spare = mask.size() < 1 << 16 ? 1 : 4096;
  const Array seen = scan(jit::Op::add, astype(mask, int32), 0);
  eval(seen);
  const std::int64_t count = seen(-1).item<std::int32_t>();
  // The false ones all write 0 to spare places in front, so it does not matter which is last. With
  // only one such place, a GPU's writes to it would queue.
  const Array place = arange(mask.size(), int32, mask.device());
  const Array all = put_at(zeros(count + spare, type, mask.device()),
                           select(mask, seen + (spare - 1), place & (spare - 1)),
                           select(mask, astype(place, type) + first, 0));
  eval(all);
  return all(Slice{spare, {}});
}

Array in_pieces(const Array& mask, DType type) {
  eval(mask);
  std::vector<Array> pieces;
  for (std::int64_t first = 0; first < mask.size(); first += piece_length)
    pieces.push_back(by_scan(mask(Slice{first, first + piece_length}), first, type));
  return join(pieces, 0);
}

}  // namespace

Array true_positions(const Array& mask) {
  const DType type = position_type(mask.size());
  if (mask.size() == 0) return zeros(0, type, mask.device());
  const Array positions =
      node_of(mask).device().is_host() ? on_host(mask, type) : in_pieces(mask, type);
  runtime::Storage& storage = *runtime::evaluate(node_of(positions)).storage;
  const std::scoped_lock lock(runtime::graph_lock());
  storage.was_counted = true;
  return positions;
}
}  // namespace ingot::dsl
