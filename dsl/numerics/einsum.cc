#include <ingot/creation.h>
#include <ingot/elementwise.h>
#include <ingot/products.h>
#include <ingot/reductions.h>
#include <ingot/views.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <string>

#include "dsl/ops/accumulation.h"
#include "dsl/ops/matrices.h"
#include "dsl/ops/positions.h"
#include "runtime/device/budget.h"

namespace ingot {
namespace {

/// An array with a label for each axis. The axes of an ellipsis are labelled 1, 2 and so on, from
/// the last.
struct Term {
  Array array;
  std::string labels;

  [[nodiscard]] bool has(char label) const { return labels.find(label) != std::string::npos; }
  [[nodiscard]] Shape axes_of(std::string_view wanted) const {
    Shape axes;
    for (const char label : wanted) axes.push_back(labels.find(label));
    return axes;
  }
};

bool is_letter(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); }

std::string labels_where(std::string labels, auto keep) {
  std::erase_if(labels, [&](char label) { return !keep(label); });
  return labels;
}

class Einsum {
 public:
  Einsum(std::string_view subscripts, const std::vector<Array>& arrays) : subscripts_(subscripts) {
    std::string text = labels_where(std::string(subscripts), [](char c) { return c != ' '; });
    const std::size_t arrow = text.find("->");
    const std::string inputs = text.substr(0, arrow);
    if (const std::size_t count = std::ranges::count(inputs, ',') + 1; count != arrays.size())
      refuse<ArgumentError>(
          fmt::format("describes {} arrays, but there are {}", count, arrays.size()));
    for (std::size_t start = 0; const Array& x : arrays) {
      const std::size_t end = inputs.find(',', start);
      add_input(inputs.substr(start, end - start), x);
      type_ = result_type(type_, x.dtype());
      start = end + 1;
    }
    output_ =
        arrow == std::string::npos ? implicit_output() : explicit_output(text.substr(arrow + 2));
  }

  Array run() {
    for (Term& term : terms_) {
      if (term.array.dtype() != type_) term.array = astype(term.array, type_);
      term.array = dsl::widened(term.array);
      drop_broadcast_axes(term);
      take_diagonals(term);
    }
    for (Term& term : terms_) sum_lone_axes(term);
    while (terms_.size() > 1) contract_cheapest_pair();
    const Term& all = terms_[0];
    return astype(all.labels == output_ ? all.array : permute_dims(all.array, all.axes_of(output_)),
                  type_);
  }

 private:
  template <class E>
  [[noreturn]] void refuse(std::string_view reason) const {
    fail<E>("einsum: '{}' {}", subscripts_, reason);
  }

  /// Gives an ellipsis, if there is one, `covered` axes.
  [[nodiscard]] std::string expanded(std::string written, std::int64_t covered) const {
    const std::size_t dots = written.find("...");
    if (dots != std::string::npos) written.erase(dots, 3);
    if (!std::ranges::all_of(written, is_letter))
      refuse<ArgumentError>(
          "may hold only letters, commas, one '->', and one '...' for each array");
    for (char label = 1; dots != std::string::npos && label <= covered; ++label)
      written.insert(dots, 1, label);
    return written;
  }

  void add_input(const std::string& written, const Array& x) {
    if (!terms_.empty())
      dsl::check_same_device("einsum", dsl::node_of(terms_[0].array), dsl::node_of(x));
    const std::int64_t covered = x.ndim() - std::ranges::count_if(written, is_letter);
    const Term& term = terms_.emplace_back(Term{x, expanded(written, covered)});
    if (std::ssize(term.labels) != x.ndim())
      refuse<ShapeError>(
          fmt::format("labels an array of shape {} with '{}'", to_string(x.shape()), written));
    widest_ellipsis_ = std::max(widest_ellipsis_, covered);
    for (int axis = 0; const char label : term.labels) {
      const std::int64_t own = x.shape()[axis++];
      const bool is_repeat = term.labels.find(label) + 1 < static_cast<std::size_t>(axis);
      std::int64_t& known = extents_.try_emplace(label, own).first->second;
      const std::int64_t other = is_repeat ? x.shape()[term.labels.find(label)] : known;
      if (own != other && (is_repeat || (own != 1 && other != 1))) {
        refuse<ShapeError>(fmt::format("gives '{}' the extents {} and {}",
                                       is_letter(label) ? std::string(1, label) : "...", other,
                                       own));
      }
      if (known == 1) known = own;
    }
  }

  [[nodiscard]] std::string implicit_output() const {
    std::string output = expanded("...", widest_ellipsis_);
    for (const auto& [label, extent] : extents_) {
      std::int64_t uses = 0;
      for (const Term& term : terms_) uses += std::ranges::count(term.labels, label);
      if (is_letter(label) && uses == 1) output += label;
    }
    return output;
  }

