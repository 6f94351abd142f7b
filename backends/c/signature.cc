#include "backends/c/signature.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "backends/c/cooperation.h"

namespace ingot::c {
namespace {

using jit::Access;

std::string_view role_of(Access access) {
  switch (access) {
    case Access::read: return "in";
    case Access::scratch: return "scratch";
    case Access::fault: return "fault";
    default: return "out";
  }
}

}  // namespace

std::string comment(std::string_view text) {
  std::string lines;
  while (!text.empty()) {
    const std::string_view line = text.substr(0, text.find('\n'));
    lines += fmt::format("// {}\n", line);
    text.remove_prefix(std::min(line.size() + 1, text.size()));
  }
  return lines;
}

std::vector<std::string> buffer_names(const jit::Kernel& kernel) {
  std::map<std::string_view, int> counts;
  std::vector<std::string> names;
  for (const jit::BufferInfo& buffer : kernel.buffers) {
    const std::string_view role = role_of(buffer.access);
    names.push_back(fmt::format("{}{}", role, counts[role]++));
  }
  return names;
}

std::string parameter_name(std::int64_t number) { return fmt::format("p{}", number); }

std::string open_function(Prelude& prelude, const jit::Kernel& kernel, bool with_exchange,
                          bool with_lane) {
  const Dialect& dialect = prelude.dialect();
  const std::vector<std::string> names = buffer_names(kernel);
  std::string arguments;
  std::string locals;
  const auto add_argument = [&](const std::string& argument) {
    arguments += fmt::format("{}\n    {}", arguments.empty() ? "" : ",", argument);
  };
  for (std::size_t k = 0; k < names.size(); ++k) {
    const jit::BufferInfo& buffer = kernel.buffers[k];
    const std::string type = prelude.type(jit::stored_type(buffer.type));
    if (buffer.access == Access::scratch) {
      locals += fmt::format("  {}{} {}[{}];\n", dialect.shared_array, type, names[k],
                            buffer.scratch_size);
      continue;
    }
    add_argument(fmt::format("{}{}{}* {}", dialect.global_pointer,
                             buffer.access == Access::read ? "const " : "", type, names[k]));
    if (!dialect.takes_offsets) continue;
    arguments += fmt::format(", {} {}_offset", prelude.type(int64), names[k]);
    locals += fmt::format("  {0} += {0}_offset;\n", names[k]);
  }
  for (int number = 0; const DType type : kernel.parameters) {
    add_argument(
        fmt::format("{} {}", prelude.type(jit::stored_type(type)), parameter_name(number++)));
  }
  if (with_exchange) {
    locals += fmt::format("  {}{} exchange[{}];\n", dialect.shared_array, prelude.type(uint64),
                          exchange_words(dialect, kernel.lanes));
  }
  if (with_lane) locals += fmt::format("  const int lane = {};\n", dialect.lane);
  return fmt::format("{} {}({}) {{\n{}",
                     fill(dialect.entry, {{"lanes", std::to_string(kernel.lanes)}}),
                     jit::name_of(kernel), arguments, locals);
}

}  // namespace ingot::c
