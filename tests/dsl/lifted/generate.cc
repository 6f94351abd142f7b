// Writes a header of random functions in the subset, none of which does anything undefined.
// usage: generate SEED COUNT
#include <fmt/format.h>

#include <array>
#include <random>
#include <string>
#include <vector>

namespace {

constexpr std::array types = {"bool",     "std::int8_t", "std::uint8_t",  "short", "int",
                              "unsigned", "long",        "unsigned long", "float", "double"};
constexpr int first_wide = 4;
constexpr int first_float = 8;
constexpr int type_count = types.size();

/// Signed overflow is left to -fwrapv. These guard the rest.
constexpr const char* helpers = R"(#pragma once
#include <ingot/function.h>
#include <algorithm>
#include <cmath>
#include <cstdint>
#include <tuple>

namespace generated {
struct Pair { int whole; double real; };
constexpr short steps[12] = {3, -1, 4, 1, -5, 9, 2, 6, -5, 35, 8, 97};
template <class T> T divide(T a, T b) { return b == 0 || b == T(-1) ? a : a / b; }
template <class T> T rest(T a, T b) { return b == 0 || b == T(-1) ? b : a % b; }
template <class To, class From> To to(From x) {
  if constexpr (std::is_floating_point_v<From> && std::is_integral_v<To>) {
    if (!(x > -1e6 && x < 1e6)) return 1;
    return static_cast<To>(static_cast<int>(x));
  }
  return static_cast<To>(x);
}
template <class T> void nudge(T& x, T& y) { if (x < y) std::swap(x, y); else x = y + 1; }
template <class T> T& either(bool first, T& a, T& b) { if (first) return a; return b; }
)";

class Generator {
 public:
  explicit Generator(std::uint64_t seed) : random_(seed) {}

  std::string function(int number) {
    variables_.clear();
    std::vector<std::string> parameters;
    for (int k = 1 + below(4); k > 0; --k) {
      const int type = below(type_count);
      parameters.push_back(fmt::format("{} {}", types[type], declare(type)));
    }
    results_ = {below(type_count), first_wide + below(type_count - first_wide)};
    std::string body = "  int cells[4] = {1, 2};\n  Pair pair = {7, 0.5};\n";
    variables_.insert(variables_.end(), {{"pair.whole", 4}, {"pair.real", 9}});
    for (int k = 0; k < 3; ++k) body += "  " + declaration();
    for (int k = 4 + below(4); k > 0; --k) body += statement(1, false, false);
    // Most variables reach the result, so that little is dropped as unused.
    body += "  unsigned digest = cells[0] + 3U * cells[1] + 5U * cells[2] + 7U * cells[3];\n";
    for (const Variable& each : variables_)
      body += fmt::format("  digest = 31 * digest + to<unsigned>({});\n", each.name);
    const std::string last = expression(results_[0], 2);
    return fmt::format(
        "INGOT_FUNCTION std::tuple<{}, {}, unsigned> f{}({}) {{\n{}  return {{{}, {}, "
        "digest}};\n}}\n",
        types[results_[0]], types[results_[1]], number, fmt::join(parameters, ", "), body, last,
        expression(results_[1], 2));
  }

 private:
  struct Variable {
    std::string name;
    int type;
    bool is_counter = false;
  };

  int below(std::size_t count) { return static_cast<int>(random_() % count); }
  const char* one_of(std::initializer_list<const char*> words) {
    return words.begin()[below(words.size())];
  }
  std::string declare(int type, bool is_counter = false) {
    return variables_.emplace_back(Variable{fmt::format("v{}", ++names_), type, is_counter}).name;
  }
  Variable writable() {
    const Variable& chosen = variables_[below(variables_.size())];
    return chosen.is_counter || below(5) == 0
               ? Variable{fmt::format("cells[{} & 3]", expression(4, 1)), 4}
               : chosen;
  }

  std::string leaf() {
    if (below(4) == 0)
      return one_of({"0", "1", "-3", "7U", "255", "0.25f", "-1.5", "4000000000L", "true"});
    return variables_[below(variables_.size())].name;
  }

  std::string test(int depth) {
    const int type = below(type_count);
    const std::string a = depth > 0 && below(3) == 0 ? test(depth - 1) : "";
    if (!a.empty()) {
      const char* const join = one_of({"&&", "||", "&& !"});
      return fmt::format("({} {}{})", a, join, test(depth - 1));
    }
    const std::string left = expression(type, depth);
    const char* const comparison = one_of({"<", "<=", ">", ">=", "!="});
    return fmt::format("({} {} {})", left, comparison,
                       expression(below(2) == 0 ? type : below(type_count), depth));
  }

