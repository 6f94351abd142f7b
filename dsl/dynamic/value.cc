#include "dsl/dynamic/value.h"

#include <algorithm>
#include <limits>

#include "dsl/dynamic/confinement.h"
#include "jit/support/fail.h"
#include "jit/support/types.h"

namespace ingot::dynamic {
namespace {

constexpr int max_depth = 64;
constexpr std::int64_t max_items = std::int64_t{1} << 24;

std::string_view name_of(Sequence::Type type) {
  constexpr std::string_view names[] = {"tuple", "list", "range"};
  return names[static_cast<int>(type)];
}

void check_weight(Wide size) {
  if (size > max_items) {
    fail<ArgumentError>("a tuple or list holds at most {} items; use an array for more", max_items);
  }
}

/// No sequence that a run makes outlives it.
std::shared_ptr<Sequence> share(Sequence sequence) {
  runtime::Budget* const budget = runtime::Budget::current();
  if (budget == nullptr) return std::make_shared<Sequence>(std::move(sequence));
  const double bytes = sequence.bytes();
  budget->require_room(bytes);
  budget->hold(bytes);
  return {new Sequence(std::move(sequence)), [budget](const Sequence* done) {
            budget->hold(-done->bytes());
            delete done;
          }};
}

}  // namespace

void refuse_overflow() {
  fail<OverflowError>("the integer result is outside -2**63 to 2**64 - 1; use a float for more");
}

Whole::Whole(Wide value) : bits_(static_cast<std::uint64_t>(value)), negative_(value < 0) {
  if (this->value() != value) refuse_overflow();
}

Value::Value(Sequence sequence) : sequence_(share(std::move(sequence))), tag_(tag_of<Sequence>) {}

void Value::drop_sequence() noexcept { sequence_.~Shared(); }

Value::Value(const Scalar& number) : Value() {
  switch (jit::kind_of(number.dtype())) {
    case jit::Kind::boolean: *this = number.integer() != 0; break;
    case jit::Kind::integer:
      *this = number.dtype() == uint64 ? Whole(number.integer())
                                       : Whole(static_cast<std::int64_t>(number.integer()));
      break;
    case jit::Kind::floating: *this = number.number().real(); break;
    case jit::Kind::complex: *this = number.number(); break;
  }
}

Value::Value(const Shape& shape) : Value() {
  std::vector<Value> extents;
  extents.reserve(shape.size());
  for (const std::int64_t extent : shape) extents.emplace_back(Whole(extent));
  *this = tuple(std::move(extents));
}

Value::Value(std::vector<Array> arrays)
    : Value(tuple({std::move_iterator(arrays.begin()), std::move_iterator(arrays.end())})) {}

std::optional<Wide> Value::integer() const {
  if (const auto* whole = get<Whole>()) return whole->value();
  if (const auto* truth = get<bool>()) return *truth ? 1 : 0;
  return std::nullopt;
}

long double Value::real() const {
  if (const auto whole = integer()) return static_cast<long double>(*whole);
  return *get<double>();
}

Complex Value::complex() const {
  const auto* number = get<Complex>();
  return number != nullptr ? *number : static_cast<double>(real());
}

Scalar Value::scalar() const {
  if (const auto* number = get<double>()) return *number;
  if (const auto* whole = get<Whole>()) {
    if (whole->value() < 0) return static_cast<std::int64_t>(whole->value());
    return static_cast<std::uint64_t>(whole->value());
  }
  if (const auto* truth = get<bool>()) return *truth;
  return *get<Complex>();
}

Sequence::Sequence(Type type, std::vector<Value> items)
    : items_(std::move(items)), size_(std::ssize(items_)), weight_(size_), type_(type) {
  for (const Value& item : items_) {
    if (const auto* inner = item.get<Sequence>()) {
      weight_ += inner->weight_;
      depth_ = std::max(depth_, inner->depth_ + 1);
    }
  }
  if (depth_ > max_depth) fail<ArgumentError>("tuples and lists nest at most {} deep", max_depth);
  check_weight(weight_);
}

bool Value::try_to_extend(const Value& more) {
  const auto* const items = more.get<Sequence>();
  if (!is<Sequence>() || items == nullptr || items == sequence_.get() ||
      sequence_.use_count() > 1 || items->type() != sequence_->type() ||
      items->type() == Sequence::Type::range)
    return false;
  sequence_->extend(*items);
  return true;
}

void Sequence::extend(const Sequence& more) {
  check_weight(weight_ + more.weight_);
  check_size(more.size_);
  const std::size_t needed = items_.size() + more.items_.size();
  const std::size_t capacity =
      needed > items_.capacity() ? std::max(needed, 2 * items_.size()) : items_.capacity();
  const double added =
      static_cast<double>((capacity - items_.capacity()) * sizeof(Value)) +
      static_cast<double>(std::ranges::count_if(more.items_, &Value::is<Array>)) * array_bytes;
  runtime::charge(0, added);
  items_.reserve(capacity);
  if (runtime::Budget* const budget = runtime::Budget::current()) budget->hold(added);
  items_.insert(items_.end(), more.items_.begin(), more.items_.end());
  size_ += more.size_;
  weight_ += more.weight_;
  depth_ = std::max(depth_, more.depth_);
}

Sequence Sequence::range(Wide start, Wide stop, Wide step) {
  if (step == 0) fail<ArgumentError>("range: the step cannot be 0");
  const Wide size = (stop - start + step - (step > 0 ? 1 : -1)) / step;
  if (size > std::numeric_limits<std::int64_t>::max()) {
    fail<ArgumentError>("range: more than 2**63 - 1 items");
  }
  Sequence range(Type::range, {});
  range.start_ = start;
  range.step_ = step;
  range.weight_ = range.size_ = static_cast<std::int64_t>(std::max<Wide>(size, 0));
  return range;
}

void Sequence::check_size(Wide size) {
  check_weight(size);
  charge_items(static_cast<std::int64_t>(size));
}

double Sequence::bytes() const {
  const auto arrays = std::ranges::count_if(items_, &Value::is<Array>);
  return static_cast<double>(sizeof(Sequence) + items_.capacity() * sizeof(Value)) +
         static_cast<double>(arrays) * array_bytes;
}

// Every walk over a sequence comes through here, and so is paid for.
Value Sequence::operator[](std::int64_t index) const {
  runtime::charge(runtime::item_work);
  if (type_ == Type::range) return Whole(start_ + (step_ * index));
  return items_[index];
}

std::vector<Value> Sequence::items() const {
  check_size(size_);
  std::vector<Value> all;
  all.reserve(size_);
  for (std::int64_t index = 0; index < size_; ++index) all.push_back((*this)[index]);
  return all;
}

Value tuple(std::vector<Value> items) { return Sequence(Sequence::Type::tuple, std::move(items)); }

std::string describe(const Value& value) {
  if (const auto* array = value.get<Array>()) {
    const std::string_view dtype = to_string(array->dtype());
    return fmt::format("{} {} array of shape {}", dtype.starts_with('i') ? "an" : "a", dtype,
                       to_string(array->shape()));
  }
  if (const auto* items = value.get<Sequence>()) return fmt::format("a {}", name_of(items->type()));
  if (const auto* truth = value.get<bool>()) return *truth ? "True" : "False";
  if (const auto* whole = value.get<Whole>()) return fmt::format("the integer {}", whole->value());
  if (const auto* number = value.get<double>()) {
    const std::string digits = fmt::format("{}", *number);
    const bool looks_whole = digits.find_first_of(".en") == std::string::npos;
    return fmt::format("the float {}{}", digits, looks_whole ? ".0" : "");
  }
  if (const auto* text = value.get<std::string_view>())
    return fmt::format("the string '{}'", *text);
  if (const auto* dtype = value.get<DType>()) return fmt::format("the dtype {}", to_string(*dtype));
  if (value.is<Complex>()) return "a complex number";
  if (value.is<Device>()) return "a device";
  if (value.is<const Callable*>()) return "a function";
  return value.is<Ellipsis>() ? "'...'" : "None";
}

}  // namespace ingot::dynamic
