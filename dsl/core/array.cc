// An array's properties, and its data's way to and from the host.
#include <ingot/array.h>
#include <ingot/creation.h>
#include <ingot/views.h>

#include <algorithm>
#include <cstring>
#include <memory>

#include "dsl/core/elements.h"
#include "dsl/core/fill.h"
#include "dsl/core/placing.h"
#include "dsl/core/promotion.h"
#include "jit/support/fail.h"
#include "runtime/device/backend.h"
#include "runtime/device/device.h"
#include "runtime/evaluate/evaluate.h"
#include "runtime/evaluate/relief.h"
#include "runtime/graph/loans.h"
#include "runtime/observe/counters.h"
#include "runtime/observe/events.h"
#include "runtime/support/graph_lock.h"

namespace ingot {

using dsl::Node;
using dsl::node_of;

namespace {

bool is_row_major(const Node& node) {
  return node.placement() != nullptr && jit::is_row_major(node.shape(), node.placement()->strides);
}

/// A row-major array whose elements are not yet written.
Array uninitialised(const Shape& shape, DType dtype, runtime::Device& device) {
  dsl::check_dtype("array", dtype);
  jit::check_shape("array", shape);
  const std::int64_t bytes = jit::element_count(shape) * static_cast<int>(itemsize(dtype));
  runtime::relieve_memory();
  runtime::Placement placement =
      runtime::Placement::filling(device.pool().allocate(bytes, runtime::BufferPool::Filler::copy),
                                  jit::row_major_strides(shape));
  runtime::counters.bytes_written.add(bytes);
  return dsl::wrap(Node::evaluated(device, dtype, shape, std::move(placement)));
}

void check_count(std::size_t count, const Shape& shape) {
  jit::check_shape("array", shape);
  if (std::cmp_equal(jit::element_count(shape), count)) return;
  fail<ShapeError>("array: {} values do not fill shape {}", count, to_string(shape));
}

void upload(const Array& to, const void* from) {
  const Node& node = node_of(to);
  if (node.bytes() == 0) return;
  const runtime::Event event("upload", "host", node.device().name(), node.bytes(), node.bytes());
  node.device().upload(node.placement()->storage->site, from, node.bytes(),
                       runtime::HostMemory::ordinary);
}

/// Evaluates.
runtime::Site site_of(const Array& x) {
  const runtime::Placement& placement = runtime::evaluate(node_of(x));
  const std::scoped_lock lock(runtime::graph_lock());
  placement.storage->restore();
  return placement.storage->site;
}

}  // namespace

Shape Array::shape() const { return node_of(*this).shape(); }
int Array::ndim() const { return node_of(*this).rank(); }
std::int64_t Array::size() const { return node_of(*this).size(); }
DType Array::dtype() const { return node_of(*this).type(); }
Device Array::device() const { return node_of(*this).device().handle(); }
std::size_t Array::bytes() const { return node_of(*this).bytes(); }
std::size_t Array::allocated() const { return site_of(*this).buffer->bytes(); }
Strides Array::strides() const { return runtime::evaluate(node_of(*this)).strides; }

std::int64_t Array::offset() const {
  const std::int64_t start = site_of(*this).byte_offset / node_of(*this).element_bytes();
  return start + node_of(*this).placement()->offset;
}

bool Array::is_contiguous(Order order) const {
  return jit::is_contiguous(order, node_of(*this).shape(), strides());
}

bool Array::is_owner() const {
  const runtime::Placement& placement = runtime::evaluate(node_of(*this));
  const std::scoped_lock lock(runtime::graph_lock());
  return !placement.is_view && placement.storage->loan == nullptr;
}

// It changes the memory that all its handles share.
// NOLINTNEXTLINE(readability-make-member-function-const)
void Array::make_private() { runtime::end_loan(*runtime::evaluate(node_of(*this)).storage); }

void Array::to_host(void* out, std::size_t out_bytes) const {
  if (out_bytes < bytes()) {
    fail<ArgumentError>("to_host: the array has {} bytes, but the destination only {}", bytes(),
                        out_bytes);
  }
  if (bytes() == 0) return;
  dsl::History::refuse("reading a value on the host", *this);
  if (out == nullptr) fail<ArgumentError>("to_host: the destination is null");
  if (const Node& number = node_of(*this); number.is_number() && number.device().has_quick_path() &&
                                           runtime::Trace::current() == nullptr)
    return void(std::memcpy(out, number.attribute_words().data(), number.element_bytes()));
  runtime::evaluate(node_of(*this));
  const Array dense = is_row_major(node_of(*this)) ? *this : copy(*this);
  Node& node = node_of(dense);
  const runtime::Placement& placement = runtime::evaluate(node);
  const runtime::Site site = runtime::nearest_site(*placement.storage, runtime::host_device());
  std::optional<runtime::Event> event;
  if (runtime::Event::are_wanted())
    event.emplace("download", site.device().name(), "host", node.bytes(), node.bytes());
  site.device().download(out, site + placement.offset * node.element_bytes(), node.bytes(),
                         runtime::HostMemory::ordinary);
}

void Array::check_type(const char* caller, DType wanted) const {
  if (wanted == dtype()) return;
  fail<TypeError>("{}: the array is {}, not {}; convert it with astype", caller, to_string(dtype()),
                  to_string(wanted));
}

void Array::read_item(void* out, DType wanted) const {
  if (size() != 1)
    fail<ShapeError>("item: an array of shape {} has {} elements, not 1", to_string(shape()),
                     size());
  if (wanted == dtype()) return to_host(out, bytes());
  std::complex<double> element;
  to_host(&element, sizeof element);
  if (dsl::write_exactly(dsl::value_at(&element, dtype()), out, wanted)) return;
  fail<TypeError>(
      "item: the array is {}, and {} cannot hold its {} exactly; convert it with astype",
      to_string(dtype()), to_string(wanted), dsl::text_at(&element, dtype()));
}

Array Array::to(Device device) const {
  if (device == this->device()) return *this;
  runtime::Device& target = runtime::Device::of(device);
  const Array source = dsl::portable(*this, target);
  Array moved = dsl::with_storage(source, target,
                                  runtime::mirror(*node_of(source).placement()->storage, target));
  Node* const operands[] = {&node_of(*this)};
  dsl::History::note(node_of(moved),
                     {.kind = jit::NodeKind::input, .type = dtype(), .operands = operands});
  return moved;
}

Array copy(const Array& x) {
  dsl::Node& node = node_of(x);
  return dsl::wrap(dsl::make_node(jit::NodeKind::copy, node, node.shape()));
}

void eval(std::span<const Array> arrays) {
  if (runtime::Trace::current() != nullptr) return;
  if (arrays.size() == 1) {
    runtime::evaluate(node_of(arrays[0]));
    return;
  }
  std::vector<Node*> roots;
  for (const Array& array : arrays) roots.push_back(&node_of(array));
  runtime::evaluate(roots);
}

Array array(const void* data, const Shape& shape, DType dtype, std::optional<Device> device) {
  jit::check_shape("array", shape);
  if (data == nullptr && jit::element_count(shape) > 0)
    fail<ArgumentError>("array: the data is null");
  Array result = uninitialised(shape, dtype, dsl::device_or_default(device));
  upload(result, data);
  return result;
}

Array detail::array(const void* data, std::size_t count, const Shape& shape, DType dtype,
                    std::optional<Device> device) {
  check_count(count, shape);
  return ingot::array(data, shape, dtype, device);
}

bool detail::can_adopt(std::size_t count, const Shape& shape, DType dtype,
                       std::optional<Device> device) {
  check_count(count, shape);
  runtime::Device& target = dsl::device_or_default(device);
  if (!target.is_host()) return false;
  target.pool().require_room(static_cast<std::int64_t>(count * itemsize(dtype)));
  return true;
}

Array dsl::filled(const Shape& shape, DType dtype, Device device,
                  const std::function<void(std::span<std::byte>)>& write) {
  Array result = uninitialised(shape, dtype, runtime::Device::of(device));
  if (runtime::Device::of(device).is_host()) {
    write({node_of(result).placement()->storage->site.address(), result.bytes()});
  } else {
    const auto staged = std::make_unique_for_overwrite<std::byte[]>(result.bytes());
    write({staged.get(), result.bytes()});
    upload(result, staged.get());
  }
  return result;
}

std::vector<Array> dsl::eval_row_major(std::vector<Array> arrays) {
  for (Array& array : arrays) {
    if (!is_row_major(node_of(array))) array = copy(array);
  }
  eval(arrays);
  return arrays;
}

}  // namespace ingot
