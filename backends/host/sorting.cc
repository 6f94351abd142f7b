// Stable sorts, from Highway's unstable one. Equal values differ only where they are zeros or NaNs,
// and a key that ends with its position is equal to no other.
#include <hwy/contrib/sort/vqsort.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <memory>
#include <numeric>
#include <optional>
#include <vector>

#include "backends/host/avx2_sort.h"
#include "backends/host/families.h"
#include "backends/host/short_rows.h"
#include "backends/host/thread_pool.h"
#include "jit/support/fail.h"
#include "jit/support/types.h"

namespace ingot::host {
namespace {

constexpr double work_per_element = 30;
constexpr std::int64_t short_row = 32;
/// From this length, threads share a row.
constexpr std::int64_t long_row = 1 << 16;

/// Highway's own type for these has no ordering.
__extension__ using Wide = unsigned __int128;

template <class Key>
void sort_here(Key* keys, std::int64_t count) {
  // A call of Highway costs more than a whole network of exchanges on so few.
  if (count <= short_row) {
    for (std::int64_t end = 1; end < count; ++end) {
      Key moving = keys[end];
      for (std::int64_t k = end; k > 0; --k) {
        keys[k] = std::max(keys[k - 1], moving);
        moving = std::min(keys[k - 1], moving);
      }
      keys[0] = moving;
    }
    return;
  }
  // Zen 4 takes so long over AVX-512's compressing stores that AVX2 sorts several times as fast.
  if (__builtin_cpu_is("amdfam19h") && __builtin_cpu_supports("avx2"))
    return sort_with_avx2(keys, count);
  thread_local const hwy::Sorter sorter;
  if constexpr (std::is_same_v<Key, Wide>) {
    sorter(reinterpret_cast<hwy::uint128_t*>(keys), count, hwy::SortAscending());
  } else {
    sorter(keys, count, hwy::SortAscending());
  }
}

/// Writes `key_at(0)`, `key_at(1)` and so on to `keys`, in ascending order. Threads first deal them
/// into ranges, between splitters drawn from a sample, and then each sorts a range.
template <class Key>
void sort_into(Key* keys, std::int64_t count, int threads, auto key_at) {
  const int parts = static_cast<int>(std::bit_floor(
      static_cast<std::uint64_t>(std::clamp<std::int64_t>(count / (long_row / 2), 1, threads))));
  if (parts == 1) {
    for (std::int64_t k = 0; k < count; ++k) keys[k] = key_at(k);
    return sort_here(keys, count);
  }
  constexpr int oversampling = 512;
  std::vector<Key> sample(std::size_t{oversampling} * parts);
  for (std::size_t k = 0; k < sample.size(); ++k)
    sample[k] = key_at(k * 0x9e3779b97f4a7c15 % count);
  sort_here(sample.data(), std::ssize(sample));

  const auto in_parallel = [&](auto task) {
    for_each_range(parts, HUGE_VAL, threads, [&](std::int64_t begin, std::int64_t end) {
      for (std::int64_t part = begin; part < end; ++part) task(part);
    });
  };
  const auto start_of = [&](std::int64_t part) { return count * part / parts; };
  // For each range and each part of the input: how many keys, and then where they go.
  std::vector<std::int64_t> places((std::size_t{1} * parts * parts) + 1);
  const auto deal = [&](std::int64_t part, auto put) {
    const std::int64_t end = start_of(part + 1);
    if (parts == 2) {
      // Two counters stay in registers.
      const Key splitter = sample[oversampling];
      std::int64_t low = places[part];
      std::int64_t high = places[2 + part];
      for (std::int64_t k = start_of(part); k < end; ++k) {
        const Key key = key_at(k);
        const std::int64_t above = key >= splitter;
        put(low + ((high - low) & -above), key);
        high += above;
        low += 1 - above;
      }
      return std::vector{low, high};
    }
    std::vector<std::int64_t> next(parts);
    for (int range = 0; range < parts; ++range) next[range] = places[range * parts + part];
    for (std::int64_t k = start_of(part); k < end; ++k) {
      const Key key = key_at(k);
      int range = 0;
      for (int step = parts / 2; step > 0; step /= 2)
        range += step * (key >= sample[(range + step) * oversampling]);
      put(next[range]++, key);
    }
    return next;
  };
  in_parallel([&](std::int64_t part) {
    const std::vector<std::int64_t> counts = deal(part, [](std::int64_t, Key) {});
    for (int range = 0; range < parts; ++range) places[range * parts + part] = counts[range];
  });
  std::exclusive_scan(places.begin(), places.end(), places.begin(), std::int64_t{0});
  in_parallel(
      [&](std::int64_t part) { deal(part, [keys](std::int64_t at, Key key) { keys[at] = key; }); });
  in_parallel([&](std::int64_t range) {
    sort_here(keys + places[range * parts], places[(range + 1) * parts] - places[range * parts]);
  });
}

template <class T>
using Bits = std::conditional_t<sizeof(T) == 2, std::uint16_t,
                                std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>>;

/// Maps values to unsigned integers in the same order, or the opposite.
template <class T>
class Ordering {
 public:
  using Key = Bits<T>;
  explicit Ordering(bool descending) : flip_(descending ? ~Key{0} : 0) {}

