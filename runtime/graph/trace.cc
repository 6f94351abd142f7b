#include "runtime/graph/trace.h"

#include <algorithm>
#include <cstring>

#include "jit/support/fail.h"
#include "jit/support/types.h"
#include "runtime/graph/loans.h"
#include "runtime/graph/walk.h"

namespace ingot::runtime {
namespace {

[[noreturn]] void refuse_placeholder() {
  fail<ArgumentError>(
      "this array comes from an argument of a traced function, and has no values outside it");
}

/// Where placeholders lie. One that outlives its trace is fetched from here, which fails.
class Nowhere final : public Device {
 public:
  Nowhere() : Device("a trace") {}

  void* allocate(std::int64_t /*bytes*/) override { refuse_placeholder(); }
  void release(void* /*memory*/, std::int64_t /*bytes*/) noexcept override {}
  void upload(const Site& /*to*/, const void* /*from*/, std::int64_t /*bytes*/,
              HostMemory /*kind*/) override {
    refuse_placeholder();
  }
  void download(void* /*to*/, const Site& /*from*/, std::int64_t /*bytes*/,
                HostMemory /*kind*/) override {
    refuse_placeholder();
  }
  void copy(const Site& /*to*/, const Site& /*from*/, std::int64_t /*bytes*/) override {
    refuse_placeholder();
  }

