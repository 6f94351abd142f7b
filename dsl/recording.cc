#include "dsl/recording.h"

#include <set>

#include "dsl/node.h"
#include "runtime/recorder.h"

namespace ingot::dsl {

Recording::Recording(std::string_view target)
    : recorder_(std::make_unique<runtime::Recorder>(target)) {}

Recording::~Recording() = default;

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
