// A caller offers its job to the idle workers, lowest first, so any number of jobs run at once and
// a small one disturbs few threads. Each thread starts on its own share of the groups, so a
// repeated launch finds its data in that core's cache, and then helps with the others'. The caller
// never waits for a thread to wake: what a sleeper does not take, the caller does.
#include "backends/host/thread_pool.h"

#include <ingot/device.h>

#include <pthread.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <bitset>
#include <chrono>
#include <cmath>
#include <condition_variable>
#include <cstring>
#include <mutex>
#include <thread>
#include <vector>

#include "runtime/device/sharing.h"
#include "runtime/execute/background.h"
#include "runtime/support/float_mode.h"
#include "runtime/support/fork.h"
#include "runtime/support/polling.h"
#include "runtime/support/signals.h"
#include "runtime/support/threads.h"

namespace ingot::host {
namespace {

/// A thread waits this long for the next launch before it sleeps, since waking takes about as long.
/// While launches keep coming soon after it has gone to sleep, it waits longer, up to the second.
constexpr std::chrono::microseconds least_patience{100};
constexpr std::chrono::microseconds most_patience{1000};

/// Whether this thread is one of the pool's, or is counted among its callers.
constinit thread_local bool is_counted = false;

/// A job, divided into a share for each thread.
class Shares {
 public:
  Shares(const Job& job, int count) : job_(job), shares_(count) {
    for (int k = 0; k < count; ++k) shares_[k].next.store(boundary(k), std::memory_order_relaxed);
  }

  [[nodiscard]] int count() const { return static_cast<int>(shares_.size()); }

  // A thread takes half of what is left of a share, so there are few claims and the last are small.
  void work(int own, const auto& after_each) {
    const runtime::IeeeMode mode;
    for (int k = 0; k < count(); ++k) {
      const int share = (own + k) % count();
      const std::int64_t end = boundary(share + 1);
      std::atomic<std::int64_t>& next = shares_[share].next;
      for (std::int64_t begin = next.load(std::memory_order_relaxed); begin < end;) {
        const std::int64_t stop = begin + std::min((end - begin + 1) / 2, job_.longest_claim);
        if (!next.compare_exchange_weak(begin, stop, std::memory_order_relaxed)) continue;
        job_.run(job_.context, begin, stop);
        begin = stop;
        after_each();
      }
    }
  }

 private:
  struct Share {
    std::atomic<std::int64_t> next;
    /// Two cache lines, since those are fetched in pairs.
    std::array<std::byte, 120> spacing;
  };

  [[nodiscard]] std::int64_t boundary(int share) const {
    return job_.count / count() * share + std::min<std::int64_t>(job_.count % count(), share);
  }

  Job job_;
  std::vector<Share> shares_;
};

class alignas(128) Worker {
 public:
  /// False if it has another job.
  bool offer(Shares& job) {
    std::uintptr_t none = 0;
    if (job_.load(std::memory_order_relaxed) != 0 ||
        !job_.compare_exchange_strong(none, word_of(job)))
      return false;
    if (is_asleep_) {
      const std::scoped_lock lock(mutex_);
      is_asleep_ = false;
      wake_.notify_one();
    }
    return true;
  }

  /// Takes back an offer, or waits until it has left that job.
  void withdraw(Shares& job) {
    std::uintptr_t offered = word_of(job);
    if (job_.compare_exchange_strong(offered, 0)) return;
    for (int spins = 0; job_ == (word_of(job) | taken); ++spins)
      spins < 4096 ? _mm_pause() : std::this_thread::yield();
  }

  [[noreturn]] void serve(int number) {
    pthread_setname_np(pthread_self(), "ingot");
    is_counted = true;
    for (;;) {
      std::uintptr_t offered = await_offer();
      if (offered == 0 || !job_.compare_exchange_strong(offered, offered | taken)) continue;
      reinterpret_cast<Shares*>(offered)->work(number, [] {});
      job_ = 0;
    }
  }

