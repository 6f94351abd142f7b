// What the host waits for, and what it asks of the driver, by the stand-in's counts.
#include <dlfcn.h>

#include "dsl/memory/export.h"
#include "tests/backends/cuda/failing.h"
#include "tests/backends/cuda/workloads.h"
#include "tests/support/values.h"

using namespace ingot::testing;
using ig::Array;

namespace {

/// The calls of some of the driver's functions from now on. "kernel" counts those that have run.
class Calls {
 public:
  Calls(std::initializer_list<const char*> names) : names_(names), start_(total()) {}

  [[nodiscard]] long count() const { return total() - start_; }

 private:
  [[nodiscard]] long total() const {
    static const auto ask = reinterpret_cast<long (*)(const char*)>(
        dlsym(dlopen("libcuda.so.1", RTLD_NOW), "stand_in_count"));
    long sum = 0;
    for (const char* name : names_) sum += ask(name);
    return sum;
  }

  std::vector<const char*> names_;
  long start_;
};

Calls waits() { return {"cuStreamSynchronize", "cuEventSynchronize", "cuCtxSynchronize"}; }
Calls copies() { return {"cuMemcpyHtoDAsync_v2", "cuMemcpyDtoHAsync_v2"}; }

Array stirred_on_reference(int steps) {
  const ig::DeviceScope scope(ig::Device("reference"));
  Array x = square(0);
  for (int step = 0; step < steps; ++step) x = stir(x, 1);
  return x;
}

}  // namespace

DEVICE_TEST("an index check costs no wait and no copy until a result is read") {
  const Array turn = ig::array({1, 2, 0});
  const Array far = ig::array({1, 7, 0});
  const Array table = ig::array({10, 20, 30});
  Array updated = ig::array({0, 0, 0});
  CHECK_SAME(table(turn), ig::array({20, 30, 10}));

  const Calls waited = waits();
  const Calls copied = copies();
  const Array bad = table(far);
  const Array innocent = far + 1;
  ig::eval(bad, innocent);
  const Array later = bad(turn);
  ig::eval(later);
  updated = ig::scatter_add(updated, turn, table);
  ig::eval(updated);
  CHECK(waited.count() == 0);
  CHECK(copied.count() == 0);

  CHECK(innocent.to_vector<int>() == std::vector{2, 8, 1});
  CHECK(copied.count() == 1);
  CHECK_REFUSED(later.to_vector<int>(), IndexError, "index 7");
  CHECK_REFUSED(bad.to_vector<int>(), IndexError, "index 7");
  CHECK(updated.to_vector<int>() == std::vector{30, 10, 20});
  CHECK(copied.count() == 3);
}

DEVICE_TEST("a long loop of gathers seldom waits, and remembers an early bad index") {
  const Array turn = ig::array({1, 2, 0});
  Array fine = ig::array({10, 20, 30});
  Array spoiled = fine(ig::array({1, 7, 0}));
  const Calls waited = waits();
  for (int step = 0; step < 1500; ++step) {
    for (Array* x : {&fine, &spoiled}) {
      *x = (*x)(turn);
      ig::eval(*x);
    }
  }
  CHECK(waited.count() > 0);
  CHECK(waited.count() < 15);
  CHECK(fine.to_vector<int>() == std::vector{10, 20, 30});
  CHECK_REFUSED(spoiled.to_vector<int>(), IndexError, "index 7");
}

DEVICE_TEST("a check outlasts a failure to read its outcome or to launch") {
  const Array table = ig::array({10, 20, 30});
  const Array bad = table(ig::array({1, 7, 0}));
  {
    const Failing failing("cuLaunchKernel=701");
    CHECK_REFUSED(ig::eval(bad), DeviceError, "could not launch");
  }
  ig::eval(bad);
  {
    const Failing failing("cuMemcpyDtoHAsync_v2=1");
    CHECK_REFUSED(bad.to_vector<int>(), DeviceError, "could not copy");
  }
  CHECK_REFUSED(bad.to_vector<int>(), IndexError, "index 7");
  CHECK_SAME(table(ig::array({1, 2, 0})), ig::array({20, 30, 10}));
}

DEVICE_TEST("DLPack with a stream makes the host wait for nothing") {
  const Array x = ig::array({1, 2, 3});
  ig::eval(x + 1);
  const Calls waited = waits();
  for (const std::intptr_t stream : {-1, 1, 2}) {
    const Calls followed = {"cuStreamWaitEvent"};
    DLManagedTensorVersioned* const given = ig::dsl::export_tensor(x + 1, stream);
    CHECK(followed.count() == (stream == -1 ? 0 : 1));
    given->deleter(given);
  }
  CHECK(waited.count() == 0);

  // Without an event for the whole context, the deleter waits.
  DLManagedTensorVersioned* const given = ig::dsl::export_tensor(x + 1, 1);
  const Failing failing("cuCtxRecordEvent=1");
  given->deleter(given);
  CHECK(waited.count() == 1);
}

