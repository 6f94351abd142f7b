#include "tests/backends/cuda/stand_in/grid.h"

#include <ucontext.h>
#include <xmmintrin.h>

#include <algorithm>
#include <array>
#include <bit>
#include <csetjmp>
#include <span>

namespace stand_in {
namespace {

constexpr unsigned warp_size = 32;
constexpr std::size_t stack_bytes = 512 << 10;
constexpr unsigned ieee_mode = 0x1f80;
/// For a barrier or a shuffle that its threads disagree about.
constexpr int illegal_instruction = 715;

enum class State { ready, at_shuffle, at_barrier, done };

struct Thread {
  char* stack;
  bool started;
  std::jmp_buf resume;
  State state;
  int barrier_line;
  unsigned mask, sent, received, source_lane;
};

struct Grid {
  const Kernel* kernel;
  const unsigned long* words;
  Thread* current;
  int error;
  std::jmp_buf scheduler;
  std::array<Thread, most_threads_in_block> threads;
} grid;

// swapcontext makes a system call each time, so it only starts a fiber, and jumps do the rest.
// NOLINTBEGIN(modernize-avoid-setjmp-longjmp)
void pause(State state) {
  grid.current->state = state;
  if (_setjmp(grid.current->resume) == 0) _longjmp(grid.scheduler, 1);
}

void fiber() {
  for (;;) {
    grid.kernel->run(grid.words);
    pause(State::done);
  }
}

void resume(Thread& thread) {
  grid.current = &thread;
  if (_setjmp(grid.scheduler) != 0) return;
  if (thread.started) _longjmp(thread.resume, 1);
  if (thread.stack == nullptr) thread.stack = new char[stack_bytes];
  thread.started = true;
  ucontext_t context;
  getcontext(&context);
  context.uc_stack = {.ss_sp = thread.stack, .ss_flags = 0, .ss_size = stack_bytes};
  makecontext(&context, fiber, 0);
  setcontext(&context);
}
// NOLINTEND(modernize-avoid-setjmp-longjmp)

void barrier(int line) {
  grid.current->barrier_line = line;
  pause(State::at_barrier);
}

unsigned shuffle(unsigned mask, unsigned value, int lane, int width) {
  const unsigned own = (grid.current - grid.threads.data()) % warp_size;
  grid.current->mask = mask;
  grid.current->sent = value;
  grid.current->source_lane = own / width * width + static_cast<unsigned>(lane) % width;
  pause(State::at_shuffle);
  return grid.current->received;
}

void trap(int error) {
  grid.error = error;
  pause(State::done);
}

constinit Machine machine = {
    .barrier = barrier,
    .shuffle = shuffle,
    .trap = trap,
    .from_half = [](unsigned short bits) -> float { return std::bit_cast<_Float16>(bits); },
    .to_half = [](float x) { return std::bit_cast<unsigned short>(static_cast<_Float16>(x)); }};

/// Completes the shuffles that the warp waits at, if any. All the lanes in a mask must take part.
bool exchange(std::span<Thread> warp) {
  const auto waits = [](const Thread& thread) { return thread.state == State::at_shuffle; };
  if (std::ranges::none_of(warp, waits)) return false;
  for (unsigned lane = 0; lane < warp.size(); ++lane) {
    Thread& thread = warp[lane];
    if (!waits(thread)) continue;
    unsigned partners = 0;
    for (unsigned other = 0; other < warp.size(); ++other)
      partners |= (waits(warp[other]) && warp[other].mask == thread.mask ? 1U : 0U) << other;
    if (partners != thread.mask || (partners >> thread.source_lane & 1) == 0) {
      grid.error = illegal_instruction;
      return false;
    }
    thread.received = warp[thread.source_lane].sent;
  }
  for (Thread& thread : warp) {
    if (waits(thread)) thread.state = State::ready;
  }
  return true;
}

void run_warp(std::span<Thread> warp, bool backwards) {
  for (Thread& thread : warp) thread.state = State::ready;
  do {
    for (std::size_t k = 0; k < warp.size() && grid.error == 0; ++k) {
      Thread& thread = warp[backwards ? warp.size() - 1 - k : k];
      machine.thread.x = &thread - grid.threads.data();
      if (thread.state == State::ready) resume(thread);
    }
  } while (grid.error == 0 && exchange(warp));
}

void run_block(std::span<Thread> threads, bool backwards) {
  std::fill(grid.kernel->shared_begin, grid.kernel->shared_end, '\xa5');
  const std::size_t warps = (threads.size() + warp_size - 1) / warp_size;
  const auto is_with_first = [&](const Thread& thread) {
    return thread.state == threads[0].state &&
           (thread.state == State::done || thread.barrier_line == threads[0].barrier_line);
  };
  do {
    for (std::size_t k = 0; k < warps; ++k) {
      const auto rest = threads.subspan(warp_size * (backwards ? warps - 1 - k : k));
      run_warp(rest.first(std::min<std::size_t>(rest.size(), warp_size)), backwards);
    }
    if (grid.error == 0 && !std::ranges::all_of(threads, is_with_first)) {
      grid.error = illegal_instruction;
    }
    backwards = !backwards;
  } while (grid.error == 0 && threads[0].state != State::done);
}

}  // namespace

int run_grid(const Kernel& kernel, unsigned blocks, unsigned threads, const unsigned long* words) {
  *kernel.machine = &machine;
  grid.kernel = &kernel;
  grid.words = words;
  grid.error = 0;
  const unsigned callers_mode = _mm_getcsr();
  _mm_setcsr(ieee_mode);
  for (unsigned block = blocks; block-- > 0 && grid.error == 0;) {
    machine.block.x = block;
    run_block(std::span(grid.threads).first(threads), block % 2 == 1);
  }
  _mm_setcsr(callers_mode);
  if (grid.error != 0) {
    for (Thread& thread : grid.threads) thread.started = false;
  }
  return grid.error;
}

}  // namespace stand_in
