// Reads a routine's text, and checks all that the compiler and the interpreter rely on.
#include <algorithm>
#include <bit>
#include <charconv>
#include <map>
#include <utility>

#include "jit/routine/routine.h"
#include "jit/support/fail.h"
#include "jit/support/shape.h"
#include "jit/support/types.h"

namespace ingot::jit {
namespace {

using Kind = Expression::Kind;

constexpr int most_depth = 256;
constexpr std::size_t most_bytes = 64 << 20;
constexpr std::size_t longest_name = 1024;

bool is_digit(char c) { return c >= '0' && c <= '9'; }
bool is_letter(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_'; }
/// Names go unescaped into comments of generated source, and into strings of DOT.
bool is_in_word(char c) { return is_letter(c) || is_digit(c) || c == '.' || c == '-' || c == '+'; }

std::optional<DType> type_named(std::string_view name) {
  const auto* const found =
      std::ranges::find(all_types, name, [](DType type) { return to_string(type); });
  return found == std::end(all_types) || is_half(*found) ? std::nullopt : std::optional(*found);
}

class Parser {
 public:
  explicit Parser(std::string_view text) : text_(text) { advance(); }

  Routine run() && {
    require(text_.size() <= most_bytes, "the text has more than 64 MiB");
    expect("ingot");
    expect("function");
    require(accept("1"), "this version of the format needs a newer Ingot");
    routine_.name = name();
    list("(", ")", [&] { routine_.add_parameter(named(true)); });
    expect("-");
    expect(">");
    list("(", ")", [&] { routine_.add_result(named(false)); });
    require(routine_.outputs > 0, "there is no result");
    while (accept("const")) constant_table();
    require(routine_.variables.size() + routine_.tables.size() <= most_routine_arrays,
            fmt::format("a function has at most {} parameters, results and tables",
                        most_routine_arrays));
    for (int k = 0; const Routine::Named& each : routine_.variables)
      declare(variables_, each.name, k++);
    for (int k = 0; const Routine::Table& each : routine_.tables)
      declare(tables_, each.named.name, k++);
    routine_.body = block("", 0);
    routine_.weight = weight_of(routine_.body);
    return std::move(routine_);
  }

 private:
  using Names = std::map<std::string, int, std::less<>>;

  void require(bool condition, std::string_view otherwise) const {
    if (condition) return;
    const auto line = 1 + std::ranges::count(text_.substr(0, end_), '\n');
    std::string near(token_.substr(0, 40));
    if (near.size() == 1 && (near[0] < ' ' || near[0] > '~'))
      near = fmt::format("\\x{:02x}", static_cast<unsigned char>(near[0]));
    fail<ArgumentError>("bad lifted function, on line {} near '{}': {}", line, near, otherwise);
  }

  std::string_view advance() {
    const std::size_t start = std::min(text_.find_first_not_of(" \t\r\n", end_), text_.size());
    for (end_ = start; end_ < text_.size() && is_in_word(text_[end_]);) ++end_;
    if (end_ == start && start < text_.size()) ++end_;
    return std::exchange(token_, text_.substr(start, end_ - start));
  }

  bool accept(std::string_view token) {
    if (token_ != token) return false;
    advance();
    return true;
  }

  void expect(std::string_view token) {
    if (!accept(token)) require(false, fmt::format("expected '{}'", token));
  }

  void list(std::string_view open, std::string_view close, const std::function<void()>& entry) {
    expect(open);
    for (bool first = true; !accept(close); first = false) {
      if (!first) expect(",");
      entry();
    }
  }

  std::string name() {
    require(!token_.empty() && is_letter(token_[0]), "expected a name");
    require(token_.size() <= longest_name, "a name has at most 1024 characters");
    return std::string(advance());
  }

  DType type(bool may_be_complex = false) {
    const std::optional<DType> found = type_named(token_);
    require(found && (may_be_complex || !is_complex(*found)), "expected a type");
    advance();
    return *found;
  }

  template <class T, class... Base>
  T digits(std::size_t skipped = 0, Base... base) {
    T value = 0;
    const char* const end = token_.data() + token_.size();
    const auto [stop, error] = std::from_chars(token_.data() + skipped, end, value, base...);
    require(error == std::errc() && stop == end, "expected a number of this type");
    advance();
    return value;
  }

  std::int64_t count(std::int64_t low, std::int64_t high) {
    const auto value = digits<std::int64_t>();
    require(value >= low && value <= high, "the number before is out of range");
    return value;
  }

  std::uint64_t number(DType type) {
    const std::uint64_t mask = ~std::uint64_t{0} >> (64 - bits_of(type));
    if (is_float(type) && token_.starts_with("0x"))
      return type == float32 ? digits<std::uint32_t>(2, 16) : digits<std::uint64_t>(2, 16);
    if (type == float32) return std::bit_cast<std::uint32_t>(digits<float>());
    if (type == float64) return std::bit_cast<std::uint64_t>(digits<double>());
    if (type == uint64) return digits<std::uint64_t>();
    if (type == bool_) return count(0, 1);
    return count(lowest(type), static_cast<std::int64_t>(highest(type))) & mask;
  }

  Routine::Named named(bool may_be_table) {
    Routine::Named result = {name(), bool_};
    expect(":");
    result.type = type(true);
    if (may_be_table && accept("[")) {
      result.rank = static_cast<int>(count(1, max_rank));
      expect("]");
    }
    return result;
  }

  void constant_table() {
    Routine::Named table = named(false);
    require(!is_complex(table.type), "a constant table is real");
    table.rank = 1;
    expect("=");
    std::vector<std::uint64_t> values;
    list("[", "]", [&] { values.push_back(number(table.type)); });
    require(!values.empty(), "the table before is empty");
    routine_.add_table(table, std::move(values));
  }

  void declare(Names& names, const std::string& name, int number) const {
    if (!names.emplace(name, number).second)
      require(false, fmt::format("'{}' is declared twice", name));
  }

  int find(const Names& names, const std::string& name) const {
    const auto found = names.find(name);
    if (found == names.end()) require(false, fmt::format("'{}' is not declared here", name));
    return found->second;
  }

  Expression index(int depth) {
    Expression result = expression(depth);
    require(result.type == int32 || result.type == int64, "an index is int32 or int64");
    return result;
  }

  Expression load(const std::string& table, int depth) {
    Expression result = {.kind = Kind::load, .number = find(tables_, table)};
    list("[", "]", [&] { result.operands.push_back(index(depth)); });
    const Routine::Named& named = routine_.tables[result.number].named;
    require(std::ssize(result.operands) == named.rank, "a table takes an index for each axis");
    result.type = named.type;
    return result;
  }

  /// What stands between the brackets of a form whose arguments are not all expressions.
  std::optional<Expression> special_form(const std::string& form, int depth) {
    if (const std::optional<DType> to = type_named(form); to && !is_complex(*to)) {
      if (token_.empty() || !is_letter(token_[0])) {
        return Expression{.type = *to, .number = static_cast<std::int64_t>(number(*to))};
      }
      return Expression{Kind::apply, Op::astype, *to, 0, {expression(depth)}};
    }
    if (form == "bitcast") {
      Expression operand = expression(depth);
      expect(",");
      const DType to = type();
      require(to != bool_ && operand.type != bool_ && bytes_of(to) == bytes_of(operand.type),
              "a bitcast is between numbers of one size");
      return Expression{Kind::apply, Op::bitcast, to, 0, {std::move(operand)}};
    }
    if (form == "extent") {
      const int table = find(tables_, name());
      expect(",");
      const Expression axis = {.type = int32,
                               .number = count(0, routine_.tables[table].named.rank - 1)};
      return Expression{Kind::extent, Op::positive, int64, table, {axis}};
    }
    if (form != "checked") return std::nullopt;
    Expression operand = index(depth);
    expect(",");
    const std::int64_t extent = count(1, INT32_MAX);
    expect(",");
    routine_.checks.push_back({name(), -1, extent});
    return Expression{
        Kind::checked, Op::positive, int32, std::ssize(routine_.checks) - 1, {std::move(operand)}};
  }

  Expression apply(const std::string& form, std::vector<Expression> operands) const {
    require(!operands.empty(), "there are no operands");
    const DType type = operands.back().type;
    const bool chooses = form == "pick" || form == "select";
    require(std::all_of(operands.begin() + chooses, operands.end(),
                        [&](const Expression& each) { return each.type == type; }),
            "the operands differ in type");
    if (form == "pick") {
      require(operands.size() > 1 && operands[0].type == int32, "pick takes an int32 and choices");
      return {Kind::pick, Op::positive, type, 0, std::move(operands)};
    }
    const OpInfo* const op = std::ranges::find(op_table, form, &OpInfo::name);
    require(op != std::end(op_table) && (is_public(op->op) || op->op == Op::select ||
                                         op->op == Op::quotient || op->op == Op::modulo),
            fmt::format("there is no operation '{}'", form));
    require(std::ssize(operands) == op->arity && (!chooses || operands[0].type == bool_) &&
                op->kinds.find("bifc"[static_cast<int>(kind_of(type))]) != std::string_view::npos,
            fmt::format("'{}' does not take these operands", form));
    return {Kind::apply, op->op, op->rule == TypeRule::predicate ? bool_ : type, 0,
            std::move(operands)};
  }

  Expression expression(int depth) {
    require(++depth < most_depth, "the nesting is too deep");
    const std::string first = name();
    if (token_ == "[") return load(first, depth);
    if (!accept("(")) {
      const int variable = find(variables_, first);
      return {Kind::variable, Op::positive, routine_.variables[variable].type, variable};
    }
    if (std::optional<Expression> special = special_form(first, depth)) {
      expect(")");
      return std::move(*special);
    }
    std::vector<Expression> operands;
    while (operands.empty() || accept(",")) operands.push_back(expression(depth));
    expect(")");
    return apply(first, std::move(operands));
  }

  Statement control(Statement::Kind kind, int depth) {
    Statement result = {kind, expression(depth)};
    require(result.value.type == bool_, "a condition is bool");
    expect("{");
    result.body = block("}", depth);
    if (kind == Statement::Kind::branch && accept("else")) {
      expect("{");
      result.otherwise = block("}", depth);
    }
    return result;
  }

  Statement assignment(int depth) {
    const std::string target = name();
    const std::optional<DType> declared = accept(":") ? std::optional(type()) : std::nullopt;
    expect("=");
    Expression value = expression(depth);
    if (declared) {
      declare(variables_, target, static_cast<int>(routine_.variables.size()));
      routine_.variables.push_back({target, *declared});
    }
    const int variable = find(variables_, target);
    require(value.type == routine_.variables[variable].type,
            "the value before differs in type from its variable");
    return {Statement::Kind::assign, std::move(value), variable};
  }

  Block block(std::string_view close, int depth) {
    require(++depth < most_depth, "the nesting is too deep");
    const std::size_t outer = routine_.variables.size();
    Block result;
    while (!accept(close)) {
      if (accept("if")) {
        result.push_back(control(Statement::Kind::branch, depth));
      } else {
        result.push_back(accept("while") ? control(Statement::Kind::loop, depth)
                                         : assignment(depth));
      }
    }
    for (const Routine::Named& local : std::span(routine_.variables).subspan(outer))
      variables_.erase(local.name);
    return result;
  }

  std::string_view text_;
  std::string_view token_;
  std::size_t end_ = 0;
  Routine routine_;
  Names variables_;
  Names tables_;
};

}  // namespace

Routine parse_routine(std::string_view text) { return Parser(text).run(); }

}  // namespace ingot::jit