DEVICE_TEST("a repeated plan becomes a graph, and counts as before") {
  Array x = square(0);
  const std::int64_t each = launches_for({stir(x, 1)});
  REQUIRE(each >= 3);
  ig::reset_stats();
  const Calls built = {"cuGraphInstantiateWithFlags"};
  const auto repeat = [&](int steps) {
    for (int step = 0; step < steps; ++step) {
      x = stir(x, 1);
      ig::eval(x);
    }
  };
  repeat(20);
  const Calls plain = {"cuLaunchKernel"};
  const Calls replayed = {"cuGraphLaunch"};
  repeat(20);
  CHECK(plain.count() == 0);
  CHECK(replayed.count() == 20);
  CHECK(built.count() <= 3);
  CHECK(ig::stats().launches == 40 * each);

  x = stir(x, 1);
  {
    const Failing failing("cuGraphLaunch=701");
    CHECK_REFUSED(ig::eval(x), DeviceError, "could not launch a kernel");
  }
  CHECK_SAME(x, stirred_on_reference(41));
}

DEVICE_TEST("arguments that do not repeat build no graph, and brief repeats only a few") {
  const ig::DeviceScope scope(on_default_stream());
  const Array x = square(0);
  const Calls built = {"cuGraphInstantiateWithFlags"};
  for (int amount = 0; amount < 50; ++amount) ig::eval(stir(x, amount));
  CHECK(built.count() == 0);
  for (int step = 0; step < 500; ++step) ig::eval(stir(x, 100 + step / 5));
  CHECK(built.count() > 0);
  CHECK(built.count() <= 16);
}

DEVICE_TEST("a graph that cannot be built leaves plain launches") {
  const Failing failing("cuGraphInstantiateWithFlags=2");
  const Calls tried = {"cuGraphInstantiateWithFlags"};
  // The plan remembers the failure, so it must be one of this case's own.
  ig::Prepared stirring = ig::compile([](const Array& a) { return stir(a, 1) * 1; });
  Array x = square(0);
  for (int step = 0; step < 20; ++step) x = stirring({x})[0];
  CHECK(tried.count() > 0);
  CHECK(tried.count() <= 3);
  CHECK_SAME(x, stirred_on_reference(20));
}

DEVICE_TEST("a prepared function replays a graph") {
  ig::Prepared stirring = ig::compile([](const Array& a) { return stir(a, 1); });
  const Calls replayed = {"cuGraphLaunch"};
  Array x = square(0);
  for (int step = 0; step < 20; ++step) x = stirring({x})[0];
  CHECK(replayed.count() >= 10);
  CHECK_SAME(x, stirred_on_reference(20));
}

DEVICE_TEST("copies overtake the kernels that they have nothing to do with") {
  const Array early = ig::array({1, 2, 3}) + 1;
  ig::synchronize();
  const Calls ran = {"kernel"};
  ig::eval(early);
  const int queued = keep_busy();
  CHECK(early.to_vector<int>() == std::vector{2, 3, 4});
  CHECK(ran.count() < queued / 2);

  // The host waits for the first of these pages to be free again.
  const std::vector<int> host(3 << 20, 7);
  const Array uploaded = ig::array(host, {host.size()});
  CHECK(ran.count() < queued / 2);
  CHECK(uploaded(-1).item<int>() == 7);
}

DEVICE_TEST("copies stay in order on the application's stream, and after a pointer is given out") {
  const auto runs_all_before_reading = [](bool gives_pointer) {
    const Array early = ig::array({1, 2, 3}) + 1;
    ig::eval(early);
    if (gives_pointer) std::ignore = ig::ReadAccess<int>(early).data();
    ig::synchronize();
    const Calls ran = {"kernel"};
    const int queued = keep_busy();
    return early.to_vector<int>() == std::vector{2, 3, 4} && ran.count() == queued;
  };
  CHECK(runs_all_before_reading(true));
  const ig::DeviceScope scope(on_default_stream());
  CHECK(runs_all_before_reading(false));
}

DEVICE_TEST("a move between GPUs passes the host by") {
  const Array x = ig::array({1, 2, 3}) + 1;
  const Calls waited = waits();
  const Calls copied = copies();
  const Array moved = x.to(ig::Device("cuda:1"));
  CHECK(waited.count() == 0);
  CHECK(copied.count() == 0);
  CHECK(ig::stats().transfers == 1);
  CHECK((moved * 2).to_vector<int>() == std::vector{4, 6, 8});
}