 private:
  std::shared_ptr<Executable> prepare(const jit::Tape& /*tape*/, Fit /*fit*/) override {
    refuse_placeholder();
  }
};

Device& nowhere() {
  static auto* const device = new Nowhere;
  return *device;
}

}  // namespace

bool Traced::Lent::may_have_changed() const {
  // `make_private` ends a loan, and the memory may then be gone.
  return !node->is_guarded() || !memory.device().is_host() ||
         std::memcmp(memory.address(), copy.address(), bytes) != 0;
}

Trace::Trace(Device& device, Purpose purpose) : device_(device), purpose_(purpose) {
  if (current_ != nullptr && purpose == Purpose::prepared)
    fail<ArgumentError>(
        "a traced function cannot warm a prepared one; call it, and it is traced too");
  current_ = this;
  ++open_;
}

Trace::~Trace() {
  --open_;
  current_ = outer_;
}

void Trace::throw_for_reading(const Node* placeholder) {
  const auto& origins = current_->origins_;
  const auto found = origins.find(
      placeholder != nullptr ? placeholder->placement()->storage->site.buffer.get() : nullptr);
  fail<ArgumentError>(
      "a traced function cannot read or store an array's values, since it runs once for many "
      "calls; {}use select, cond or while_loop, and return the result",
      found != origins.end() ? fmt::format("this array depends on {}, so ", found->second) : "");
}

const Node* Trace::placeholder_beneath(std::span<Node* const> roots) {
  const std::scoped_lock lock(graph_lock());
  const Walk::Pointer walk = Walk::start();
  for (Node* root : roots) walk->add(*root);
  for (const Walk::Visit& visit : walk->visits()) note_read(*visit.node);
  const auto found = std::ranges::find_if(walk->absent, [](const Node* leaf) {
    return &leaf->placement()->storage->site.device() == &nowhere();
  });
  return found != walk->absent.end() ? *found : nullptr;
}

NodeRef Trace::placeholder(Device& device, DType type, jit::Extents shape, jit::Extents strides,
                           std::string origin) {
  const std::int64_t bytes = jit::element_count(shape) * static_cast<int>(itemsize(type));
  Ref<Buffer> buffer = nowhere().pool().enrol(nullptr, bytes, BufferOrigin::borrowed);
  origins_[buffer.get()] = std::move(origin);
  return kept_.emplace_back(
      Node::evaluated(device, type, shape, Placement::filling(std::move(buffer), strides)));
}

NodeRef Trace::add_memory(DType type, jit::Extents shape, jit::Extents strides) {
  return memories_.emplace_back(
      placeholder(device_, type, shape, strides,
                  fmt::format("argument {}", memories_.size() + numbers_.size())));
}

NodeRef Trace::add_number(DType type) {
  const NodeRef node = placeholder(device_, type, {}, {},
                                   fmt::format("argument {}", memories_.size() + numbers_.size()));
  make_weak(*node);
  if (jit::kind_of(type) <= jit::Kind::integer)
    terms[node.get()] = integers.given(static_cast<int>(numbers_.size()), type);
  return numbers_.emplace_back(node);
}

void Trace::make_weak(Node& node) { weak_.insert(kept_.emplace_back(node).get()); }

void Trace::freeze(Storage& snapshot, std::vector<Traced::Lent>& lent) const {
  const Site memory = snapshot.site;
  const Location start = snapshot.snapshot->location;
  const Interval read = snapshot.snapshot->read;
  preserve(snapshot);
  for (const auto& [node, capture] : read_) {
    if (!node->is_guarded() || node->references() == 1) continue;
    const Storage& lender = *node->placement()->storage;
    if (lender.loan == nullptr || lender.site.buffer.get() != memory.buffer.get()) continue;
    const Interval reach = footprint_of(*node).reach();
    if (!reach.meets(read)) continue;
    const std::int64_t first = std::max(reach.begin, read.begin);
    lent.push_back({capture.node, memory + (first - start.address),
                    snapshot.site + (first - start.address),
                    std::min(reach.end, read.end) - first});
  }
}

Traced Trace::finish(const std::vector<Output>& outputs, const Prepare& prepare) {
  const auto number_of = [](const std::vector<NodeRef>& list, const Buffer* buffer) {
    const auto found = std::ranges::find(list, buffer, [](const NodeRef& node) {
      return node->placement()->storage->site.buffer.get();
    });
    return found == list.end() ? -1 : static_cast<int>(found - list.begin());
  };
  const std::scoped_lock lock(graph_lock());
  Walk::Pointer walk;
  std::vector<jit::NodeId> values;
  Traced traced;
  traced.integers = integers;
  // What the function captured must be on the device, and must not change.
  for (bool settled = false; !settled;) {
    walk.reset();
    walk = Walk::start();
    traced.numbers.clear();
    walk->as_scalar = [&](const Node& leaf) {
      const int given = number_of(numbers_, leaf.placement()->storage->site.buffer.get());
      if (given >= 0)
        traced.numbers.push_back({static_cast<int>(walk->arguments.scalars.size()), given});
      return given >= 0;
    };
    values.clear();
    for (const Output& output : outputs) values.push_back(walk->add(*output.value));
    if (!walk->outdated.empty()) {
      std::shared_ptr(walk->visits()[walk->outdated[0]].node->placement()->storage)->restore();
      continue;
    }
    const auto away = std::ranges::find_if(walk->absent, [&](const Node* leaf) {
      return number_of(memories_, leaf->placement()->storage->site.buffer.get()) < 0;
    });
    settled = away == walk->absent.end() && walk->sharing.empty();
    if (away != walk->absent.end()) {
      const std::shared_ptr<Storage> storage = (*away)->placement()->storage;
      const Unlocked unlocked;
      bring_home(*storage, device_);
    } else if (!settled) {
      const std::shared_ptr<Storage> storage =
          walk->visits()[walk->sharing[0]].node->placement()->storage;
      freeze(*storage, traced.lent);
    }
  }

  for (jit::NodeId id = 0; id < std::ssize(walk->visits()); ++id) {
    if (walk->is_held(id)) note_read(*walk->visits()[id].node);
  }
  for (const std::vector<NodeRef>* own : {&memories_, &kept_}) {
    for (const NodeRef& node : *own) read_.erase(node.get());
  }
  for (const auto& [node, capture] : read_) {
    if (node->references() > 1 || node->supersessions() != capture.supersessions)
      traced.captures.push_back(capture);
  }

  const bool overwrites = outputs[0].overwrites;
  if (const Node& scatter = *outputs[0].value; overwrites)
    walk->redirect_scatter(*scatter.operands()[0], scatter.as<jit::ViewAttributes>(), {});
  for (const Site& site : walk->arguments.inputs) {
    const int memory = number_of(memories_, site.buffer.get());
    traced.inputs.push_back({memory, memory < 0 ? site : Site{{}, site.byte_offset}});
  }
  const auto read_slots = std::ssize(traced.inputs);
  for (int k = 0; const Output& output : std::span(outputs).subspan(overwrites)) {
    jit::MemoryAttributes memory = {.slot = -1, .offset = 0, .strides = output.strides};
    for (int slot = 0; slot < read_slots; ++slot) {
      const Traced::Source& source = traced.inputs[slot];
      if (std::ranges::count(output.overlapping, source.memory) > 0)
        memory.overlapping.push_back(slot);
      if (memory.slot >= 0 || source.memory < 0 || source.memory != output.same) continue;
      memory.slot = slot;
      memory.offset = -source.site.byte_offset / output.value->element_bytes();
    }
    if (memory.slot < 0) {
      memory.slot = static_cast<int>(traced.inputs.size());
      traced.inputs.push_back({static_cast<int>(memories_.size()) + k, {}});
    }
    walk->assign(values[k++], memory, output.is_fresh);
  }
  walk->finish();
  traced.scalars = walk->arguments.scalars;
  const Unlocked unlocked;
  for (const Traced::Source& source : traced.inputs) {
    if (source.memory < 0) source.site.buffer->verify();
  }
  traced.executable = prepare(walk->tape);
  return traced;
}

}  // namespace ingot::runtime