  [[nodiscard]] std::string explicit_output(const std::string& written) const {
    std::string output = expanded(written, widest_ellipsis_);
    if (widest_ellipsis_ > 0 && written.find("...") == std::string::npos)
      refuse<ArgumentError>("needs '...' after '->', for the axes that it stands for");
    for (const char label : output) {
      if (!extents_.contains(label))
        refuse<ArgumentError>(fmt::format("has '{}' only after '->'", label));
      if (std::ranges::count(output, label) > 1)
        refuse<ArgumentError>(fmt::format("repeats '{}' after '->'", label));
    }
    return output;
  }

  void drop_broadcast_axes(Term& term) const {
    for (int axis = term.array.ndim() - 1; axis >= 0; --axis) {
      if (term.array.shape()[axis] == extents_.at(term.labels[axis])) continue;
      term.array = squeeze(term.array, axis);
      term.labels.erase(axis, 1);
    }
  }

  static void take_diagonals(Term& term) {
    for (std::size_t axis = 0; axis < term.labels.size();) {
      const char label = term.labels[axis];
      const std::size_t twin = term.labels.find(label, axis + 1);
      if (twin == std::string::npos) {
        ++axis;
        continue;
      }
      term.array = dsl::diagonal(moveaxis(term.array, {axis, twin}, {-2, -1}), 0);
      term.labels.erase(twin, 1).erase(axis, 1).push_back(label);
    }
  }

  /// Whether the result, or a term other than these, has the label.
  [[nodiscard]] bool is_needed(char label, const Term& a, const Term& b) const {
    return output_.find(label) != std::string::npos ||
           std::ranges::any_of(terms_, [&](const Term& term) {
             return &term != &a && &term != &b && term.has(label);
           });
  }

  void sum_lone_axes(Term& term) const {
    const std::string lone =
        labels_where(term.labels, [&](char label) { return !is_needed(label, term, term); });
    if (lone.empty()) return;
    term.array = sum(term.array, {.axis = term.axes_of(lone), .dtype = term.array.dtype()});
    term.labels = labels_where(term.labels,
                               [&](char label) { return lone.find(label) == std::string::npos; });
  }

  [[nodiscard]] Term contract(const Term& a, const Term& b) const {
    const std::string batch =
        labels_where(a.labels, [&](char c) { return b.has(c) && is_needed(c, a, b); });
    const std::string summed =
        labels_where(a.labels, [&](char c) { return b.has(c) && !is_needed(c, a, b); });
    const std::string rows = labels_where(a.labels, [&](char c) { return !b.has(c); });
    const std::string columns = labels_where(b.labels, [&](char c) { return !a.has(c); });
    const Array left =
        dsl::grouped(a.array, {a.axes_of(batch), a.axes_of(rows), a.axes_of(summed)});
    const Array right =
        dsl::grouped(b.array, {b.axes_of(batch), b.axes_of(summed), b.axes_of(columns)});
    Shape shape;
    for (const char label : batch + rows + columns) shape.push_back(extents_.at(label));
    return {reshape(summed.empty() ? left * right : matmul(left, right), shape),
            batch + rows + columns};
  }

  [[nodiscard]] double size_of_product(const Term& a, const Term& b) const {
    double size = 1;
    for (const auto& [label, extent] : extents_) {
      if ((a.has(label) || b.has(label)) && is_needed(label, a, b))
        size *= static_cast<double>(extent);
    }
    return size;
  }

  void contract_cheapest_pair() {
    std::tuple<double, std::size_t, std::size_t> best = {HUGE_VAL, 0, 1};
    for (std::size_t second = 1; second < terms_.size(); ++second) {
      for (std::size_t first = 0; first < second; ++first)
        best = std::min(best, {size_of_product(terms_[first], terms_[second]), first, second});
    }
    const auto [size, first, second] = best;
    terms_[first] = contract(terms_[first], terms_[second]);
    terms_.erase(terms_.begin() + static_cast<std::ptrdiff_t>(second));
  }

  std::string_view subscripts_;
  std::vector<Term> terms_;
  std::map<char, std::int64_t> extents_;
  std::int64_t widest_ellipsis_ = 0;
  std::string output_;
  DType type_ = bool_;
};

}  // namespace

Array einsum(std::string_view subscripts, const std::vector<Array>& operands) {
  // It weighs every pair before each product.
  runtime::charge(runtime::step_work * std::pow(operands.size(), 3));
  return Einsum(subscripts, operands).run();
}

}  // namespace ingot
