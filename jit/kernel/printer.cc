// Kernel IR as text.
#include <fmt/format.h>

#include <bit>

#include "jit/kernel/kernel.h"
#include "jit/support/types.h"

namespace ingot::jit {
namespace {

class Printer {
 public:
  explicit Printer(const Kernel& kernel) : kernel_(kernel) {}

  std::string print() && {
    if (!kernel_.summary.empty()) text_ += fmt::format("# {}\n", kernel_.summary);
    text_ += fmt::format("kernel {}, {} lanes\n", name_of(kernel_), kernel_.lanes);
    for (int k = 0; const BufferInfo& buffer : kernel_.buffers) {
      constexpr std::string_view accesses[] = {"read", "write", "stream", "scratch", "fault"};
      const bool scratch = buffer.access == Access::scratch;
      line(1,
           fmt::format("buffer b{}: {} {}[{}]", k++, accesses[static_cast<int>(buffer.access)],
                       to_string(buffer.type), scratch ? std::to_string(buffer.scratch_size) : ""));
    }
    for (int k = 0; const DType type : kernel_.parameters) {
      line(1, fmt::format("parameter p{}: {}", k++, to_string(type)));
    }
    print_region(kernel_.regions[0], 1);
    return std::move(text_);
  }

 private:
  void line(int depth, std::string_view text) {
    text_ += fmt::format("{:{}}{}\n", "", 2 * depth, text);
  }

  std::string name(ValueId id) const {
    const Instruction& value = kernel_[id];
    if (value.code == Code::parameter) return fmt::format("p{}", value.immediate);
    if (value.code == Code::group) return "group";
    if (value.code != Code::constant) return fmt::format("%{}", id);
    if (value.type == bool_) return value.immediate != 0 ? "true" : "false";
    if (value.type == float64) return fmt::format("{}", std::bit_cast<double>(value.immediate));
    if (value.type == float32) {
      return fmt::format("{}", std::bit_cast<float>(static_cast<std::uint32_t>(value.immediate)));
    }
    return is_signed(value.type) ? std::to_string(sign_extended(value.immediate, value.type))
                                 : std::to_string(static_cast<std::uint64_t>(value.immediate));
  }

  std::string names(std::span<const ValueId> ids) const {
    std::string text;
    for (const ValueId id : ids) text += (text.empty() ? "" : ", ") + name(id);
    return text;
  }

  std::string element(const Instruction& access) const {
    return fmt::format("b{}[{}{}]", access.target, name(access.operands[0]),
                       access.immediate == 0 ? "" : fmt::format(" {:+}", access.immediate));
  }

  void print_control(ValueId id, int depth) {
    const Instruction& control = kernel_[id];
    const Region& region = kernel_.regions[control.target];
    std::span<const ValueId> arguments = region.arguments;
    std::span<const ValueId> initial = control.operands;
    std::string head = control.code == Code::when ? "when" : "repeat";
    if (is_counted(control.code)) {
      const char* lanes = region.whole ? " on whole lanes" : " on lanes";
      head = fmt::format("for {} in {} .. {}{}", name(arguments[0]), name(initial[0]),
                         name(initial[1]), control.code == Code::lane_loop ? lanes : "");
      if (region.run > 1) head += fmt::format(" in runs of {}", region.run);
      if (region.totals > 0) head += fmt::format(" into {} totals", region.totals);
      arguments = arguments.subspan(1);
      initial = initial.subspan(2);
    }
    if (!arguments.empty()) {
      head = fmt::format("%{} = {} with {} = {}", id, head, names(arguments), names(initial));
    }
    line(depth, head + ":");
    print_region(region, depth + 1);
  }

  void print_region(const Region& region, int depth) {
    for (const ValueId id : region.body) {
      const Instruction& value = kernel_[id];
      const auto define = [&](const std::string& text) {
        line(depth, fmt::format("%{}: {} = {}", id, to_string(value.type), text));
      };
      const std::string operands = names(value.operands);
      const std::string_view op = info(value.op).name;
      switch (value.code) {
        case Code::constant:
        case Code::parameter:
        case Code::group:
        case Code::argument: break;
        case Code::apply: define(fmt::format("{} {}", op, operands)); break;
        case Code::load: define(element(value)); break;
        case Code::store: line(depth, element(value) + " = " + name(value.operands[1])); break;
        case Code::accumulate:
          line(depth, fmt::format("{} {}= {}", element(value), value.op == Op::add ? "+" : op,
                                  name(value.operands[1])));
          break;
        case Code::fault: line(depth, "fault if " + operands); break;
        case Code::address: define("&" + element(value)); break;
        case Code::product:
          line(depth, fmt::format("{} block product {}", to_string(value.type), operands));
          break;
        case Code::barrier: line(depth, "barrier"); break;
        case Code::loop:
        case Code::lane_loop:
        case Code::repeat:
        case Code::when: print_control(id, depth); break;
        case Code::result: define(fmt::format("{}.{}", operands, value.immediate)); break;
        case Code::lane_reduce: define(fmt::format("{} over lanes {}", op, operands)); break;
        case Code::lane_scan: define(fmt::format("{} along lanes {}", op, operands)); break;
        case Code::lane_last: define("last lane of " + operands); break;
        case Code::lane_before: define("lane before of " + operands); break;
      }
    }
    if (!region.yields.empty()) line(depth, "yield " + names(region.yields));
  }

  const Kernel& kernel_;
  std::string text_;
};

}  // namespace

std::string to_string(const Kernel& kernel) { return Printer(kernel).print(); }

}  // namespace ingot::jit