 private:
  static constexpr std::uintptr_t taken = 1;
  static std::uintptr_t word_of(Shares& job) { return reinterpret_cast<std::uintptr_t>(&job); }

  /// An offer that was taken back wakes it too: launches are coming, so it should spin.
  std::uintptr_t await_offer() {
    const auto start = std::chrono::steady_clock::now();
    const auto deadline = start + patience_;
    for (int spins = 1; spins % 64 != 0 || std::chrono::steady_clock::now() < deadline; ++spins) {
      if (const std::uintptr_t offered = job_) return offered;
      _mm_pause();
    }
    std::unique_lock lock(mutex_);
    is_asleep_ = true;
    wake_.wait(lock, [&] { return job_ != 0 || !is_asleep_; });
    is_asleep_ = false;
    patience_ =
        std::chrono::steady_clock::now() - start < most_patience ? most_patience : least_patience;
    return job_;
  }

  std::atomic<std::uintptr_t> job_ = 0;
  std::atomic<bool> is_asleep_ = false;
  std::chrono::microseconds patience_ = least_patience;
  std::mutex mutex_;
  std::condition_variable wake_;
};

class Pool {
 public:
  /// A forked child has none of its parent's threads, so it starts a pool of its own.
  static Pool& current() {
    static constinit std::atomic<Pool*> shared = nullptr;
    Pool* pool = shared;
    if (pool != nullptr && pool->fork_depth_ == runtime::fork_depth()) return *pool;
    auto fresh = std::make_unique<Pool>();
    return shared.compare_exchange_strong(pool, fresh.get()) ? *fresh.release() : *pool;
  }

  void run(const Job& job, int threads) {
    Shares shares(job, threads);
    const int all = std::max(threads, ingot::threads());
    const bool was_counted = std::exchange(is_counted, true);
    if (!was_counted) ++callers_;
    std::bitset<runtime::most_threads> helpers;
    int lacking = threads - 1;
    int end = 0;
    // Callers count among the threads, so together they do not crowd the processors.
    const auto recruit = [&] {
      for (int k = 0;
           lacking > 0 && k < all - callers_.load(std::memory_order_relaxed) && is_hired(k); ++k) {
        if (helpers[k] || !workers_[k]->offer(shares)) continue;
        helpers.set(k);
        --lacking;
        end = std::max(end, k + 1);
      }
    };
    recruit();
    shares.work(0, recruit);
    for (int k = 0; k < end; ++k) {
      if (helpers[k]) workers_[k]->withdraw(shares);
    }
    if (!was_counted) --callers_;
    is_counted = was_counted;
  }

 private:
  /// Starts the next worker, unless the system refuses. It takes no signals.
  bool is_hired(int number) noexcept {
    if (number < hired_.load(std::memory_order_acquire)) return true;
    const std::scoped_lock lock(hiring_);
    if (number < hired_) return true;
    try {
      const runtime::SignalsBlocked blocked;
      workers_[number] = std::make_unique<Worker>();
      std::thread(&Worker::serve, workers_[number].get(), number + 1).detach();
    } catch (const std::exception&) {
      return false;
    }
    ++hired_;
    return true;
  }

