#include "tools/cli/commands.h"

#include <fmt/core.h>
#include <ingot/fast_math.h>
#include <ingot/ingot.h>
#include <sysexits.h>

#include <csignal>
#include <cstdio>
#include <new>

#include "dsl/core/checker.h"
#include "dsl/core/fill.h"
#include "dsl/inspect/dump.h"
#include "tools/bench/timing.h"
#include "tools/cli/functions.h"
#include "tools/cli/inputs.h"
#include "tools/cli/options.h"
#include "tools/cli/outputs.h"
#include "tools/cli/progress.h"

namespace ingot::cli {
namespace {

Device chosen_device(const Options& options) {
  return options.device ? Device(*options.device) : default_device();
}

/// Loads the inputs, and starts the counters once they are on the device.
Inputs settled_inputs(const Options& options, const Inputs& functions, Device device) {
  Inputs inputs = load_inputs(options, functions);
  synchronize(device);
  reset_stats();
  return inputs;
}

std::vector<Array> evaluate(std::vector<Array> pending, Device device) {
  std::vector<Array> results = dsl::eval_row_major(std::move(pending));
  synchronize(device);
  return results;
}

std::string to_json(const Stats& counts, std::string_view more_members = "") {
  return fmt::format(
      R"({{"launches": {}, "kernels": {}, "compiles": {}, "peak_bytes": {}, "bytes_written": {}, )"
      R"("transfers": {}, "allocations": {}, "plans": {}, "planning_seconds": {:.6f}, )"
      R"("compiling_seconds": {:.6f}, "interpreted": {}, "unplanned": {}{}}})"
      "\n",
      counts.launches, counts.kernels, counts.compiles, counts.peak_bytes, counts.bytes_written,
      counts.transfers, counts.allocations, counts.plans, counts.planning_seconds,
      counts.compiling_seconds, counts.interpreted, counts.unplanned, more_members);
}

std::vector<Array> compute(const Program& program, Inputs inputs, const Options& options) {
  const Checking checking(options.check || dsl::Checker::is_on());
  std::optional<StopScope> deadline;
  if (options.max_seconds) deadline.emplace(std::chrono::duration<double>(*options.max_seconds));
  std::vector<Array> results = options.max_bytes || options.max_work
                                   ? program.run(inputs, {options.max_bytes.value_or(INT64_MAX),
                                                          options.max_work.value_or(INFINITY)})
                                   : program.run(inputs);
  // The results may now take over the inputs' buffers.
  inputs.clear();
  check_results(options, results);
  // Printing computes only the elements that it shows.
  const bool is_whole =
      !options.outputs.empty() || options.stats_file || options.profile || deadline;
  return is_whole ? evaluate(std::move(results), default_device()) : results;
}

void run(const Options& options) {
  check_destinations(options);
  const Program program = read_program(options);
  const Inputs functions = lift_functions(options);
  Progress progress;
  const Device device = chosen_device(options);
  const DeviceScope scope(device);
  Inputs inputs = settled_inputs(options, functions, device);
  std::optional<Profile> profile;
  if (options.profile) profile.emplace();
  const std::vector<Array> results = compute(program, std::move(inputs), options);
  const std::string counts = to_json(stats());
  if (profile) {
    const std::string table = to_string(profile->report());
    progress.clear();
    std::fputs(table.c_str(), stderr);
  }

  std::string text;
  if (options.outputs.empty()) {
    for (const Array& result : results) text += to_string(result) + '\n';
  }
  deliver(options, results, counts, text, progress);
}

void time_runs(const Options& options) {
  check_destinations(options);
  const Program program = read_program(options);
  const Inputs functions = lift_functions(options);
  Progress progress;
  const Device device = chosen_device(options);
  const DeviceScope scope(device);
  const Inputs inputs = settled_inputs(options, functions, device);

  progress.hold("timing the first run");
  const auto start = bench::Clock::now();
  std::vector<Array> results = program.run(inputs);
  check_results(options, results);
  results = evaluate(std::move(results), device);
  const bench::Seconds first = bench::Clock::now() - start;
  const Stats counts = stats();

  progress.hold(fmt::format("timing more runs; the first took {}", bench::to_string(first)));
  if (compile_mode() == CompileMode::automatic) set_compile_mode(CompileMode::wait);
  bench::Samples samples;
  bench::measure(samples, bench::Seconds(1), [&] {
    results.clear();
    results = evaluate(program.run(inputs), device);
  });
  const bench::Seconds median = samples.median();
  const std::string times =
      fmt::format(R"(, "first_s": {}, "median_s": {})", first.count(), median.count());
  deliver(options, results, to_json(counts, times),
          fmt::format("{} on {}: the median of {} runs\n"
                      "first run: {} (launches: {}, kernels compiled: {})\n",
                      bench::to_string(median), device.name(), samples.runs(),
                      bench::to_string(first), counts.launches, counts.compiles),
          progress);
}

void show(const Options& options) {
  const Program program = read_program(options);
  const Inputs functions = lift_functions(options);
  Progress progress;
  const dsl::Dump dump(options.target);
  const DeviceScope scope(dump.device());
  std::vector<Array> results = program.run(record_inputs(options, functions, dump));
  results = dsl::eval_row_major(std::move(results));
  const std::string text =
      options.after ? dump.render_after(*options.after) : dump.render(options.stage);
  progress.clear();
  print(text.empty() ? "no kernel: the results are empty, or lie in their inputs\n" : text);
}

void export_program(Options options) {
  const Program program = read_program(options);
  const Inputs functions = lift_functions(options);
  const Progress progress;
  const DeviceScope scope(Device("cpu"));
  const std::vector<ExportArgument> arguments = take_arguments(options);
  std::vector<std::string> names(arguments.size());
  std::ranges::transform(arguments, names.begin(), &ExportArgument::name);
  export_function(compile(program, names, {}, load_inputs(options, functions)), arguments,
                  options.outputs[0], options.exported);
}

void list_devices() {
  for (const DeviceInfo& device : devices()) {
    constexpr double gibibyte = 1 << 30;
    const std::string memory =
        device.memory_bytes > 0 ? fmt::format(", {:.1f} GiB", device.memory_bytes / gibibyte) : "";
    print(fmt::format("{:<10} {}{}{}\n", device.name,
                      device.available ? "" : "unavailable: ", device.description, memory));
  }
}

void manage_cache(const Options& options) {
  const CacheInfo info = cache_info();
  if (!info.folder) return print("the cache is off\n");
  if (options.cache_action == "clear") {
    clear_cache();
    return print(fmt::format("removed {} kernels from {}\n", info.kernels, *info.folder));
  }
  print(fmt::format("{}: {} kernels in {} bytes, of at most {}\n{}", *info.folder, info.kernels,
                    info.bytes, info.limit,
                    info.problem.empty() ? "" : "it is not used: " + info.problem + "\n"));
}

void execute(const Options& options) {
  const FastMath math(options.fast_math);
  switch (options.command) {
    case Command::print: print(options.text); break;
    case Command::run: run(options); break;
    case Command::bench: time_runs(options); break;
    case Command::dump: show(options); break;
    case Command::export_: export_program(options); break;
    case Command::devices: list_devices(); break;
    case Command::cache: manage_cache(options); break;
  }
}

int report(int status, const char* message, const char* advice = "") {
  std::fprintf(stderr, "ingot: %s\n%s", message, advice);
  return status;
}

}  // namespace

int run_command(const std::vector<std::string>& arguments) {
  // A failed write then comes back as an error, and the temporary files are removed.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  constexpr const char* our_bug = "This is a bug in Ingot.\n";
  try {
    execute(parse_options(arguments));
    return 0;
  } catch (const UsageError& error) {
    return report(2, error.what(), "Try 'ingot --help'.\n");
  } catch (const InternalError& error) {
    return report(EX_SOFTWARE, error.what(), our_bug);
  } catch (const Error& error) {
    return report(1, error.what());
  } catch (const std::bad_alloc&) {
    return report(1, "out of memory");
  } catch (const std::exception& error) {
    return report(EX_SOFTWARE, error.what(), our_bug);
  }
}

}  // namespace ingot::cli
