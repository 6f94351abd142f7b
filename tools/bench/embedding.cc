#include "tools/bench/embedding.h"

#include <fmt/core.h>
#include <ingot/ingot.h>
#include <sys/wait.h>
#include <unistd.h>

#include <filesystem>
#include <random>

#include "tools/bench/peers.h"
#include "tools/bench/timing.h"

namespace ingot::bench {
namespace {

constexpr int length = 256;

Array chain(const Array& a, const Array& b, const Array& c) {
  return select(a > b, a * b + c, (a - c) * (b + c)) + 1;
}

/// From a fork until that process says that it has its answer.
Seconds time_start(const std::string& cache, bool cold, CompileMode mode) {
  set_cache_dir(cache);
  if (cold) clear_cache();
  std::array<int, 2> ends = {};
  if (pipe(ends.data()) != 0) throw std::runtime_error("first_result: cannot make a pipe");
  char right = 0;
  const Clock::time_point start = Clock::now();
  const pid_t child = fork();
  if (child == 0) {
    set_compile_mode(mode);
    const Array x = array(std::vector<float>(length, 2), length, Device("cpu"));
    right = chain(x, x - 1, x * 2).to_vector<float>()[0] == 7 &&
                    (stats().compiles > 0) == (cold && mode == CompileMode::wait)
                ? 1
                : 0;
    _exit(write(ends[1], &right, 1) == 1 ? 0 : 1);
  }
  close(ends[1]);
  const bool answered = read(ends[0], &right, 1) == 1;
  const Seconds time = Clock::now() - start;
  close(ends[0]);
  waitpid(child, nullptr, 0);
  if (!answered || right == 0)
    throw std::runtime_error("first_result: a wrong answer, or the cache was not used");
  return time;
}

}  // namespace

void report_start() {
  std::string folder = std::filesystem::temp_directory_path() / "ingot-XXXXXX";
  if (mkdtemp(folder.data()) == nullptr) throw std::runtime_error("cannot make " + folder);
  Samples quick;
  Samples cold;
  Samples warm;
  for (int round = 0; round < 15; ++round) {
    quick.add(time_start(folder, true, CompileMode::automatic));
    cold.add(time_start(folder, true, CompileMode::wait));
    warm.add(time_start(folder, false, CompileMode::wait));
  }
  set_cache_dir(std::nullopt);
  std::filesystem::remove_all(folder);
  fmt::print("{:<15}{} on the quick path, {} compiled, {} from the disk cache\n", "first_result",
             to_string(quick.median()), to_string(cold.median()), to_string(warm.median()));
}

void report_formulas() {
  constexpr int rows = 1000;
  constexpr int operations = 10;
  constexpr std::array<std::string_view, 7> forms = {
      "({} + {})", "({} - {})", "({} * {})", "({} / {})", "maximum({}, {})", "sqrt({})", "abs({})"};
  constexpr std::array<std::string_view, 4> leaves = {"a", "b", "c", "0.5"};
  std::vector<Program::Input> inputs;
  for (const std::string_view name : std::span(leaves).first(3))
    inputs.push_back({std::string(name), array(std::vector(rows, 1.5), rows, Device("cpu"))});
  std::mt19937 random(1);
  std::vector<double> answer(rows);
  for (const CompileMode mode : {CompileMode::automatic, CompileMode::wait}) {
    const CompileMode before = compile_mode();
    set_compile_mode(mode);
    Samples samples;
    for (int round = 0; round < 200; ++round) {
      std::string text = "a";
      for (int k = 0; k < operations; ++k)
        text = fmt::format(fmt::runtime(forms[random() % forms.size()]), text,
                           leaves[random() % leaves.size()]);
      const Clock::time_point start = Clock::now();
      Program(text).run(inputs)[0].to_host(answer.data(), sizeof(double) * rows);
      samples.add(Clock::now() - start);
    }
    set_compile_mode(before);
    fmt::print("{:<15}{} {}\n", "new_formula", to_string(samples.median()),
               mode == CompileMode::wait ? "compiled" : "on the quick path");
  }
}

void report_prepared() {
  using Floats = std::array<float, length>;
  alignas(64) std::array<Floats, 5> memory = {};
  Floats& expected = memory[3];
  Floats& got = memory[4];
  for (int k = 0; k < 3 * length; ++k)
    memory[k / length][k % length] = static_cast<float>(k * 37 % 11);
  Prepared prepared = compile(chain, {.device = Device("cpu"), .single_thread = true});

  // A call is shorter than a reading of the clock. The two take turns, as the machine's speed
  // drifts.
  const auto time_each = [](Samples& samples, auto call) {
    constexpr int batch = 1000;
    const Clock::time_point start = Clock::now();
    for (int k = 0; k < batch; ++k) call();
    samples.add(Seconds(Clock::now() - start) / batch);
  };
  const bench::Operands operands = {
      1, length, memory[0].data(), memory[1].data(), memory[2].data(), expected.data()};
  Samples loops;
  Samples calls;
  for (int round = 0; round < 3000; ++round) {
    time_each(loops, [&] { run_loop(Formula::chain, operands); });
    time_each(calls, [&] { prepared.into({got}, {memory[0], memory[1], memory[2]}); });
  }
  const Seconds loop = loops.median();
  const Seconds ours = calls.median();
  if (got != expected) throw std::runtime_error("prepared_256: the answer is not the loop's");
  fmt::print("{:<15}{} in a loop, {} prepared: {:.1f} times as long\n", "prepared_256",
             to_string(loop), to_string(ours), ours / loop);
}

void report_recurrence() {
  constexpr int steps = 10'000'000;
  const std::vector<double> xs = sin(arange(steps, float64, Device("cpu"))).to_vector<double>();
  std::vector<double> expected(steps);
  Array got;
  const auto smooth = [](const Array& y, const Array& x) {
    const Array next = 0.9 * y + x;
    return std::pair(next, next);
  };
  Prepared prepared = compile([&](const Array& x) { return scan(smooth, zeros({}), x).second; },
                              {.device = Device("cpu")});
  Samples loops;
  Samples calls;
  for (int round = 0; round < 15; ++round) {
    const Clock::time_point start = Clock::now();
    double y = 0;
    for (int k = 0; k < steps; ++k) expected[k] = y = 0.9 * y + xs[k];
    const Clock::time_point middle = Clock::now();
    got = prepared({xs})[0];
    calls.add(Clock::now() - middle);
    loops.add(middle - start);
  }
  if (got.to_vector<double>() != expected)
    throw std::runtime_error("recurrence: the answer is not the loop's");
  fmt::print("{:<15}{} in a loop, {} by scan: {:.2f} times as long\n", "recurrence",
             to_string(loops.median()), to_string(calls.median()), calls.median() / loops.median());
}

}  // namespace ingot::bench
