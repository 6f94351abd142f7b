#include "dsl/prepared/replayer.h"

#include <ingot/borrow.h>
#include <ingot/creation.h>

#include <algorithm>
#include <bit>
#include <deque>

#include "dsl/core/checker.h"
#include "dsl/core/promotion.h"
#include "jit/support/fail.h"
#include "jit/support/types.h"
#include "runtime/device/compile_mode.h"
#include "runtime/evaluate/evaluate.h"
#include "runtime/graph/loans.h"
#include "runtime/observe/events.h"
#include "runtime/support/graph_lock.h"

namespace ingot::detail {
namespace {

using dsl::node_of;
using dsl::Port;

constexpr std::int64_t unit_stride = 1;
/// For a function that needs a plan for each choice of its sizes.
constexpr double most_warmed = (1 << 16) + 1;

constexpr std::size_t most_unwarmed = 256;
/// A signature keeps its plan, so the first few get plans of their own.
constexpr std::size_t few_signatures = 4;

/// Memory that nothing else overlaps.
runtime::Location location_apart(const void* identity) { return {identity, 0}; }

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

/// Keeps other threads out, unless one is in already, and clears the last call's arguments.
class Replayer::Turn {
 public:
  explicit Turn(Replayer& owner)
      : owner_(owner),
        is_taken_(!owner.busy_.load(std::memory_order_relaxed) &&
                  !owner.busy_.exchange(true, std::memory_order_acquire)) {}
  Turn(const Turn&) = delete;
  Turn& operator=(const Turn&) = delete;
  ~Turn() {
    if (!is_taken_) return;
    owner_.ports_.clear();
    owner_.memories_.clear();
    owner_.numbers_.clear();
    for (const runtime::Site& site : owner_.held_) site.buffer->note_write();
    owner_.held_.clear();
    owner_.busy_.store(false, std::memory_order_release);
  }

  explicit operator bool() const { return is_taken_; }

