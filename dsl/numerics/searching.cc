// Finds values in a sorted array.
#include <ingot/creation.h>
#include <ingot/elementwise.h>
#include <ingot/gather.h>
#include <ingot/manipulation.h>
#include <ingot/reductions.h>
#include <ingot/sorting.h>
#include <ingot/views.h>

#include <cmath>

#include "dsl/ops/accumulation.h"
#include "dsl/ops/at_once.h"
#include "dsl/ops/positions.h"
#include "dsl/ops/primitives.h"
#include "runtime/support/float_mode.h"
#include "runtime/support/graph_lock.h"

namespace ingot {
namespace {

/// So many searches take about as long as recording their steps would.
constexpr std::int64_t few_searches = 512;

/// Whether `a` sorts before `b`.
Array precedes(const Array& a, const Array& b) {
  if (jit::is_complex(a.dtype()) || jit::is_complex(b.dtype())) {
    const Array by_parts =
        precedes(real(a), real(b)) || (!precedes(real(b), real(a)) && precedes(imag(a), imag(b)));
    return select(isnan(a) == isnan(b), by_parts, isnan(b));
  }
  return jit::is_float(b.dtype()) ? !(a >= b) && a == a : a < b;
}

Array as_array(std::string_view caller, const Operand& x, const Operand& beside) {
  const Operand both[] = {x, beside};
  runtime::Device& device = dsl::common_device(caller, both);
  if (x.array() != nullptr) return *x.array();
  const DType type = dsl::promote(both);
  if (jit::is_integer(x.scalar().dtype()) && jit::is_integer(type)) {
    // It is only compared, so it need not fit the type beside it.
    const double number = dsl::to_double(x.scalar());
    if (number < static_cast<double>(jit::lowest(type)) ||
        number > static_cast<double>(jit::highest(type)))
      return dsl::wrap(dsl::convert(caller, x, x.scalar().dtype(), device));
  }
  // A narrow float would round an integer to one of its neighbours.
  const bool rounds = jit::is_integer(x.scalar().dtype()) && jit::is_float(type) && type != float64;
  const DType wide = std::abs(dsl::to_double(x.scalar())) <= 0x1p24 ? float32 : float64;
  return dsl::wrap(dsl::convert(caller, x, rounds ? wide : type, device));
}

/// It takes the steps that `searchsorted` records.
template <class T>
std::int64_t position_in(const T* table, std::int64_t count, std::int64_t stride, T wanted,
                         Side side) {
  const auto comes_before = [](T a, T b) { return !(a >= b) && !std::isnan(a); };
  const auto is_passed = [&](std::int64_t position) {
    const T element = table[position * stride];
    return side == Side::left ? comes_before(element, wanted) : !comes_before(wanted, element);
  };
  std::int64_t first = 0;
  for (; count > 1; count -= count / 2) first += is_passed(first + count / 2) ? count / 2 : 0;
  return first + is_passed(first);
}

/// Nothing unless there are few values, of the table's type.
std::optional<Array> search_at_once(const Array& table, const Array& wanted, Side side) {
  if (!dsl::acts_at_once(table) || wanted.device() != table.device() ||
      wanted.dtype() != table.dtype() || wanted.size() > few_searches || table.size() == 0)
    return std::nullopt;
  return jit::visit_type(table.dtype(), [&]<class T>(T /*type*/) -> std::optional<Array> {
    if constexpr (std::is_arithmetic_v<T> && !std::is_same_v<T, bool>) {
      const std::vector<T> values = wanted.to_vector<T>();
      eval(table);
      std::vector<std::int64_t> positions;
      positions.reserve(values.size());
      {
        const std::scoped_lock lock(runtime::graph_lock());
        const dsl::Node& node = dsl::node_of(table);
        const auto* const first = node.placement() != nullptr
                                      ? reinterpret_cast<const T*>(dsl::plain_memory(node))
                                      : nullptr;
        if (first == nullptr) return std::nullopt;
        const runtime::IeeeMode mode;
        for (const T value : values)
          positions.push_back(
              position_in(first, node.size(), node.placement()->strides[0], value, side));
      }
      if (wanted.ndim() == 0)
        return dsl::wrap(dsl::Node::number(dsl::node_of(table).device(), int64, positions[0]));
      return array(positions.data(), wanted.shape(), int64, table.device());
    }
    return std::nullopt;
  });
}

/// Whether each integer is in a table, by a mark for every number that the table spans.
/// Nothing if there would be too many marks, or if the table's limits cannot be read.
std::optional<Array> find_by_marks(const Array& table, const Array& wanted) {
  const auto fits = [](const Array& x) {
    return jit::is_integer(x.dtype()) && x.dtype() != uint64;
  };
  const std::int64_t elements = table.size() + wanted.size();
  if (!dsl::acts_at_once(table) || !fits(table) || !fits(wanted) || elements <= few_searches)
    return std::nullopt;
  const Array numbers = astype(table, int64);
  const auto ends = stack({min(numbers), max(numbers)}).to_vector<std::int64_t>();
  const std::uint64_t distance = static_cast<std::uint64_t>(ends[1]) - ends[0];
  if (distance > 4 * static_cast<std::uint64_t>(elements)) return std::nullopt;
  const auto beyond = static_cast<std::int64_t>(distance + 1);
  const Array marks = dsl::put_at(zeros(beyond + 1, bool_, table.device()), numbers - ends[0],
                                  ones_like(numbers, bool_));
  const Array x = astype(wanted, int64);
  return dsl::look_up(marks, select(x >= ends[0] && x <= ends[1], x - ends[0], beyond));
}

}  // namespace

Array searchsorted(const Array& x1, const Operand& x2, const SearchSortedOptions& options) {
  if (x1.ndim() != 1)
    fail<ShapeError>("searchsorted: shape {} is not of one axis", to_string(x1.shape()));
  if (options.sorter && options.sorter->shape() != x1.shape()) {
    fail<ShapeError>("searchsorted: a sorter of shape {} does not fit shape {}",
                     to_string(options.sorter->shape()), to_string(x1.shape()));
  }
  const Array table = options.sorter ? take(x1, *options.sorter) : x1;
  const Array wanted = as_array("searchsorted", x2, x1);
  if (std::optional<Array> found = search_at_once(table, wanted, options.side))
    return *std::move(found);
  const auto is_passed = [&](const Array& position) {
    const Array element = dsl::look_up(table, position);
    return options.side == Side::left ? precedes(element, wanted) : !precedes(wanted, element);
  };
  // Every search takes the same steps, so the lanes stay together.
  Array first = zeros(wanted.shape(), dsl::position_type(table.size()), x1.device());
  for (std::int64_t count = table.size(); count > 1; count -= count / 2) {
    const Array middle = first + count / 2;
    first = select(is_passed(middle), middle, first);
  }
  return astype(table.size() == 0 ? first : first + is_passed(first), int64);
}

Array isin(const Operand& x1, const Operand& x2, const IsinOptions& options) {
  const Array wanted = as_array("isin", x1, x2);
  const Array unsorted = reshape(as_array("isin", x2, x1), -1);
  if (unsorted.size() == 0) return full(wanted.shape(), options.invert, bool_, wanted.device());
  if (const std::optional<Array> found = find_by_marks(unsorted, wanted))
    return options.invert ? !*found : *found;
  const Array table = sort(unsorted);
  const Array nearest = take(table, searchsorted(table, wanted), {.mode = IndexMode::clip});
  return options.invert ? nearest != wanted : nearest == wanted;
}

}  // namespace ingot
