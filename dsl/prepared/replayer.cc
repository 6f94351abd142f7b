// How a replayer takes a call. "plans.cc" has how it comes by its plans.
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
#include "runtime/evaluate/evaluate.h"
#include "runtime/graph/loans.h"
#include "runtime/support/graph_lock.h"

namespace ingot::detail {
namespace {

using dsl::node_of;
using dsl::Port;

constexpr std::int64_t unit_stride = 1;
/// Memory that nothing else overlaps.
runtime::Location location_apart(const void* identity) { return {identity, 0}; }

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

Replayer::~Replayer() { delete understudy_.load(); }

Replayer& Replayer::understudy() {
  Replayer* known = understudy_;
  if (known != nullptr) return *known;
  auto made = std::make_unique<Replayer>(*this, &first_);
  return understudy_.compare_exchange_strong(known, made.get()) ? *made.release() : *known;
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

void Replayer::warm(const std::vector<ArgumentSpec>& arguments,
                    const std::vector<ArgumentSpec>& destinations) {
  const Turn turn(*this);
  if (!turn) return understudy().warm(arguments, destinations);
  plan_ahead(dsl::OpenSignature(arguments, destinations));
}

}  // namespace ingot::detail
