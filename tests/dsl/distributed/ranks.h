// Threads that stand in for ranks, and count what they send.
#pragma once

#include <ingot/distributed.h>

#include <barrier>
#include <condition_variable>
#include <cstring>
#include <deque>
#include <map>
#include <thread>

#include "tests/support/devices.h"

namespace ingot::testing {

struct World {
  explicit World(int size) : size(size), barrier(size), numbers(size) {}

  int size;
  std::barrier<> barrier;
  std::vector<std::vector<std::int64_t>> numbers;
  std::mutex mutex;
  std::condition_variable arrived;
  std::map<std::pair<int, int>, std::deque<std::vector<std::byte>>> mail;
};

/// Nothing is copied until `wait`, so memory that is used too early or freed too soon shows.
class Rank final : public Network {
 public:
  Rank(World& world, int number) : world_(world), number_(number) {}

  [[nodiscard]] int rank() const override { return number_; }
  [[nodiscard]] int size() const override { return world_.size; }
  void send(std::span<const std::byte> message, int to) override {
    sent += std::ssize(message);
    outgoing_.emplace_back(message, to);
  }
  void receive(std::span<std::byte> message, int from) override {
    incoming_.emplace_back(message, from);
  }

  void wait() override {
    if (on_wait) on_wait();
    std::unique_lock lock(world_.mutex);
    for (const auto& [message, to] : std::exchange(outgoing_, {}))
      world_.mail[{number_, to}].emplace_back(message.begin(), message.end());
    world_.arrived.notify_all();
    for (const auto& [message, from] : std::exchange(incoming_, {})) {
      auto& queue = world_.mail[{from, number_}];
      world_.arrived.wait(lock, [&] { return !queue.empty(); });
      REQUIRE(queue.front().size() == message.size());
      std::ranges::copy(queue.front(), message.begin());
      queue.pop_front();
    }
  }

  void keep_least(std::span<std::int64_t> numbers) override {
    world_.numbers[number_].assign(numbers.begin(), numbers.end());
    world_.barrier.arrive_and_wait();
    for (const auto& theirs : world_.numbers)
      std::ranges::transform(numbers, theirs, numbers.begin(), std::ranges::min);
    world_.barrier.arrive_and_wait();
  }

  std::int64_t sent = 0;
  std::function<void()> on_wait;

 private:
  World& world_;
  int number_;
  std::vector<std::pair<std::span<const std::byte>, int>> outgoing_;
  std::vector<std::pair<std::span<std::byte>, int>> incoming_;
};

inline void on_ranks(std::initializer_list<int> sizes,
                     const std::function<void(const std::shared_ptr<Rank>&)>& work) {
  for (const int size : sizes) {
    World world(size);
    std::vector<std::jthread> threads(size);
    for (int rank = 0; rank < size; ++rank)
      threads[rank] = std::jthread(work, std::make_shared<Rank>(world, rank));
  }
}

}  // namespace ingot::testing
