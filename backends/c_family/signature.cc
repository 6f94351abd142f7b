#include "backends/c_family/signature.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "backends/c_family/cooperation.h"
#include "backends/c_family/printer.h"
#include "jit/support/shape.h"
#include "jit/support/types.h"

namespace ingot::c_family {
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

constexpr int packed_threads = 128;
constexpr std::int64_t most_shared_bytes = 48 << 10;

/// The elements from one group's scratch to the next's, which start in other banks.
std::int64_t pitch_of(const jit::BufferInfo& scratch, int lanes) {
  const int in_vector = 16 / jit::bytes_of(scratch.type);
  return jit::ceil_divide(scratch.scratch_size + lanes, in_vector) * in_vector;
}

std::string declare_scratch(Prelude& prelude, const jit::Kernel& kernel,
                            const jit::BufferInfo& scratch, const std::string& name) {
  const std::string start = fmt::format("  {}{} {}", prelude.dialect().shared_array,
                                        prelude.type(jit::stored_type(scratch.type)), name);
  constexpr std::string_view end = " __attribute__((aligned(16)));\n";
  const int groups = groups_in_block(kernel, prelude.dialect());
  if (groups == 1) return fmt::format("{}[{}]{}", start, scratch.scratch_size, end);
  return fmt::format("{0}_all[{1}][{2}]{3}  auto& {4} = {4}_all[{5} / {6}];\n", start, groups,
                     pitch_of(scratch, kernel.lanes), end, name, prelude.dialect().lane,
                     kernel.lanes);
}

}  // namespace

int groups_in_block(const jit::Kernel& kernel, const Dialect& dialect) {
  if (kernel.lanes == 1 || kernel.lanes > dialect.warp) return 1;
  std::int64_t bytes = 0;
  for (const jit::BufferInfo& buffer : kernel.buffers) {
    if (buffer.access == Access::scratch)
      bytes += pitch_of(buffer, kernel.lanes) * jit::bytes_of(buffer.type);
  }
  int groups = packed_threads / kernel.lanes;
  while (groups > 1 && groups * bytes > most_shared_bytes) groups /= 2;
  return groups;
}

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
      locals += declare_scratch(prelude, kernel, buffer, names[k]);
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
  if (with_exchange && exchange_words(dialect, kernel.lanes) > 0) {
    locals += fmt::format("  {}{} exchange[{}];\n", dialect.shared_array, prelude.type(uint64),
                          exchange_words(dialect, kernel.lanes));
  }
  const int groups = groups_in_block(kernel, dialect);
  const std::string index = prelude.type(kernel.index_type);
  if (with_lane) {
    locals += fmt::format("  const int lane = {}{};\n", dialect.lane,
                          groups > 1 ? fmt::format(" % {}", kernel.lanes) : "");
  }
  if (groups > 1) {
    add_argument(index + " groups");
    locals += fmt::format("  const {0} group = ({0}){1} * {2} + {3} / {4};\n", index, dialect.group,
                          groups, dialect.lane, kernel.lanes);
    locals += "  if (group >= groups) return;\n";
  } else if (std::ranges::count(kernel.values, jit::Code::group, &jit::Instruction::code) > 0) {
    locals += fmt::format("  const {} group = {};\n", index, dialect.group);
  }
  return fmt::format("{} {}({}) {{\n{}",
                     fill(dialect.entry, {{"lanes", std::to_string(groups * kernel.lanes)}}),
                     jit::name_of(kernel), arguments, locals);
}

}  // namespace ingot::c_family
