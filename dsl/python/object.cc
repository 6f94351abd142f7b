#include "dsl/python/object.h"

#include <ingot/views.h>

#include <algorithm>
#include <atomic>

#include "dsl/core/placing.h"
#include "dsl/core/recording.h"
#include "dsl/ops/update.h"
#include "dsl/python/deferred.h"
#include "dsl/python/spares.h"
#include "jit/support/fail.h"
#include "runtime/device/transfer.h"
#include "runtime/graph/loans.h"
#include "runtime/support/graph_lock.h"

namespace ingot::python {
namespace {

using dsl::node_of;

/// A number for the trace under way, or 0.
constinit thread_local std::uint32_t trace_number = 0;
constinit int tracing_threads = 0;
constinit thread_local bool read_lent_memory = false;

/// While no thread traces, this does not even look up the thread's variable.
std::uint32_t current_trace() {
  return tracing_threads > 0 ? runtime::out_of_line([] { return trace_number; }) : 0;
}

/// A copy of what a view of lent memory holds now.
Array copy_of_lent(const Array& x) {
  const dsl::Node& node = node_of(x);
  if (!node.is_guarded() || x.size() == 0) {
    eval(x);
    return dsl::as_value(x);
  }
  const runtime::Placement& placement = *node.placement();
  const Window span = Window{x.shape(), placement.strides, placement.offset}.span();
  if (span.shape[0] > 2 * x.size() && runtime::Trace::current() == nullptr)
    return dsl::dense_copy(x);
  const std::int64_t bytes = span.shape[0] * node.element_bytes();
  const runtime::Site first = placement.storage->site + span.offset * node.element_bytes();
  return dsl::wrap(dsl::Node::evaluated(
      node.device(), x.dtype(), x.shape(),
      {std::make_shared<runtime::Storage>(runtime::duplicate(first, bytes, node.device()), bytes),
       placement.offset - span.offset, placement.strides}));
}

/// The memory of an evaluated array, or of those parts of it, as another type of that size.
Array retyped(const Array& x, DType type, Window::Part part) {
  const runtime::Placement& placement = *node_of(x).placement();
  const Window window =
      Window{x.shape(), placement.strides, placement.offset, part}.without_parts();
  return dsl::wrap(dsl::Node::evaluated(node_of(x).device(), type, window.shape,
                                        {placement.storage, window.offset, window.strides, true}));
}

}  // namespace

Tracing::Tracing() : outer_(trace_number) {
  static constinit std::atomic<std::uint32_t> traces = 0;
  trace_number = ++traces;
  ++tracing_threads;
  if (outer_ == 0) read_lent_memory = false;
}

Tracing::~Tracing() {
  trace_number = outer_;
  --tracing_threads;
}

bool Tracing::has_read_lent_memory() { return read_lent_memory; }

Object::Object(Array result) : born_in_(current_trace()) {
  const dsl::Node& node = node_of(result);
  is_scalar = node.rank() == 0;
  value = node.is_guarded() ? copy_of_lent(result) : std::move(result);
}

Object::Object(Array lent, Memory memory)
    : is_writable(runtime::is_writable_loan(node_of(lent))), born_in_(trace_number) {
  lay_out({lent.shape(), node_of(lent).placement()->strides});
  is_writable &= runtime::has_distinct_elements(window_->shape, window_->strides);
  cell_ = std::make_shared<Cell>(std::move(lent), *window_, memory);
  cell_->owner = this;
}

Object::Object(Object& base, const Window& window, Array value, bool writable)
    : is_writable(writable && base.is_writable), born_in_(base.born_in_) {
  lay_out(window);
  // It may outlive its base, and then stands for it.
  may_share_its_source = base.may_share_its_source;
  base.cell();
  cell_ = base.cell_;
  if (cell_->memory() != Memory::own) return;
  this->value = std::move(value);
  cell_->remember(*this);
}

Object::Object(Object& base, const Window& window)
    : is_writable(base.is_writable), born_in_(base.born_in_) {
  lay_out(window);
  may_share_its_source = base.may_share_its_source;
  // With no other reference to the value, its elements can be used without the graph lock.
  if (base.cell_ == nullptr) std::ignore = base.cell().release_views();
  cell_ = base.cell_;
  window_->offset += base.window_->offset;
}

Object::Object(Object& view, All /*tag*/)
    : is_writable(view.is_writable), cell_(view.cell_), born_in_(view.born_in_) {
  lay_out(cell_->window());
}

Object::~Object() {
  if (cell_ == nullptr) {
    if (window_ == nullptr) offer_spare(value);
    return;
  }
  if (cell_->owner == this) cell_->owner = nullptr;
  cell_->forget(*this);
  Memo* const other = cell_->memos().size() == 1 ? cell_->memos()[0] : nullptr;
  cell_.reset();
  if (other != nullptr) static_cast<Object*>(other)->leave_if_last();
}

void Object::leave_if_last() {
  if (cell_.use_count() > 1 || position < 0 || cell_->link != nullptr || repeats_elements()) return;
  cell_->forget(*this);
  cell_.reset();
  *window_ = window_->without_parts();
}

// Another thread may come between.
void Object::try_to_take_chosen() {
  const Array everywhere = value;
  const std::shared_ptr<Deferral::Mask> mask = deferral_->mask;
  Array chosen = chosen_from(everywhere, *mask);
  if (deferral_ != nullptr && &node_of(value) == &node_of(everywhere))
    defer(std::move(chosen), nullptr);
}

Cell& Object::cell() {
  take_chosen();
  if (cell_ != nullptr) return *cell_;
  lay_out(window());
  cell_ = std::make_shared<Cell>(value, *window_);
  cell_->owner = this;
  cell_->remember(*this);
  return *cell_;
}

Memory Object::memory() {
  if (cell_ == nullptr) return Memory::own;
  cell_->take_back();
  return cell_->memory();
}

Array Object::peek() {
  take_chosen();
  if (cell_ == nullptr) return value;
  if (memory() != Memory::own) {
    read_lent_memory |= is_writable || memory() == Memory::shared;
    return cell_->read(*window_);
  }
  if (cell_->link != nullptr) cell_->follow_link(cell_->link->base.peek());
  // Building a view may evaluate, and so let another thread write.
  while (cell_ != nullptr && position < 0) {
    const std::shared_ptr<Cell> cell = cell_;
    const std::uint64_t version = cell->version();
    Array read = cell->read(*window_);
    if (cell->memory() != Memory::own) return peek();
    if (cell->version() != version) continue;
    value = std::move(read);
    cell->remember(*this);
  }
  if (cell_ != nullptr) leave_if_last();
  return value;
}

Array Object::operand() { return memory() == Memory::shared ? copy_of_lent(peek()) : peek(); }

Window Object::window() {
  take_chosen();
  if (window_ != nullptr) return *window_;
  return {value.shape(), jit::row_major_strides(node_of(value).shape())};
}

bool Object::is_view_at(const Object& base, const Window& window) const {
  return cell_ != nullptr && cell_ == base.cell_ && *window_ == window;
}

bool Object::is_related_to(Object& other) {
  return this == &other || (cell_ != nullptr && cell_ == other.cell_) ||
         (memory() != Memory::own && other.memory() != Memory::own);
}

bool Object::may_overlap(Object& other) {
  if (cell_ != nullptr && cell_->link != nullptr) return cell_->link->base.may_overlap(other);
  if (other.cell_ != nullptr && other.cell_->link != nullptr) return other.may_overlap(*this);
  if (this == &other || !is_related_to(other)) return this == &other;
  const Window ours = window();
  const Window theirs = other.window();
  if (cell_ == other.cell_) {
    return runtime::may_overlap({{nullptr, ours.offset}, 1, ours.shape, ours.strides},
                                {{nullptr, theirs.offset}, 1, theirs.shape, theirs.strides});
  }
  const Array x = cell_->read_elements(ours);
  const Array y = other.cell_->read_elements(theirs);
  const std::scoped_lock lock(runtime::graph_lock());
  return runtime::may_overlap(footprint_of(node_of(x)), footprint_of(node_of(y)));
}

void Object::link(Link link) {
  born_in_ = link.base.born_in_;
  is_writable = link.base.is_writable;
  is_scalar = false;
  if (link.is_same_memory) {
    link.base.keeps_gaps = true;
    lay_out(link.base.window().without_parts());
  }
  cell().link = std::make_unique<Link>(std::move(link));
}

Object* Object::owner() {
  if (cell_ == nullptr) return this;
  return cell_->link != nullptr ? cell_->link->base.owner() : cell_->owner;
}

void Object::take_place_of(Object& view) {
  if (cell_ == nullptr || cell_ != view.cell_) {
    value = view.peek();
    return lay_out(view.window());
  }
  cell_->forget(*this);
  lay_out(view.window());
  value = {};
}

void Object::set_writable(bool allowed) {
  take_chosen();
  was_writable_ |= is_writable;
  if (allowed && !was_writable_) fail<ArgumentError>("the array cannot be made writable; copy it");
  is_writable = allowed;
}

void Object::lay_out(const Window& window) {
  window_ = std::make_unique<Window>(window);
  is_turned_ = false;
  for (std::int64_t axis = 0, above = INT64_MAX; axis < window.shape.size(); ++axis) {
    const std::int64_t stride = std::abs(window.strides[axis]);
    if (window.shape[axis] > 1 && stride != 0) is_turned_ |= stride > std::exchange(above, stride);
  }
}

bool Object::is_whole() {
  return cell_ == nullptr || (memory() == Memory::own && *window_ == cell_->window());
}

void Object::check_writable() const {
  if (!is_writable) fail<ArgumentError>("the array is read-only; update a copy of it");
  if (current_trace() != 0 && born_in_ != trace_number) {
    fail<ArgumentError>("a {} cannot update an array that it captures; make that an argument",
                        dsl::Recording::is_open() ? "traced function" : "compiled function");
  }
}

bool Object::try_update(const Change& change, const Window* part) {
  check_writable();
  take_chosen();
  if (cell_ != nullptr && (cell_.use_count() == 1 || cell_->link != nullptr)) std::ignore = peek();
  if (cell_ != nullptr || part != nullptr) {
    cell().take_back();
    return std::shared_ptr(cell_)->try_write(part != nullptr ? *part : *window_, change);
  }
  const Array old = value;
  Array next = change(old);
  dsl::settle_checks(next);
  if (cell_ != nullptr || &node_of(value) != &node_of(old)) return false;
  value = std::move(next);
  return true;
}

void Object::update(const Change& change, const Window* part) {
  while (!try_update(change, part)) {
  }
}

void Object::make_own_copy() {
  if (!may_share_its_source || !is_writable || is_scalar || memory() != Memory::own ||
      runtime::Trace::current() != nullptr)
    return;
  may_share_its_source = false;
  const Shape order = window().order();
  Shape back = order;
  for (int axis = 0; axis < order.size(); ++axis) back[order[axis]] = axis;
  update([&](const Array& old) { return permute_dims(copy(permute_dims(old, order)), back); });
}

void Object::update_scattered(const Change& choose, const Change& change) {
  check_writable();
  runtime::Trace::refuse_reading();
  std::shared_ptr(cell_)->scatter(Window(*window_), choose, change);
}

Array Object::lend_out() {
  if (peek().size() == 0) return peek();
  if (cell_ == nullptr && !keeps_gaps && !window().is_dense()) lay_out(window().with_least_gaps());
  cell();
  const std::shared_ptr<Cell> cell = cell_;
  if (cell->link != nullptr) {
    const DType type = peek().dtype();
    const Array lent = cell->link->is_same_memory ? cell->link->base.lend_out() : peek();
    if (!node_of(lent).is_guarded()) return peek();
    // Another thread may have done so meanwhile.
    if (cell->link != nullptr)
      cell->join_loan(retyped(lent, type, Window::Part::whole), cell->link->base.memory());
  }
  cell->lend_out();
  const Array elements = cell->read_elements(*window_);
  const bool is_whole = window_->part == Window::Part::whole;
  return is_whole ? elements : retyped(elements, jit::part_type(elements.dtype()), window_->part);
}

}  // namespace ingot::python
