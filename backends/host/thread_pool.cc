// Each thread starts on its own share of the groups, so a repeated launch finds its data in that
// core's cache, and then helps with the others'. The caller never waits for a thread to wake: what
// a sleeper does not take, the caller does.
#include "backends/host/thread_pool.h"

#include <ingot/device.h>

#include <pthread.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <thread>

#include "runtime/device/sharing.h"
#include "runtime/execute/background.h"
#include "runtime/support/polling.h"
#include "runtime/support/float_mode.h"
#include "runtime/support/fork.h"
#include "runtime/support/signals.h"

namespace ingot::host {
namespace {

/// A thread waits this long for the next launch before it sleeps, since waking takes about as long.
constexpr std::chrono::microseconds patience{100};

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

  bool try_run(const Job& job, int threads) {
    const std::unique_lock lock(in_use_, std::try_to_lock);
    if (!lock) return false;
    job_ = job;
    threads_ = hire(threads);
    for (int k = 0; k < threads_; ++k) {
      shares_[k].next.store(boundary(k), std::memory_order_relaxed);
    }
    ++round_;
    if (sleepers_ > 0) {
      const std::scoped_lock asleep(sleep_);
      wake_.notify_all();
    }
    work(0);
    ++round_;
    for (int spins = 0; working_ > 0; ++spins)
      spins < 4096 ? _mm_pause() : std::this_thread::yield();
    return true;
  }

 private:
  struct alignas(128) Share {
    std::atomic<std::int64_t> next;
  };

  [[nodiscard]] std::int64_t boundary(int share) const {
    return job_.count / threads_ * share + std::min<std::int64_t>(job_.count % threads_, share);
  }

  /// Starts threads until there are enough, or the system refuses. They take no signals.
  int hire(int wanted) {
    while (std::ssize(shares_) < wanted) {
      const runtime::SignalsBlocked blocked;
      shares_.emplace_back();
      try {
        std::thread(&Pool::serve, this, shares_.size() - 1).detach();
      } catch (const std::system_error&) {
        shares_.pop_back();
        wanted = static_cast<int>(shares_.size());
      } catch (const std::bad_alloc&) {
        shares_.pop_back();
        throw;
      }
    }
    return wanted;
  }

  // A thread takes half of what is left of a share, so there are few claims and the last are small.
  void work(int own) {
    const runtime::IeeeMode mode;
    for (int k = 0; k < threads_; ++k) {
      const int share = (own + k) % threads_;
      const std::int64_t end = boundary(share + 1);
      std::atomic<std::int64_t>& next = shares_[share].next;
      for (std::int64_t begin = next.load(std::memory_order_relaxed); begin < end;) {
        const std::int64_t stop = begin + (end - begin + 1) / 2;
        if (!next.compare_exchange_weak(begin, stop, std::memory_order_relaxed)) continue;
        job_.run(job_.context, begin, stop);
        begin = stop;
      }
    }
  }

  std::uint64_t await_round(std::uint64_t done, bool spin) {
    std::uint64_t round = 0;
    const auto is_new = [&] {
      round = round_;
      return round != done && round % 2 == 1;
    };
    const auto deadline = std::chrono::steady_clock::now() + patience;
    for (int spins = 1; spin && (spins % 64 != 0 || std::chrono::steady_clock::now() < deadline);
         ++spins) {
      if (is_new()) return round;
      _mm_pause();
    }
    std::unique_lock lock(sleep_);
    ++sleepers_;
    // A round that has already closed wakes it too: launches are coming, so it should spin.
    const std::uint64_t before = round_;
    wake_.wait(lock, [&] { return is_new() || round != before; });
    --sleepers_;
    return round;
  }

  void serve(int own) {
    pthread_setname_np(pthread_self(), "ingot");
    bool needed = true;
    for (std::uint64_t round = 0;;) {
      round = await_round(round, needed);
      ++working_;
      if (round % 2 == 1 && round_ == round) {
        needed = own < threads_;
        if (needed) work(own);
      }
      --working_;
    }
  }

  int fork_depth_ = runtime::fork_depth();
  std::mutex in_use_;
  Job job_ = {};
  int threads_ = 1;
  std::deque<Share> shares_ = std::deque<Share>(1);
  /// Odd while a job is open. A thread counts itself as working and then checks this, and the
  /// caller closes this and then checks the count, so no thread touches a job that has returned.
  alignas(128) std::atomic<std::uint64_t> round_ = 0;
  alignas(128) std::atomic<int> working_ = 0;
  std::atomic<int> sleepers_ = 0;
  std::mutex sleep_;
  std::condition_variable wake_;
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
    if (Pool::current().try_run(job, count)) return;
  }
  const runtime::IeeeMode mode;
  job.run(job.context, 0, job.count);
}

void run_in_slices(const Job& job, int threads, double work) {
  // Some tens of milliseconds on each thread.
  constexpr double slice_work = 0x1p27;
  threads = std::max(threads, 1);
  if (work <= slice_work * threads || !runtime::is_polled())
    return run_parallel(job, threads);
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
    run_parallel({run, &slice, std::min(length, job.count - slice.first)}, threads);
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

}  // namespace ingot::host
