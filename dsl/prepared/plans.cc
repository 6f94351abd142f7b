// How a replayer finds, makes and keeps its plans, at a call or ahead of it.
#include <algorithm>

#include "dsl/core/promotion.h"
#include "dsl/prepared/replayer.h"
#include "jit/support/fail.h"
#include "runtime/device/compile_mode.h"
#include "runtime/observe/events.h"

namespace ingot::detail {
namespace {

using dsl::Port;

/// For a function that needs a plan for each choice of its sizes.
constexpr double most_warmed = (1 << 16) + 1;

constexpr std::size_t most_unwarmed = 256;
/// A signature keeps its plan, so the first few get plans of their own.
constexpr std::size_t few_signatures = 4;

void check_layouts(std::span<const Port> ports, std::size_t arguments) {
  for (const Port& port : ports) {
    dsl::check_dtype("compile", port.type);
    std::ignore = Layout(port.footprint.strides).strides_for(port.footprint.shape);
  }
  for (const Port& port : ports.subspan(arguments)) {
    if (!runtime::has_distinct_elements(port.footprint.shape, port.footprint.strides))
      fail<ArgumentError>("into: elements of a destination may coincide");
  }
}

/// The first launch would read them, which a real-time call should not have to.
void read_settings() {
  std::ignore = threads();
  runtime::compile_mode_in_force();
  runtime::Event::are_wanted();
}

}  // namespace

Replayer::Replayer(const Replayer& other, Replayer* first)
    : refuses(other.refuses),
      first_(first != nullptr ? *first : *this),
      body_(other.body_),
      device_(other.device_),
      single_thread_(other.single_thread_) {
  for (const Replayer* each = &other.first_; each != nullptr; each = each->understudy_) {
    const std::scoped_lock lock(each->changing_);
    for (const auto& [words, entry] : each->plans_)
      plans_.try_emplace(words, Entry{entry.plan, 0, entry.is_warmed});
  }
  for (const auto& [words, entry] : plans_) make_room_for(*entry.plan, words.size());
  adopt_ranges(other.first_);
}

void Replayer::keep(const Plans::value_type& plan) {
  make_room_for(*plan.second.plan, plan.first.size());
  last_.forget();
  const std::scoped_lock lock(changing_);
  latest_ = &*plans_.insert_or_assign(plan.first, plan.second).first;
  if (!plan.second.is_warmed) drop_oldest();
}

void Replayer::find_plan() {
  if (latest_ != nullptr && latest_->first == signature_.words()) return;
  const auto found = plans_.find(signature_.words());
  latest_ = found != plans_.end() ? &*found : nullptr;
  for (const Replayer* each = &first_; latest_ == nullptr && each != nullptr;
       each = each->understudy_) {
    if (each == this) continue;
    std::unique_lock lock(each->changing_);
    const auto theirs = each->plans_.find(signature_.words());
    if (theirs == each->plans_.end()) continue;
    const Entry entry = {theirs->second.plan, ++uses_, theirs->second.is_warmed};
    lock.unlock();
    keep({signature_.words(), entry});
  }
}

void Replayer::make_scratch(std::int64_t bytes) {
  if (bytes > (scratch_.buffer.get() != nullptr ? scratch_.buffer->bytes() : 0))
    scratch_ = {device_.pool().allocate(bytes)};
}

void Replayer::make_room_for(const dsl::Specialised& plan, std::size_t words) {
  const auto& [traced, results, adapts] = plan;
  make_scratch(traced.executable->scratch_bytes());
  // No signature is shorter than its list of arguments.
  const std::size_t ports = words + results.size();
  signature_.reserve(words + results.size() * (2 + max_rank));
  ports_.reserve(ports);
  memories_.reserve(ports);
  addresses_.resize(std::max(addresses_.size(), ports));
  last_.reserve(ports);
  numbers_.reserve(2 * ports);
  integers_.resize(std::max(integers_.size(), traced.integers.size()));
  held_.reserve(ports);
  inputs_.reserve(traced.inputs.size());
  scalars_.reserve(traced.scalars.size());
}

void Replayer::keep(dsl::Range range) {
  make_scratch(range.scratch_bytes());
  for (const dsl::Specialised& plan : range.plans()) make_room_for(plan, range.words());
  last_.forget();
  const std::scoped_lock lock(changing_);
  std::erase_if(ranges_, [&](const dsl::Range& old) { return old.is_like(range); });
  ranges_.push_back(std::move(range));
}

bool Replayer::adopt_ranges(const Replayer& line) {
  const std::size_t before = ranges_.size();
  for (const Replayer* each = &line; each != nullptr; each = each->understudy_) {
    if (each == this) continue;
    std::unique_lock lock(each->changing_);
    std::vector<dsl::Range> lacking;
    for (const dsl::Range& range : each->ranges_) {
      if (std::ranges::none_of(ranges_, [&](const dsl::Range& own) { return own.is_like(range); }))
        lacking.push_back(range);
    }
    lock.unlock();
    for (dsl::Range& range : lacking) keep(std::move(range));
  }
  return ranges_.size() > before;
}

const dsl::Specialised* Replayer::plan_in_range(std::size_t count, Caller& caller) {
  for (dsl::Range& range : ranges_) {
    if (!range.takes(ports_, count, signature_)) continue;
    last_.forget();
    const dsl::Specialised* const plan = range.plan();
    if (plan != nullptr && !plan->fits(std::span(ports_).subspan(count))) continue;
    caller = Caller::call_in_range;
    if (plan == nullptr || plan->traced.is_stale()) continue;
    make_scratch(plan->traced.executable->scratch_bytes());
    return plan;
  }
  return nullptr;
}

const dsl::Specialised& Replayer::plan_for(std::size_t count, Caller caller) {
  const std::span<const Port> arguments(ports_.data(), count);
  const std::span<const Port> destinations = std::span(ports_).subspan(count);
  signature_.describe(arguments, destinations);
  if (caller != Caller::warm) {
    if (const dsl::Specialised* const plan = plan_in_range(count, caller)) return *plan;
  }
  find_plan();
  if (!destinations.empty() && (latest_ == nullptr || !latest_->second.plan->fits(destinations))) {
    signature_.add_forms(destinations);
    find_plan();
  }
  if (latest_ != nullptr && !latest_->second.plan->traced.is_stale()) {
    latest_->second.last_use = ++uses_;
    return *latest_->second.plan;
  }
  if (adopt_ranges(first_)) return plan_for(count, caller);
  if (latest_ == nullptr && first_.refuses && caller == Caller::call) {
    fail<ArgumentError>(
        "the prepared function refuses new signatures, and was not warmed for {}{}{}",
        to_string(arguments), destinations.empty() ? "" : " into ", to_string(destinations));
  }
  check_layouts(ports_, count);
  read_settings();
  using Fit = runtime::Device::Fit;
  const Fit fit = plans_.size() < few_signatures ? Fit::exact : Fit::any;
  const auto made = std::make_shared<const dsl::Specialised>(
      dsl::specialise(*body_, device_, arguments, destinations,
                      [&](const jit::Tape& tape) { return device_.executable(tape, fit); }));
  if (!made->adapts) signature_.describe(arguments, destinations);
  Plans::value_type plan = {
      signature_.words(),
      {made, ++uses_, caller == Caller::warm || (latest_ != nullptr && latest_->second.is_warmed)}};
  if (single_thread_ || plan.second.is_warmed) plan.second.plan->traced.executable->warm();
  keep(plan);
  return *latest_->second.plan;
}

void Replayer::drop_oldest() {
  auto oldest = plans_.end();
  std::size_t count = 0;
  for (auto each = plans_.begin(); each != plans_.end(); ++each) {
    if (each->second.is_warmed) continue;
    if (count++ == 0 || each->second.last_use < oldest->second.last_use) oldest = each;
  }
  if (count > most_unwarmed) plans_.erase(oldest);
}

// From the largest sizes down, so that scratch is allocated once.
void Replayer::warm_each(const dsl::OpenSignature& signature) {
  const dsl::Box& range = signature.range();
  if (dsl::point_count(range) > most_warmed) {
    fail<ShapeError>(
        "warm: this function needs a plan for each size on {}, and sizes may then go up to {} in "
        "all, not {}; warm the extents that you need",
        device_.name(), most_warmed - 1, dsl::point_count(range) - 1);
  }
  const dsl::Point largest = dsl::last_point(range);
  dsl::OpenSignature::Ports ports;
  dsl::all_samples(range, INT64_MAX, [&](dsl::Point point) {
    std::ranges::transform(largest, point, point.begin(), std::minus<>());
    signature.ports_at(point, ports);
    ports_.assign(ports.all.begin(), ports.all.end());
    // A function such as `max` has a least extent, which a call below it will hear of.
    try {
      plan_for(ports.argument_count, Caller::warm).traced.executable->warm();
      const std::scoped_lock lock(changing_);
      latest_->second.is_warmed = true;
    } catch (const Error& error) {
      const bool misfits = dynamic_cast<const ShapeError*>(&error) != nullptr ||
                           dynamic_cast<const IndexError*>(&error) != nullptr;
      if (point == largest || !misfits) throw;
    }
    return true;
  });
}

void Replayer::plan_ahead(const dsl::OpenSignature& signature) {
  dsl::OpenSignature::Ports largest;
  signature.ports_at(dsl::last_point(signature.range()), largest);
  check_layouts(largest.all, largest.argument_count);
  read_settings();
  std::optional<dsl::Range> range;
  if (!signature.range().empty()) range = dsl::Range::warm(*body_, device_, signature);
  range ? keep(std::move(*range)) : warm_each(signature);
}

std::size_t Replayer::signatures() const {
  std::size_t count = plans_.size();
  for (const dsl::Range& range : ranges_) count += range.signatures();
  return count;
}

}  // namespace ingot::detail