 private:
  Replayer& owner_;
  bool is_taken_;
};

Replayer::Replayer(Prepared::Body body, const CompileOptions& options)
    : first_(*this),
      body_(std::make_shared<const Prepared::Body>(std::move(body))),
      device_(dsl::device_or_default(options.device)),
      single_thread_(options.single_thread) {
  if (!*body_) fail<ArgumentError>("compile: the function is empty");
}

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

Replayer::~Replayer() { delete understudy_.load(); }

Replayer& Replayer::understudy() {
  Replayer* known = understudy_;
  if (known != nullptr) return *known;
  auto made = std::make_unique<Replayer>(*this, &first_);
  return understudy_.compare_exchange_strong(known, made.get()) ? *made.release() : *known;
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

void Replayer::add_number(const Scalar& number) {
  const DType type = number.dtype();
  if (jit::kind_of(type) < jit::Kind::floating) return numbers_.push_back(number.integer());
  for (int part = 0; part < jit::parts_of(type); ++part) {
    const double value = part == 0 ? number.number().real() : number.number().imag();
    numbers_.push_back(jit::part_type(type) == float64
                           ? std::bit_cast<std::uint64_t>(value)
                           : std::bit_cast<std::uint32_t>(static_cast<float>(value)));
  }
}

void Replayer::add_array(const Array& array, bool is_destination) {
  dsl::Node& node = node_of(array);
  if (&node.device() != &device_) {
    fail<DeviceError>(
        "the prepared function is on {}, but an array is on {}; move it with .to(device)",
        device_.name(), node.device().name());
  }
  dsl::History::refuse("a prepared function", array);
  if (!is_destination) runtime::evaluate(node);
  std::unique_lock lock(runtime::graph_lock());
  if (is_destination) runtime::check_destination(node);
  const runtime::Placement& placement = *node.placement();
  runtime::Storage& storage = *placement.storage;
  storage.make_readable();
  if (&storage.site.device() != &device_) {
    const runtime::Unlocked unlocked;
    bring_home(storage, device_);
  }
  const runtime::Footprint footprint =
      storage.loan != nullptr ? footprint_of(node)
                              : runtime::Footprint{location_apart(&storage), node.element_bytes(),
                                                   node.shape(), placement.strides};
  if (is_destination) runtime::preserve_all(footprint);
  ports_.push_back({node.type(), false, footprint});
  const runtime::Site& site = held_.emplace_back(storage.site);
  memories_.push_back(
      {site.buffer->memory(), site.byte_offset + placement.offset * node.element_bytes()});
}

runtime::Footprint Replayer::footprint_in_host(const Argument& memory) {
  const bool is_list = memory.shape_ == nullptr;
  const auto rank = static_cast<std::size_t>(memory.rank_);
  return {{nullptr, reinterpret_cast<std::intptr_t>(memory.data_)},
          jit::bytes_of(memory.dtype_),
          {is_list ? &memory.length_ : memory.shape_, rank},
          {is_list ? &unit_stride : memory.strides_, rank}};
}

void Replayer::add(const Argument& argument, bool is_destination) {
  if (argument.array_ != nullptr) return add_array(*argument.array_, is_destination);
  if (is_destination && argument.read_only_)
    fail<ArgumentError>("into: a destination is a number, or const memory");
  if (argument.number_) {
    ports_.push_back({argument.number_->dtype(), true});
    return add_number(*argument.number_);
  }
  if (!device_.is_host()) {
    fail<DeviceError>(
        "the prepared function is on {}, which cannot use host memory; pass arrays, such as an "
        "arena's",
        device_.name());
  }
  const runtime::Footprint footprint = footprint_in_host(argument);
  if (argument.data_ == nullptr && jit::element_count(footprint.shape) > 0)
    fail<ArgumentError>("the memory of an argument is null");
  ports_.push_back({argument.dtype_, false, footprint});
  memories_.push_back({const_cast<void*>(argument.data_), 0});
}

[[gnu::always_inline]] inline bool Replayer::add_like(std::size_t port, const Argument& argument) {
  const dsl::HostCall::Slot& before = last_[port];
  addresses_[port] = reinterpret_cast<std::intptr_t>(argument.data_);
  if (before.is_number) {
    if (!argument.number_ || argument.number_->dtype() != before.type) return false;
    add_number(*argument.number_);
    return true;
  }
  if (argument.data_ == nullptr || argument.dtype_ != before.type ||
      argument.rank_ != before.shape.size())
    return false;
  const bool is_list = argument.shape_ == nullptr;
  for (int axis = 0; axis < argument.rank_; ++axis) {
    if (before.shape.begin()[axis] != (is_list ? argument.length_ : argument.shape_[axis]) ||
        before.strides.begin()[axis] != (is_list ? 1 : argument.strides_[axis]))
      return false;
  }
  memories_.push_back({const_cast<void*>(argument.data_), 0});
  return true;
}

const dsl::Specialised* Replayer::repeat(std::span<const Argument> destinations,
                                         std::span<const Argument> arguments) {
  const dsl::Specialised* const plan = last_.plan(arguments.size(), destinations.size());
  if (plan == nullptr || plan->traced.is_stale()) return nullptr;

  bool alike = true;
  std::size_t port = 0;
  for (const Argument& each : arguments) alike = alike && add_like(port++, each);
  for (const Argument& each : destinations)
    alike = alike && !each.read_only_ && add_like(port++, each);
  if (alike && last_.overlaps_alike(addresses_)) return plan;
  memories_.clear();
  numbers_.clear();
  return nullptr;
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

void Replayer::replay(const dsl::Specialised& plan) {
  const runtime::Traced& traced = plan.traced;
  if (traced.integers.size() > 0) traced.integers.check(numbers_, integers_);
  for (const runtime::Site& site : held_) site.buffer->verify();
  inputs_.resize(traced.inputs.size());
  for (auto input = inputs_.begin(); const auto& [memory, site] : traced.inputs) {
    *input++ = memory < 0
                   ? runtime::BufferArgument{site.buffer->memory(), site.byte_offset}
                   : runtime::BufferArgument{memories_[memory].memory,
                                             memories_[memory].byte_offset + site.byte_offset};
  }
  if (!traced.numbers.empty()) scalars_ = traced.scalars;
  for (const auto [scalar, given] : traced.numbers) scalars_[scalar] = numbers_[given];
  traced.executable->replay(
      {inputs_, traced.numbers.empty() ? traced.scalars : scalars_, scratch_, single_thread_});
  const auto is_borrowed = [](const runtime::Site& site) {
    return site.buffer->origin() == BufferOrigin::borrowed;
  };
  if (std::ranges::any_of(held_, is_borrowed)) device_.synchronize();
}

void Replayer::call_into(std::span<const Argument> destinations,
                         std::span<const Argument> arguments) {
  runtime::Trace::refuse_reading();
  const Turn turn(*this);
  if (!turn) return understudy().call_into(destinations, arguments);
  if (dsl::Checker::is_on()) rehearse(arguments);
  if (const dsl::Specialised* same = repeat(destinations, arguments)) return replay(*same);
  for (const Argument& argument : arguments) add(argument, false);
  for (const Argument& destination : destinations) {
    add(destination, true);
    for (const Port& earlier :
         std::span(ports_.begin() + std::ssize(arguments), ports_.end() - 1)) {
      if (may_overlap(earlier.footprint, ports_.back().footprint))
        fail<ArgumentError>("into: two destinations overlap");
    }
  }
  const dsl::Specialised& plan = plan_for(arguments.size(), Caller::call);
  if (held_.empty()) last_.remember(ports_, arguments.size(), plan);
  replay(plan);
  for (const Argument& destination : destinations) {
    if (destination.array_ == nullptr) continue;
    const std::scoped_lock lock(runtime::graph_lock());
    runtime::note_written(*node_of(*destination.array_).placement()->storage);
  }
}

std::vector<Array> Replayer::call_inline(std::span<const Argument> arguments) const {
  std::vector<Array> given;
  for (const Argument& argument : arguments) {
    if (argument.array_ == nullptr && !argument.number_)
      fail<ArgumentError>("a traced function cannot pass on host memory; borrow it");
    given.push_back(argument.number_ ? asarray(*argument.number_) : *argument.array_);
    if (argument.number_) runtime::Trace::current()->make_weak(node_of(given.back()));
  }
  const DeviceScope scope(device_.handle());
  std::vector<Array> results = (*body_)(given);
  std::ranges::transform(results, results.begin(), dsl::as_value);
  return results;
}

void Replayer::rehearse(std::span<const Argument> arguments) const {
  std::deque<Array> borrowed;
  std::vector<Argument> arrays(arguments.begin(), arguments.end());
  for (Argument& each : arrays) {
    if (each.array_ != nullptr || each.number_) continue;
    if (!device_.is_host()) return;
    const runtime::Footprint memory = footprint_in_host(each);
    each = borrowed.emplace_back(borrow({const_cast<void*>(each.data_), each.dtype_, 0, true},
                                        memory.shape, Strides(memory.strides),
                                        {.device = device_.handle()}));
  }
  const DeviceScope scope(device_.handle());
  const runtime::Trace trace(device_, runtime::Trace::Purpose::rehearsal);
  for (const Array& result : call_inline(arrays)) dsl::CheckedCall::judge(node_of(result));
}

std::vector<Array> Replayer::call(std::span<const Argument> arguments) {
  // Under a derivative it is traced as any other function is, and inside another trace it becomes
  // part of that.
  const auto is_followed = [](const Argument& x) {
    return x.array_ != nullptr && dsl::History::follows(*x.array_);
  };
  std::optional<runtime::Trace> own;
  if (runtime::Trace::current() == nullptr && std::ranges::any_of(arguments, is_followed))
    own.emplace(device_, runtime::Trace::Purpose::body);
  if (runtime::Trace::current() != nullptr) return call_inline(arguments);
  const Turn turn(*this);
  if (!turn) return understudy().call(arguments);
  if (dsl::Checker::is_on()) rehearse(arguments);
  for (const Argument& argument : arguments) add(argument, false);
  const dsl::Specialised& plan = plan_for(arguments.size(), Caller::call);
  std::vector<Array> results;
  for (const auto& [type, shape] : plan.results) {
    runtime::Ref<runtime::Buffer> buffer =
        device_.pool().allocate(jit::element_count(shape) * jit::bytes_of(type));
    memories_.push_back({buffer->memory(), 0});
    results.push_back(dsl::wrap(dsl::Node::evaluated(
        device_, type, shape,
        runtime::Placement::filling(std::move(buffer), jit::row_major_strides(shape)))));
  }
  replay(plan);
  return results;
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

void Replayer::warm(const std::vector<ArgumentSpec>& arguments,
                    const std::vector<ArgumentSpec>& destinations) {
  const Turn turn(*this);
  if (!turn) return understudy().warm(arguments, destinations);
  const dsl::OpenSignature signature(arguments, destinations);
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
