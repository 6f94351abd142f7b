// A till that lets its users type formulas for the price of each order. The orders stay in the
// application's packed records, and no formula can hang it or use up its memory.
#include <fmt/core.h>
#include <ingot/ingot.h>

#include <map>
#include <string>
#include <vector>

namespace ig = ingot;

namespace {

struct [[gnu::packed]] Order {
  bool is_member;
  std::int16_t quantity;
  float unit_price;
  double total;
};

/// Sets each order's total, or shows the user what is wrong.
bool apply_formula(const std::string& formula, std::vector<Order>& orders) {
  const std::map<std::string, ig::Field> columns = {{"is_member", {orders, &Order::is_member}},
                                                    {"quantity", {orders, &Order::quantity}},
                                                    {"unit_price", {orders, &Order::unit_price}}};
  fmt::print("> {}\n", formula);
  try {
    const ig::Program program(formula);
    std::vector<ig::Program::Input> inputs;
    for (const std::string& name : program.inputs()) {
      if (columns.contains(name)) inputs.push_back({name, columns.at(name).values()});
    }
    const ig::StopScope deadline(std::chrono::seconds(10));
    const ig::Checking checking;
    ig::Field(orders, &Order::total).assign(program.run(inputs, {.max_bytes = 64 << 20})[0]);
    return true;
  } catch (const ig::Error& error) {
    const std::string_view message = error.what();
    const ig::SourceSpan span = error.span();
    fmt::print("  {}{} {}\n", std::string(std::max(span.column - 1, 0), ' '),
               std::string(span.length, '~'), message.substr(0, message.find('\n')));
    return false;
  }
}

}  // namespace

int main() {
  std::vector<Order> orders = {{true, 4, 2.5F, 0}, {false, 0, 10, 0}, {false, 12, 0.25F, 0}};
  const bool took_good = apply_formula("quantity * unit_price * where(is_member, 0.5, 1)", orders);
  bool took_bad = false;
  for (const char* formula :
       {"quantty * unit_price", "unit_price / quantity", "sum(ones((10**6, 10**6)))"})
    took_bad |= apply_formula(formula, orders);

  double sum = 0;
  for (const Order& order : orders) sum += order.total;
  fmt::print("the orders come to {}\n", sum);
  return took_good && !took_bad && sum == 8 ? 0 : 1;
}
