#include "dsl/python/cell.h"

#include <ingot/creation.h>
#include <ingot/elementwise.h>
#include <ingot/eval_into.h>
#include <ingot/views.h>

#include <cstring>

#include "dsl/core/placing.h"
#include "dsl/ops/apply.h"
#include "dsl/ops/at_once.h"
#include "dsl/ops/update.h"
#include "runtime/graph/loans.h"
#include "runtime/support/embedder.h"
#include "runtime/support/graph_lock.h"

namespace ingot::python {
namespace {

using dsl::node_of;
using Part = Window::Part;

Array part_of(const Array& elements, Part part) {
  return part == Part::whole ? elements : part == Part::real ? real(elements) : imag(elements);
}

Array changed(const Array& elements, Part part, const Change& change) {
  Array next = change(part_of(elements, part));
  if (part == Part::whole) return next;
  return part == Part::real ? dsl::make_complex(next, imag(elements))
                            : dsl::make_complex(real(elements), next);
}

/// Whether this handle is the only way to an evaluated array's storage.
bool is_alone(const Array& x) {
  return node_of(x).references() == 1 && node_of(x).placement()->storage.use_count() == 1;
}

/// Whether another library can be left to write to a flat array. It then has no other copies.
bool can_give_up(const Array& flat) {
  const runtime::Placement* const placement = node_of(flat).placement();
  if (placement == nullptr || (flat.size() > 1 && placement->strides[0] != 1)) return false;
  const std::scoped_lock lock(runtime::graph_lock());
  return is_alone(flat) && placement->storage->withdraw(node_of(flat).device()).has_value();
}

}  // namespace

Array Cell::read_elements(Window window) const {
  window.part = Part::whole;
  if (memory_ == Memory::own && window == window_) return held_;
  const runtime::Placement* const base = node_of(held_).placement();
  if (memory_ != Memory::own || (base != nullptr && lies_as_stored() && dsl::may_act_at_once() &&
                                 jit::element_count(window.shape) > 0)) {
    return dsl::wrap(dsl::Node::evaluated(
        node_of(held_).device(), held_.dtype(), window.shape,
        {base->storage, base->offset + window.offset - window_.offset, window.strides, true}));
  }
  if (jit::element_count(window.shape) == 0)
    return zeros(window.shape, held_.dtype(), held_.device());
  if (std::optional<dsl::View> view = view_within(held_, window_, window)) return view->build();
  const Array flat = flattened(held_, window_);
  return view_within(flat, window_.span(), window)->build();
}

Array Cell::read(const Window& window) const { return part_of(read_elements(window), window.part); }

bool Cell::try_write(const Window& window, const Change& change) {
  if (memory_ != Memory::own) {
    const Array elements = read_elements(window);
    eval_into(elements, changed(elements, window.part, change));
    synchronize(elements.device());
    return true;
  }
  const Array old = held_;
  Window outer = window_;
  Array next = changed(read_elements(window), window.part, change);
  if (next.size() == 0) return true;
  if (Window{window.shape, window.strides, window.offset} != outer) {
    const bool fits = view_within(old, outer, window).has_value();
    const Array base = fits ? old : flattened(old, outer);
    if (!fits) outer = outer.span();
    next = dsl::put(*view_within(base, outer, window), next);
  }
  dsl::settle_checks(next);
  if (&node_of(held_) != &node_of(old)) return false;
  if (link != nullptr) {
    link->write(outer == window_ ? next : view_within(next, outer, window_)->build());
    return true;
  }
  replace(std::move(next), outer);
  return true;
}

void Cell::scatter(const Window& window, const Change& choose, const Change& change) const {
  const Array elements = read_elements(window);
  const Device device = elements.device();
  const std::int64_t size = node_of(elements).element_bytes();
  Array places = full(window.shape, window.part == Part::imag ? size / 2 : 0, int64, device);
  for (int axis = 0; axis < elements.ndim(); ++axis) {
    Shape along = window.shape;
    for (int other = 0; other < along.size(); ++other) along[other] = other == axis ? -1 : 1;
    if (window.shape[axis] > 1)
      places += reshape(arange(0, window.shape[axis], 1, int64, device), along) *
                (window.strides[axis] * size);
  }
  const Array next = change(choose(part_of(elements, window.part)));
  dsl::History::refuse("an update of shared memory", next);
  const std::vector<std::int64_t> offsets = choose(places).to_vector<std::int64_t>();
  std::vector<std::byte> values(next.bytes());
  next.to_host(values.data(), values.size());

  const runtime::LongWork work;
  const std::scoped_lock lock(runtime::graph_lock());
  const runtime::Placement& placement = *node_of(elements).placement();
  runtime::preserve_all(footprint_of(node_of(elements)));
  std::byte* const first = (placement.storage->site + placement.offset * size).address();
  const std::size_t bytes = itemsize(next.dtype());
  for (std::size_t k = 0; k < offsets.size(); ++k)
    std::memcpy(first + offsets[k], &values[k * bytes], bytes);
}

void Cell::follow_link(const Array& whole) {
  if (&node_of(whole) == &node_of(link->seen)) return;
  link->seen = whole;
  replace(link->read(whole), window_);
}

void Cell::replace(Array held, const Window& window) {
  release_views() = std::move(held);
  window_ = window;
}

void Cell::lend_out() {
  // Another thread may write while this one evaluates.
  for (;;) {
    if (memory_ != Memory::own) return;
    runtime::Trace::refuse_reading();
    const std::uint64_t version = version_;
    Array flat = flattened(Array(held_), Window(window_));
    if (version != version_) continue;
    replace(std::move(flat), window_.span());
    if (can_give_up(held_)) break;
    const Array old = held_;
    Array dense = node_of(old).placement() == nullptr ? old : copy(old);
    eval(dense);
    if (&node_of(held_) == &node_of(old)) held_ = std::move(dense);
  }
  runtime::Device& device = node_of(held_).device();
  const runtime::Storage& storage = *node_of(held_).placement()->storage;
  const runtime::Loan terms = {
      .location =
          device.locate(storage.site.buffer->memory(), storage.site.byte_offset, storage.bytes)
              .location,
      .writable = true};
  owner_ = held_;
  held_ = dsl::with_storage(held_, device, runtime::lend(storage.site, storage.bytes, terms));
  memory_ = Memory::shared;
}

void Cell::join_loan(Array lent, Memory memory) {
  release_views() = std::move(lent);
  memory_ = memory;
  link.reset();
}

void Cell::take_back() {
  if (!owner_ || !is_alone(held_)) return;
  held_ = *std::exchange(owner_, std::nullopt);
  memory_ = Memory::own;
}

void Cell::remember(Memo& memo) {
  if (memory_ != Memory::own || memo.position >= 0) return;
  memos_.push_back(&memo);
  memo.position = static_cast<int>(memos_.size()) - 1;
}

void Cell::forget(Memo& memo) {
  if (memo.position < 0) return;
  memos_.back()->position = memo.position;
  memos_[std::exchange(memo.position, -1)] = memos_.back();
  memos_.pop_back();
}

}  // namespace ingot::python