  /// All NaNs have one key, and so do both zeros.
  [[nodiscard]] Key key(T x) const {
    if constexpr (std::is_floating_point_v<T>) {
      const auto bits = std::bit_cast<Key>(x + T{0});
      return ((bits ^ (spread(bits) | top)) | -Key{std::isnan(x)}) ^ flip_;
    } else {
      return static_cast<Key>(x) ^ (std::is_signed_v<T> ? top : 0) ^ flip_;
    }
  }

  [[nodiscard]] T value(Key key) const {
    key ^= flip_;
    if constexpr (std::is_floating_point_v<T>) return std::bit_cast<T>(key ^ (spread(~key) | top));
    return static_cast<T>(key ^ (std::is_signed_v<T> ? top : 0));
  }

 private:
  static constexpr Key top = Key{1} << (8 * sizeof(Key) - 1);
  static Key spread(Key bits) { return -(bits >> (8 * sizeof(Key) - 1)); }

  Key flip_;
};

/// `for_each_range` of light work, which costs nothing more on one thread.
void for_elements(std::int64_t count, int threads, auto visit) {
  const auto visit_all = [=](std::int64_t begin, std::int64_t end) {
    for (std::int64_t k = begin; k < end; ++k) visit(k);
  };
  threads > 1 ? for_each_range(count, 1, threads, visit_all) : visit_all(0, count);
}

/// Turns the sorted keys of a row, which lie in its result, into values.
template <class T>
void finish_row(const T* from, T* to, std::int64_t count, Ordering<T> order, int threads) {
  auto* const keys = reinterpret_cast<Bits<T>*>(to);
  const auto run_of = [&](T value) {
    const Bits<T> key = order.key(value);
    if (key < keys[0] || key > keys[count - 1]) return static_cast<T*>(nullptr);
    const Bits<T>* const found = std::lower_bound(keys, keys + count, key);
    return *found == key ? to + (found - keys) : nullptr;
  };
  T* zeros = nullptr;
  T* nans = nullptr;
  if constexpr (std::is_floating_point_v<T>)
    std::tie(zeros, nans) = std::pair(run_of(0), run_of(NAN));
  for_elements(count, threads,
               [=](std::int64_t k) { keys[k] = std::bit_cast<Bits<T>>(order.value(keys[k])); });
  if (zeros != nullptr) std::copy_if(from, from + count, zeros, [](T x) { return x == 0; });
  if (nans != nullptr) std::copy_if(from, from + count, nans, [](T x) { return std::isnan(x); });
}

/// Keeps the least `wanted` keys. Once there are that many, few more pass the bar.
template <class Key>
void select_into(Key* keys, std::int64_t room, std::int64_t wanted, std::int64_t count,
                 auto key_at) {
  std::int64_t kept = 0;
  Key bar = ~Key{0};
  for (std::int64_t k = 0; k < count; ++k) {
    const Key key = key_at(k);
    if (key > bar) continue;
    keys[kept++] = key;
    if (kept < room) continue;
    sort_here(keys, kept);
    bar = keys[(kept = wanted) - 1];
  }
  sort_here(keys, kept);
}

/// The keys that are held for a row. They are fewer than its length if only its least are wanted.
std::int64_t room_for(const jit::LibraryCall& call) {
  return std::min(call.operands[0].extent(-1), 4 * call.result.extent(-1) + 64);
}

/// Calls `visit(begin, end, threads)` on runs of rows that start at multiples of `step`, with the
/// threads that each row may use.
void for_rows(const Problems& problems, std::int64_t step, auto visit) {
  const std::int64_t length = problems.call.operands[0].extent(-1);
  if (problems.count() < problems.threads && length >= long_row)
    return visit(0, problems.count(), problems.threads);
  const double work = work_per_element * static_cast<double>(length * step);
  for_each_range(jit::ceil_divide(problems.count(), step), work, problems.threads,
                 [&](std::int64_t begin, std::int64_t end) {
                   visit(begin * step, std::min(end * step, problems.count()), 1);
                 });
}

/// Sorts the keys of some rows, which lie one after another. `keys_of(k)` gives the `key_at` of
/// each.
template <class Key>
void sort_rows(Key* keys, std::int64_t rows, std::int64_t length, int threads,
               const std::optional<ShortRows>& network, auto keys_of) {
  for (std::int64_t row = 0; row < rows; ++row) {
    Key* const own = keys + row * length;
    const auto key_at = keys_of(row);
    network ? for_elements(length, 1, [=](std::int64_t k) { own[k] = key_at(k); })
            : sort_into(own, length, threads, key_at);
  }
  if (network) network->sort(keys, rows);
}

template <class T>
void sort(const Problems& problems, const std::optional<ShortRows>& network) {
  const std::int64_t length = problems.call.operands[0].extent(-1);
  const std::int64_t step = network ? ShortRows::together : 1;
  const Ordering<T> order(problems.call.option);
  for_rows(problems, step, [&](std::int64_t begin, std::int64_t end, int threads) {
    for (std::int64_t first = begin; first < end; first += step) {
      const std::int64_t rows = std::min(step, end - first);
      T* const to = problems.result<T>() + first * length;
      const auto keys_of = [&](std::int64_t row) {
        return [order, from = problems.operand<T>(0, first + row)](std::int64_t k) {
          return order.key(from[k]);
        };
      };
      sort_rows(reinterpret_cast<Bits<T>*>(to), rows, length, threads, network, keys_of);
      for (std::int64_t row = 0; row < rows; ++row)
        finish_row(problems.operand<T>(0, first + row), to + row * length, length, order, threads);
    }
  });
}

/// The upper half of a `Key` is an element's, and the lower half its position.
template <class T, class Key>
void argsort(const Problems& problems, const std::optional<ShortRows>& network) {
  constexpr int half = 4 * sizeof(Key);
  const std::int64_t length = problems.call.operands[0].extent(-1);
  const std::int64_t wanted = problems.call.result.extent(-1);
  const std::int64_t room = room_for(problems.call);
  const std::int64_t step = network ? ShortRows::together : 1;
  const Ordering<T> order(problems.call.option);
  for_rows(problems, step, [&](std::int64_t begin, std::int64_t end, int threads) {
    const bool in_result = sizeof(Key) == sizeof(std::int64_t) && wanted == length;
    const auto scratch = std::make_unique_for_overwrite<Key[]>(in_result ? 0 : step * room);
    for (std::int64_t first = begin; first < end; first += step) {
      const std::int64_t rows = std::min(step, end - first);
      std::int64_t* const positions = problems.result<std::int64_t>() + first * wanted;
      Key* const keys = in_result ? reinterpret_cast<Key*>(positions) : scratch.get();
      const auto keys_of = [&](std::int64_t row) {
        return [order, from = problems.operand<T>(0, first + row)](std::int64_t k) {
          return Key{order.key(from[k])} << half | static_cast<Key>(k);
        };
      };
      room < length ? select_into(keys, room, wanted, length, keys_of(0))
                    : sort_rows(keys, rows, length, threads, network, keys_of);
      for (std::int64_t row = 0; row < rows; ++row) {
        for_elements(wanted, threads,
                     [to = positions + row * wanted, from = keys + row * room](std::int64_t k) {
                       to[k] = static_cast<std::int64_t>(from[k] << half >> half);
                     });
      }
    }
  });
}

using Sort = void (*)(const Problems&, const std::optional<ShortRows>&);

Sort sort_for(const jit::LibraryCall& call) {
  return jit::visit_type(call.operands[0].type, [&]<class T>(T /*type*/) -> Sort {
    if constexpr (std::is_arithmetic_v<T> && sizeof(T) >= 2) {
      if (call.procedure == jit::Procedure::sort) return sort<T>;
      if constexpr (sizeof(T) <= 4) {
        if (call.operands[0].extent(-1) <= UINT32_MAX) return argsort<T, std::uint64_t>;
      }
      return argsort<T, Wide>;
    }
    fail<InternalError>("internal error: a sort of {}", to_string(dtype_of<T>));
  });
}

}  // namespace

Body sorting(const jit::LibraryCall& call) {
  const std::int64_t length = call.operands[0].extent(-1);
  std::optional<ShortRows> network;
  if (length <= ShortRows::longest && call.operands[0].problems(1) >= ShortRows::fewest &&
      room_for(call) == length)
    network.emplace(length);
  return [run = sort_for(call), network = std::move(network)](const Problems& problems) {
    run(problems, network);
  };
}

}  // namespace ingot::host
