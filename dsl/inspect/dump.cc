#include "dsl/inspect/dump.h"

#include <fmt/core.h>

#include <fmt/ranges.h>
#include <algorithm>
#include <map>
#include <set>

#include "dsl/core/node.h"
#include "dsl/prepared/replayer.h"
#include "jit/pipeline.h"
#include "jit/plan/division.h"
#include "jit/support/fail.h"
#include "runtime/evaluate/retention.h"
#include "runtime/execute/dump_device.h"
#include "runtime/graph/walk.h"

namespace ingot::dsl {

namespace {

struct Idle {
  runtime::BriefMutex mutex;
  std::multimap<std::string, runtime::DumpDevice*> by_name;
};

Idle& idle() {
  static auto* const instance = new Idle;
  return *instance;
}

}  // namespace

Dump::Dump(std::string_view target) {
  {
    const std::scoped_lock lock(idle().mutex);
    if (const auto entry = idle().by_name.extract(fmt::format("dump:{}", target)))
      device_ = entry.mapped();
  }
  if (device_ == nullptr) device_ = new runtime::DumpDevice(target);
  device_->forget();
}

Dump::~Dump() {
  const std::scoped_lock lock(idle().mutex);
  idle().by_name.emplace(device_->name(), device_);
}

Device Dump::device() const { return device_->handle(); }

Array Dump::input(const Shape& shape, DType dtype, const Strides& strides) const {
  jit::check_shape("input", shape);
  const std::int64_t bytes = jit::element_count(shape) * static_cast<int>(itemsize(dtype));
  return wrap(
      Node::evaluated(*device_, dtype, shape,
                      runtime::Placement::filling(device_->pool().allocate(bytes), strides)));
}

std::string Dump::render(Stage stage) const {
  std::string text;
  const auto add = [&](const std::string& part) { text += (text.empty() ? "" : "\n") + part; };
  std::set<std::string> shown;
  for (const jit::Plan& plan : device_->plans()) {
    if (stage == Stage::graph) add(to_string(plan.graph));
    if (stage == Stage::dot) add(to_dot(plan.graph));
    if (stage == Stage::plan) add(to_string(plan, device_->generator().target().is_gpu()));
    if (stage == Stage::plan && device_->cores() > 0)
      text += describe_division(plan, device_->cores());
    for (const jit::Launch& launch : plan.launches) {
      if (stage < Stage::kernel || launch.call || !shown.insert(identity(launch.kernel)).second)
        continue;
      if (stage == Stage::kernel) add(to_string(launch.kernel));
      if (stage == Stage::source) add(device_->generator().source(launch.kernel));
      if (stage == Stage::assembly) add(device_->generator().assembly(launch.kernel));
    }
  }
  return text;
}

std::string Dump::render_after(std::string_view pass) const {
  if (const auto names = jit::pass_names(); pass != "all" && std::ranges::count(names, pass) == 0)
    fail<ArgumentError>("dump: the pass is {} or all; not '{}'", fmt::join(names, ", "), pass);
  std::string text;
  for (const jit::Graph& graph : device_->graphs()) {
    jit::make_plan(
        graph, *device_->plans_for(), [&](std::string_view name, const std::string& program) {
          if (pass != name && pass != "all") return;
          text += fmt::format("{}// after {}\n{}", text.empty() ? "" : "\n", name, program);
        });
  }
  return text;
}

}  // namespace ingot::dsl

namespace ingot {
namespace {

using Prepare = runtime::Trace::Prepare;

/// `record` gives each tape to its argument.
std::string render(const runtime::Device& device, const DumpOptions& options,
                   const std::function<void(const Prepare&)>& record) {
  const std::string family = device.name().substr(0, device.name().find(':'));
  const dsl::Dump dump(options.target.value_or(device.is_host() ? "x86" : family));
  record(
      [&](const jit::Tape& tape) { return runtime::Device::of(dump.device()).executable(tape); });
  return options.after ? dump.render_after(*options.after) : dump.render(options.stage);
}

}  // namespace

std::string dump(const std::vector<Array>& arrays, const DumpOptions& options) {
  if (arrays.empty()) fail<ArgumentError>("dump: there are no arrays");
  std::unique_lock lock(runtime::graph_lock());
  runtime::Walk::Pointer walk = runtime::Walk::start();
  for (const Array& x : arrays) {
    dsl::Node& node = dsl::node_of(x);
    dsl::check_same_device("dump", dsl::node_of(arrays[0]), node);
    if (node.placement() == nullptr) walk->store(walk->add(node));
  }
  if (walk->stored_nodes.empty()) return "";
  runtime::store_held(*walk);
  walk->finish();
  const jit::Tape tape = walk->tape;
  walk.reset();
  lock.unlock();
  return render(dsl::node_of(arrays[0]).device(), options,
                [&](const Prepare& prepare) { prepare(tape); });
}

std::string dump(const Array& x, const DumpOptions& options) {
  return dump(std::vector{x}, options);
}

std::string dump(const Prepared& function, const std::vector<ArgumentSpec>& arguments,
                 const DumpOptions& options) {
  const detail::Replayer& replayer = detail::Replayer::of(function);
  const dsl::OpenSignature signature(arguments, {});
  dsl::OpenSignature::Ports ports;
  signature.ports_at(dsl::last_point(signature.range()), ports);
  return render(replayer.device(), options, [&](const Prepare& prepare) {
    dsl::specialise(replayer.body(), replayer.device(), ports.arguments(), {}, prepare);
  });
}

}  // namespace ingot
