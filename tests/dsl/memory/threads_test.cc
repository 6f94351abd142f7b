#include <atomic>
#include <thread>

#include "tests/dsl/memory/helpers.h"

using namespace ingot::testing;
using ig::Array;

TEST_CASE("an expression that another thread is evaluating keeps its values through eval_into") {
  Ints host(1 << 18);
  const Array x = ig::borrow(host);
  for (int round = 0; round < 100; ++round) {
    const Array total = ig::sum(x * 2);
    std::int64_t seen = 0;
    std::jthread reader([&] { seen = total.item<std::int64_t>(); });
    ig::eval_into(x, x + 1);
    reader.join();
    REQUIRE(seen == 2 * round * std::ssize(host));
  }
}

TEST_CASE("threads move, trim and write copies of one array") {
  const ig::Device away("reference");
  const Array shared = numbers(5000);
  std::atomic<int> wrong = 0;
  const auto work = [&](int number) {
    for (int round = 0; round < 200; ++round) {
      Array own = shared.to(away);
      if (round % 2 == 0) own = own.to(shared.device());
      ig::ReadWriteAccess<int>(own, {.device = away}).span()[7] += number;
      ig::trim(away);
      wrong += ints(own(7) + 1)[0] != 8 + number;
    }
  };
  {
    const std::array threads = {std::jthread(work, 1), std::jthread(work, 2),
                                std::jthread(work, 3)};
  }
  CHECK(wrong == 0);
  CHECK(ints(shared) == counting(5000));
}