  std::string operation(int type, int depth) {
    const std::string a = expression(type, depth - 1);
    const std::string b = expression(type, depth - 1);
    const bool is_float = type >= first_float;
    switch (below(8)) {
      case 0: return fmt::format("{} ? {} : {}", test(depth - 1), a, b);
      case 1: return fmt::format("std::{}({}, {})", one_of({"min", "max"}), a, b);
      case 2:
        return is_float ? fmt::format("{} / {}", a, b)
                        : fmt::format("{}({}, {})", one_of({"divide", "rest"}), a, b);
      case 3:
        return is_float ? fmt::format("std::{}({})", one_of({"abs", "floor", "sqrt", "round"}), a)
                        : fmt::format("{} {} ({} & 7)", a, one_of({"<<", ">>"}), b);
      case 4:
        return is_float ? "-" + a : fmt::format("{} {} {}", a, one_of({"&", "|", "^", "& ~"}), b);
      case 5:
        return fmt::format("{}[to<unsigned>({}) % 4] + steps[to<unsigned>({}) % 12]",
                           one_of({"cells", "steps"}), a, b);
      default: return fmt::format("{} {} {}", a, one_of({"+", "-", "*"}), b);
    }
  }

  std::string expression(int type, int depth) {
    const int inner = below(3) == 0 || type == 0 ? 1 + below(type_count - 1) : type;
    return fmt::format("to<{}>({})", types[type],
                       depth <= 0 || below(5) == 0 ? leaf() : operation(inner, depth));
  }

  std::string declaration() {
    const int type = below(type_count);
    const std::string value = expression(type, 2);
    return fmt::format("{} {} = {};\n", types[type], declare(type), value);
  }

  std::string block(int depth, bool in_loop, bool in_switch) {
    const std::size_t outer = variables_.size();
    std::string text = "{\n";
    for (int k = 1 + below(3); k > 0; --k) text += statement(depth + 1, in_loop, in_switch);
    variables_.resize(outer);
    return text + std::string(std::size_t{2} * depth, ' ') + "}";
  }

  std::string loop(int depth) {
    const std::string limit =
        below(2) == 0 ? std::to_string(below(5)) : fmt::format("({} & 7)", expression(4, 1));
    const std::string n = declare(4, true);
    const std::string body = block(depth, true, false);
    const std::string more = test(1);
    variables_.pop_back();
    switch (below(3)) {
      case 0: return fmt::format("for (int {0} = 0; {0} < {1}; ++{0}) {2}\n", n, limit, body);
      case 1:
        return fmt::format("{{ int {0} = 0; while ({0}++ < {1} && {3}) {2} }}\n", n, limit, body,
                           more);
      default:
        return fmt::format("{{ int {0} = 0; do {2} while (++{0} < {1}); }}\n", n, limit, body);
    }
  }

  std::string choice(int depth, bool in_loop) {
    std::string text = fmt::format("switch ({} & 7) {{", expression(4, 1));
    for (const char* label : {"case 0: case 5:", "default:", "case 1:", "case 2:"}) {
      if (below(4) == 0) continue;
      text += fmt::format(" {} {}", label, block(depth, in_loop, true));
      text += one_of({"", " break;"});
    }
    return text + " }\n";
  }

  std::string jump(bool in_loop, bool in_switch) {
    std::string text = "if " + test(1);
    if (in_loop && below(3) == 0) return text + " continue;\n";
    if ((in_loop || in_switch) && below(4) > 0) return text + " break;\n";
    text += fmt::format(" if ({} % 4 == 1)", expression(5, 1));
    text += fmt::format(" return {{{}, ", expression(results_[0], 1));
    return text + expression(results_[1], 1) + ", 0};\n";
  }

  std::string change() {
    const Variable target = writable();
    const Variable other = writable();
    const std::string value = expression(target.type, 2);
    if (target.type == 0) return fmt::format("{} = {};\n", target.name, value);
    if (other.type == target.type && below(2) == 0) {
      return below(2) == 0 ? fmt::format("nudge({}, {});\n", target.name, other.name)
                           : fmt::format("either({}, {}, {}) = {};\n", test(0), target.name,
                                         other.name, value);
    }
    if (below(6) == 0) return fmt::format("{}{};\n", target.name, one_of({"++", "--"}));
    return fmt::format("{} {} {};\n", target.name, one_of({"=", "+=", "-=", "*="}), value);
  }

  std::string statement(int depth, bool in_loop, bool in_switch) {
    const std::string indent(std::size_t{2} * depth, ' ');
    switch (below(depth > 2 ? 5 : 10)) {
      case 0: return indent + declaration();
      case 1: return indent + jump(in_loop, in_switch);
      case 5:
      case 6: {
        std::string text = indent + "if " + test(1) + " ";
        text += block(depth, in_loop, in_switch);
        return text + (below(2) == 0 ? " else " + block(depth, in_loop, in_switch) : "") + "\n";
      }
      case 7:
      case 8: return indent + loop(depth);
      case 9: return indent + choice(depth, in_loop);
      default: return indent + change();
    }
  }

  std::mt19937_64 random_;
  std::vector<Variable> variables_;
  std::array<int, 2> results_ = {};
  int names_ = 0;
};

}  // namespace

int main(int argc, char** argv) {
  if (argc != 3) return 2;
  Generator generator(std::stoull(argv[1]));
  const int count = std::stoi(argv[2]);
  std::string list;
  fmt::print("{}", helpers);
  for (int k = 0; k < count; ++k) {
    fmt::print("\n{}constexpr auto native_f{} = f{};\n", generator.function(k), k, k);
    list += fmt::format(" ROW(f{})", k);
  }
  fmt::print("}}\n\n#define GENERATED(ROW){}\n", list);
}
