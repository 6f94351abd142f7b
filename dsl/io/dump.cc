#include "dsl/recording.h"

#include <map>
#include <set>

#include "dsl/node.h"
#include "runtime/recorder.h"

namespace ingot::dsl {

namespace {

struct Idle {
  runtime::BriefMutex mutex;
  std::multimap<std::string_view, runtime::Recorder*> by_target;
};

Idle& idle() {
  static auto* const instance = new Idle;
  return *instance;
}

}  // namespace

Recording::Recording(std::string_view target) {
  {
    const std::scoped_lock lock(idle().mutex);
    if (const auto entry = idle().by_target.extract(target)) recorder_ = entry.mapped();
  }
  if (recorder_ == nullptr) recorder_ = new runtime::Recorder(target);
  recorder_->forget();
}

Recording::~Recording() {
  const std::scoped_lock lock(idle().mutex);
  idle().by_target.emplace(recorder_->generator().name, recorder_);
}

Device Recording::device() const { return recorder_->handle(); }

Array Recording::input(const Shape& shape, DType dtype, const Strides& strides) const {
  jit::check_shape("input", shape);
  const std::int64_t bytes = jit::element_count(shape) * static_cast<int>(itemsize(dtype));
  return wrap(
      Node::evaluated(*recorder_, dtype, shape,
                      runtime::Placement::filling(recorder_->pool().allocate(bytes), strides)));
}

std::string Recording::render(Stage stage) const {
  std::string text;
  const auto add = [&](const std::string& part) { text += (text.empty() ? "" : "\n") + part; };
  std::set<std::string> shown;
  for (const jit::Plan& plan : recorder_->plans()) {
    if (stage == Stage::graph) add(to_string(plan.graph));
    if (stage == Stage::dot) add(to_dot(plan.graph));
    if (stage == Stage::plan) add(to_string(plan, recorder_->generator().target().is_gpu()));
    for (const jit::Launch& launch : plan.launches) {
      if (stage < Stage::kernel || launch.call || !shown.insert(identity(launch.kernel)).second)
        continue;
      if (stage == Stage::kernel) add(to_string(launch.kernel));
      if (stage == Stage::source) add(recorder_->generator().source(launch.kernel));
      if (stage == Stage::assembly) add(recorder_->generator().assembly(launch.kernel));
    }
  }
  return text;
}

}  // namespace ingot::dsl
