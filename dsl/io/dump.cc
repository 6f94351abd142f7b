#include "dsl/io/dump.h"

#include <fmt/core.h>

#include <map>
#include <set>

#include "dsl/core/node.h"
#include "jit/pipeline.h"
#include "runtime/execute/dump_device.h"

namespace ingot::dsl {

namespace {

struct Idle {
  runtime::BriefMutex mutex;
  std::multimap<std::string_view, runtime::DumpDevice*> by_target;
};

Idle& idle() {
  static auto* const instance = new Idle;
  return *instance;
}

}  // namespace

Dump::Dump(std::string_view target) {
  {
    const std::scoped_lock lock(idle().mutex);
    if (const auto entry = idle().by_target.extract(target)) device_ = entry.mapped();
  }
  if (device_ == nullptr) device_ = new runtime::DumpDevice(target);
  device_->forget();
}

Dump::~Dump() {
  const std::scoped_lock lock(idle().mutex);
  idle().by_target.emplace(device_->generator().name, device_);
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
