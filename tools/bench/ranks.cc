// A stencil and k-means: on all the ranks with one thread each, and on one rank with as many
// threads.
#include <fmt/core.h>
#include <ingot/distributed.h>
#include <ingot/mpi.h>

#include <thread>

#include "tools/bench/timing.h"

namespace ig = ingot;

namespace {

void finish(const ig::Array& x) { ig::eval(x); }
void finish(const ig::Distributed& x) { ig::eval(x.part()); }

void stencil(auto u) {
  const ig::Slice before{0, -2};
  const ig::Slice inside{1, -1};
  const ig::Slice after{2, {}};
  for (int step = 0; step < 20; ++step)
    u.set({inside, inside}, 0.2 * (u(inside, inside) + u(before, inside) + u(after, inside) +
                                   u(inside, before) + u(inside, after)));
  finish(u);
}

void k_means(const auto& points) {
  ig::Array centres = ig::random::uniform(0, 1, {16, 8}, {.key = ig::random::Key(2)});
  for (int round = 0; round < 10; ++round) {
    const auto nearest = ig::argmin(
        ig::sum(ig::square(points(ig::Slice{}, ig::newaxis) - centres), {.axis = -1}), {.axis = 1});
    const ig::Array totals = ig::scatter_add(ig::zeros_like(centres), nearest, points);
    centres = totals / ig::scatter_add(ig::zeros({16, 1}), nearest, 1);
  }
  finish(centres);
}

double best_milliseconds(const auto& work) {
  double best = HUGE_VAL;
  for (int run = 0; run < 6; ++run) {
    const auto start = ig::bench::Clock::now();
    work();
    best = std::min(best, 1e3 * ig::bench::Seconds(ig::bench::Clock::now() - start).count());
  }
  return best;
}

/// MPI's own wait would keep a core busy.
void sleep_until_all_arrive() {
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Ibarrier(MPI_COMM_WORLD, &request);
  for (int done = 0; MPI_Test(&request, &done, MPI_STATUS_IGNORE), done == 0;)
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
}

void compare(std::string_view name, const ig::Shape& shape, const auto& program) {
  const std::shared_ptr<ig::Network> network = ig::mpi::network(MPI_COMM_WORLD);
  const auto input = [&] { return ig::random::uniform(0, 1, shape, {.key = ig::random::Key(1)}); };
  ig::set_threads(1);
  const ig::Distributed split = ig::distribute(input(), 0, network);
  finish(split);
  const double on_ranks = best_milliseconds([&] { program(split); });
  if (network->rank() == 0) {
    ig::set_threads(network->size());
    const ig::Array whole = input();
    finish(whole);
    const double on_threads = best_milliseconds([&] { program(whole); });
    fmt::print("{:8}{:8.1f} ms on {} ranks,{:8.1f} ms on threads: {:.2f} times as long\n", name,
               on_ranks, network->size(), on_threads, on_ranks / on_threads);
  }
  sleep_until_all_arrive();
}

}  // namespace

int main() {
  MPI_Init(nullptr, nullptr);
  ig::set_compile_mode(ig::CompileMode::wait);
  compare("stencil", {4096, 4096}, [](const auto& x) { stencil(x); });
  compare("k-means", {1 << 20, 8}, [](const auto& x) { k_means(x); });
  MPI_Finalize();
}