  int fork_depth_ = runtime::fork_depth();
  std::mutex hiring_;
  std::array<std::unique_ptr<Worker>, runtime::most_threads> workers_;
  std::atomic<int> hired_ = 0;
  alignas(128) std::atomic<int> callers_ = 0;
};

/// Each task takes slices until there are none, so it does not matter how many really run at once.
void run_on_application(const ParallelFor& parallel_for, const Job& job, int tasks) {
  const std::int64_t slice = std::max<std::int64_t>(job.count / tasks / 8, 1);
  std::atomic<std::int64_t> next = 0;
  const auto work = [&](int /*task*/) {
    const runtime::IeeeMode mode;
    for (std::int64_t begin = 0; (begin = next.fetch_add(slice)) < job.count;)
      job.run(job.context, begin, std::min(begin + slice, job.count));
  };
  parallel_for(tasks, std::ref(work));
  work(0);
}

}  // namespace

void run_parallel(const Job& job, int threads) {
  if (threads > 1 && runtime::background_threads() > 0)
    threads = std::min(threads, ingot::threads() - 1);
  if (threads > 1 && job.count > 1) {
    const auto count = static_cast<int>(std::min<std::int64_t>(threads, job.count));
    if (const auto parallel_for = runtime::parallel_for())
      return run_on_application(*parallel_for, job, count);
    return Pool::current().run(job, count);
  }
  const runtime::IeeeMode mode;
  job.run(job.context, 0, job.count);
}

void run_in_slices(Job job, int threads, double work) {
  // Some tens of milliseconds on each thread.
  constexpr double slice_work = 0x1p27;
  // Groups may differ in their work, so no thread claims much more than a millisecond of them.
  constexpr double claim_work = 0x1p22;
  threads = std::max(threads, 1);
  if (work > claim_work)
    job.longest_claim =
        static_cast<std::int64_t>(claim_work / work * static_cast<double>(job.count) + 1);
  if (work <= slice_work * threads || !runtime::is_polled()) return run_parallel(job, threads);
  struct Slice {
    const Job& whole;
    std::int64_t first;
  };
  const auto run = [](const void* context, std::int64_t begin, std::int64_t end) {
    const auto& [whole, first] = *static_cast<const Slice*>(context);
    whole.run(whole.context, first + begin, first + end);
  };
  const std::int64_t length =
      threads * static_cast<std::int64_t>(slice_work / work * static_cast<double>(job.count) + 1);
  for (Slice slice = {job, 0}; slice.first < job.count; slice.first += length) {
    if (slice.first > 0) runtime::poll();
    run_parallel({run, &slice, std::min(length, job.count - slice.first), job.longest_claim},
                 threads);
  }
}

void for_each_range(std::int64_t count, double work, int threads,
                    const std::function<void(std::int64_t, std::int64_t)>& task) {
  work = std::min(work * static_cast<double>(count), 0x1p62);
  threads = useful_threads(static_cast<std::int64_t>(work), threads);
  if (count <= 1 || (threads <= 1 && !runtime::is_polled())) return task(0, count);
  std::mutex mutex;
  std::int64_t failed_at = count;
  std::exception_ptr failure;
  const auto guarded = [&](std::int64_t begin, std::int64_t end) {
    try {
      task(begin, end);
    } catch (...) {
      const std::scoped_lock lock(mutex);
      if (begin < failed_at)
        std::tie(failed_at, failure) = std::pair(begin, std::current_exception());
    }
  };
  const auto run = [](const void* context, std::int64_t begin, std::int64_t end) {
    (*static_cast<const decltype(guarded)*>(context))(begin, end);
  };
  run_in_slices({run, &guarded, count}, threads, work);
  if (failure) std::rethrow_exception(failure);
}

void for_each_in_turn(std::int64_t count, int threads,
                      const std::function<void(std::int64_t)>& task) {
  std::atomic<std::int64_t> next = 0;
  for_each_range(std::min<std::int64_t>(count, threads), HUGE_VAL, threads,
                 [&](std::int64_t, std::int64_t) {
                   for (std::int64_t k = next++; k < count; k = next++) task(k);
                 });
}

void copy_bytes(void* to, const void* from, std::int64_t bytes) {
  constexpr std::int64_t block = 1 << 18;
  if (bytes < 4 * block) return void(std::memcpy(to, from, bytes));
  const auto copy = [=](std::int64_t begin, std::int64_t end) {
    std::memcpy(static_cast<char*>(to) + begin * block,
                static_cast<const char*>(from) + begin * block,
                std::min(end * block, bytes) - begin * block);
  };
  const auto run = [](const void* context, std::int64_t begin, std::int64_t end) {
    (*static_cast<decltype(&copy)>(context))(begin, end);
  };
  run_parallel({run, &copy, (bytes + block - 1) / block}, ingot::threads());
}

}  // namespace ingot::host
