#include "backends/c_family/moves.h"

#include <fmt/format.h>

#include <algorithm>

#include "backends/c_family/arithmetic.h"
#include "backends/c_family/signature.h"
#include "jit/support/types.h"

namespace ingot::c_family {
namespace {

using jit::Code;

std::string flag_of(const std::vector<Span>& spans) {
  return fmt::format("aligned{}", spans[0].accesses[0]);
}

}  // namespace

std::string displaced(const std::string& address, std::int64_t displacement) {
  if (displacement == 0) return address;
  return fmt::format("{} {} {}", address, displacement < 0 ? '-' : '+', std::abs(displacement));
}

Moves::Moves(Prelude& prelude, const jit::Kernel& kernel, std::span<const jit::LaneForm> forms,
             const std::vector<std::string>& names, const Runs& runs)
    : prelude_(prelude),
      kernel_(kernel),
      forms_(forms),
      names_(names),
      runs_(runs),
      buffers_(buffer_names(kernel)) {}

std::vector<Span> Moves::spans_of(Code code) const {
  std::vector<Span> spans = runs_.spans;
  std::erase_if(spans, [&](const Span& span) { return kernel_[span.accesses[0]].code != code; });
  return spans;
}

const jit::BufferInfo& Moves::buffer_of(const Span& span) const {
  return kernel_.buffers[kernel_[span.accesses[0]].target];
}

std::string Moves::name_of(const Span& span) const {
  return fmt::format("{}_run{}", buffers_[kernel_[span.accesses[0]].target], span.accesses[0]);
}

std::string Moves::address_at(jit::ValueId id, const std::string& count, bool is_operand) const {
  const jit::Instruction& value = kernel_[id];
  if (forms_[id].is_uniform()) return names_[id];
  if (value.code == Code::argument) return count;
  const std::string text =
      fmt::format("{} {} {}", address_at(value.operands[0], count, true), symbol_of(value.op),
                  address_at(value.operands[1], count, true));
  return is_operand ? "(" + text + ")" : text;
}

std::string Moves::pointer(const Span& span, const std::string& count) const {
  const jit::Instruction& first = kernel_[span.accesses[0]];
  return fmt::format("({} + ({}))", buffers_[first.target],
                     displaced(address_at(first.operands[0], count), first.immediate));
}

std::string Moves::counts_to_boundary(const std::string& count) const {
  const Span& span = runs_.spans.back();
  if (span.accesses.size() > 1 || runs_.length == 1) return "0";
  return fmt::format("(0 - ({}){}) / {} % {}", prelude_.type(uint64), pointer(span, count),
                     jit::bytes_of(buffer_of(span).type), span.width);
}

Moves::Lines Moves::test_alignment(const std::string& count) const {
  Lines lines;
  for (const Code code : {Code::load, Code::store}) {
    const std::vector<Span> spans = spans_of(code);
    if (spans.empty()) continue;
    Lines remainders;
    for (const Span& span : spans) {
      remainders.push_back(fmt::format("({}){} % {}", prelude_.type(uint64), pointer(span, count),
                                       span.width * jit::bytes_of(buffer_of(span).type)));
    }
    lines.push_back(
        fmt::format("const bool {} = ({}) == 0;", flag_of(spans), fmt::join(remainders, " | ")));
  }
  return lines;
}

Moves::Lines Moves::move(Code code, const std::string& count, const std::string& condition) const {
  const std::vector<Span> spans = spans_of(code);
  if (spans.empty()) return {};
  const Dialect& dialect = prelude_.dialect();
  const bool loads = code == Code::load;
  const auto assignment = [&](const std::string& held, const std::string& memory) {
    return fmt::format("{} = {};", loads ? held : memory, loads ? memory : held);
  };
  Lines lines = {
      fmt::format("if ({}{}) {{", condition.empty() ? "" : condition + " && ", flag_of(spans))};
  for (const Span& span : spans) {
    const jit::BufferInfo& buffer = buffer_of(span);
    const std::string vectors = fmt::format(
        "(({}{}{}*){})",
        buffer.access == jit::Access::scratch ? dialect.shared_pointer : dialect.global_pointer,
        loads ? "const " : "", prelude_.vector(jit::stored_type(buffer.type), span.width),
        pointer(span, count));
    for (int k = 0; k < span.vectors; ++k) {
      lines.push_back(assignment(fmt::format("{}.vectors[{}]", name_of(span), k),
                                 fmt::format("{}[{}]", vectors, k)));
    }
  }
  lines.push_back(condition.empty() ? "} else {" : fmt::format("}} else if ({}) {{", condition));
  for (const Span& span : spans) {
    lines.emplace_back("#pragma unroll");
    lines.push_back(
        fmt::format("for (int k = 0; k < {}; ++k) {}", span.vectors * span.width,
                    assignment(name_of(span) + ".elements[k]", pointer(span, count) + "[k]")));
  }
  lines.emplace_back("}");
  return lines;
}

Moves::Lines Moves::load(const std::string& count) const {
  Lines lines;
  for (const Span& span : runs_.spans) {
    const DType type = jit::stored_type(buffer_of(span).type);
    lines.push_back(fmt::format("union {{ {} vectors[{}]; {} elements[{}]; }} {};",
                                prelude_.vector(type, span.width), span.vectors,
                                prelude_.type(type), span.vectors * span.width, name_of(span)));
  }
  std::ranges::move(move(Code::load, count, ""), std::back_inserter(lines));
  return lines;
}

Moves::Lines Moves::store(const std::string& count, const std::string& condition) const {
  return move(Code::store, count, condition);
}

std::map<jit::ValueId, std::string> Moves::registers() const {
  std::map<jit::ValueId, std::string> places;
  for (const Span& span : runs_.spans) {
    const std::size_t parts = span.accesses.size();
    for (std::size_t part = 0; part < parts; ++part) {
      const std::string position = runs_.length == 1 ? std::to_string(part)
                                   : parts == 1      ? "k"
                                                     : fmt::format("{} * k + {}", parts, part);
      places[span.accesses[part]] = fmt::format("{}.elements[{}]", name_of(span), position);
    }
  }
  return places;
}

}  // namespace ingot::c_family
