#include "dsl/python/object.h"

#include <algorithm>
#include <atomic>

#include "dsl/placing.h"
#include "dsl/update.h"
#include "jit/fail.h"
#include "runtime/graph_lock.h"
#include "runtime/loans.h"
#include "runtime/transfer.h"

namespace ingot::python {
namespace {

using dsl::node_of;

/// A number for the trace under way, or 0.
constinit thread_local std::uint32_t trace_number = 0;
constinit thread_local bool read_lent_memory = false;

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

}  // namespace

Tracing::Tracing() {
  static constinit std::atomic<std::uint32_t> traces = 0;
  trace_number = ++traces;
  read_lent_memory = false;
}

Tracing::~Tracing() { trace_number = 0; }

bool Tracing::has_read_lent_memory() { return read_lent_memory; }

Object::Object(Array result) : born_in_(trace_number) {
  is_scalar = node_of(result).rank() == 0;
  value = node_of(result).is_guarded() ? copy_of_lent(result) : std::move(result);
}

Object::Object(Array lent, Memory memory)
    : is_writable(runtime::is_writable_loan(node_of(lent))), born_in_(trace_number) {
  lay_out({lent.shape(), node_of(lent).placement()->strides});
  is_writable &= runtime::has_distinct_elements(window_->shape, window_->strides);
  cell_ = std::make_shared<Cell>(std::move(lent), *window_, memory);
}

Object::Object(Object& base, const Window& window, Array value, bool writable)
    : is_writable(writable && base.is_writable), born_in_(base.born_in_) {
  lay_out(window);
  base.cell();
  cell_ = base.cell_;
  if (cell_->memory() != Memory::own) return;
  this->value = std::move(value);
  cell_->remember(*this);
}

Object::~Object() {
  if (cell_ == nullptr) return;
  cell_->forget(*this);
  Memo* const other = cell_->memos().size() == 1 ? cell_->memos()[0] : nullptr;
  cell_.reset();
  if (other != nullptr) static_cast<Object*>(other)->leave_if_last();
}

void Object::leave_if_last() {
  if (cell_.use_count() > 1 || position < 0 || cell_->link != nullptr) return;
  cell_->forget(*this);
  cell_.reset();
  window_->part = Window::Part::whole;
}

Cell& Object::cell() {
  if (cell_ != nullptr) return *cell_;
  // Elements that coincide are read-only. Each may as well have an address of its own.
  if (window_ && !runtime::has_distinct_elements(window_->shape, window_->strides))
    *window_ = dense_window(window_->shape, window_->order());
  lay_out(window());
  cell_ = std::make_shared<Cell>(value, *window_);
  cell_->remember(*this);
  return *cell_;
}

Memory Object::memory() {
  if (cell_ == nullptr) return Memory::own;
  cell_->take_back();
  return cell_->memory();
}

Array Object::peek() {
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
  cell().link = std::make_unique<Link>(std::move(link));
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
  if (trace_number != 0 && born_in_ != trace_number) {
    fail<ArgumentError>(
        "a compiled function cannot update an array that it captures; make that an argument");
  }
}

void Object::update(const Change& change, const Window* part) {
  check_writable();
  // `change` may release the GIL, so it runs again if another thread has come between.
  for (;;) {
    if (cell_ != nullptr && (cell_.use_count() == 1 || cell_->link != nullptr))
      std::ignore = peek();
    if (cell_ == nullptr && part == nullptr) {
      const Array old = value;
      Array next = change(old);
      dsl::settle_checks(next);
      if (cell_ != nullptr || &node_of(value) != &node_of(old)) continue;
      value = std::move(next);
      return;
    }
    cell().take_back();
    if (std::shared_ptr(cell_)->try_write(part != nullptr ? *part : *window_, change)) return;
  }
}

void Object::update_scattered(const Change& choose, const Change& change) {
  check_writable();
  runtime::Trace::refuse_reading();
  std::shared_ptr(cell_)->scatter(Window(*window_), choose, change);
}

Array Object::lend_out() {
  if (peek().size() == 0) return peek();
  if (cell_ == nullptr && !window().is_dense())
    lay_out(dense_window(value.shape(), window().order()));
  cell();
  const std::shared_ptr<Cell> cell = cell_;
  cell->lend_out();
  return cell->read(*window_);
}

}  // namespace ingot::python
