// Arrays to and from other libraries: DLPack, the buffer protocol and pickles.
#include <ingot/creation.h>
#include <ingot/dlpack.h>
#include <ingot/elementwise.h>
#include <ingot/views.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>

#include <algorithm>
#include <memory>

#include "dsl/core/placing.h"
#include "dsl/memory/dlpack_abi.h"
#include "dsl/memory/export.h"
#include "dsl/memory/foreign.h"
#include "dsl/memory/untyped_access.h"
#include "dsl/python/values.h"
#include "jit/support/fail.h"
#include "jit/support/types.h"
#include "runtime/device/device.h"

namespace ingot::python {
namespace {

/// The codes of the `struct` module, in the order of `DType`.
constexpr const char* formats[] = {"?", "b", "h",     "i", "l", "B",  "H", "I",
                                   "L", "e", nullptr, "f", "d", "Zf", "Zd"};
constexpr const char* versioned_name = "dltensor_versioned";

[[noreturn]] void refuse_buffer(const std::string& reason) {
  throw nb::buffer_error(reason.c_str());
}

/// Nothing for a format that needs converting.
std::optional<DType> type_of(const Py_buffer& view) {
  std::string_view code = view.format != nullptr ? view.format : "B";
  if (code.find_first_of("@=<") == 0) code.remove_prefix(1);
  if (code.size() == 1 && std::string_view("lqnLQN").find(code) != std::string_view::npos)
    return jit::integer_type(static_cast<int>(view.itemsize), code[0] >= 'a');
  const auto* const found =
      std::ranges::find_if(formats, [&](const char* own) { return own != nullptr && code == own; });
  return found == std::end(formats) ? std::nullopt
                                    : std::optional(static_cast<DType>(found - formats));
}

std::optional<Array> borrow_buffer(nb::handle object) {
  auto owned = std::make_unique<Py_buffer>();
  if (PyObject_GetBuffer(object.ptr(), owned.get(), PyBUF_RECORDS_RO) != 0) {
    PyErr_Clear();
    return std::nullopt;
  }
  const std::shared_ptr<Py_buffer> view(owned.release(), [](Py_buffer* ended) {
    if (nb::is_alive()) {
      const WithGil gil;
      PyBuffer_Release(ended);
    }
    delete ended;
  });
  const std::optional<DType> type = type_of(*view);
  if (!type || reinterpret_cast<std::uintptr_t>(view->buf) % itemsize(jit::part_type(*type)) != 0)
    return std::nullopt;
  Strides strides;
  for (int axis = 0; view->strides != nullptr && axis < view->ndim; ++axis) {
    if (view->strides[axis] % view->itemsize != 0) return std::nullopt;
    strides.push_back(view->strides[axis] / view->itemsize);
  }
  return dsl::borrow_until("borrow", {view->buf, *type, 0, view->readonly != 0},
                           std::span(view->shape, view->ndim),
                           view->strides != nullptr ? Layout(strides) : Layout(),
                           dsl::holder_of_memory({}).handle(), [view] {});
}

/// A producer's deleter may not take the GIL itself.
template <class Theirs>
Array borrow_tensor(Theirs* theirs, const DLManagedTensorVersioned& model) {
  auto ours = std::make_unique<DLManagedTensorVersioned>(model);
  ours->manager_ctx = theirs;
  ours->deleter = [](DLManagedTensorVersioned* self) {
    const std::unique_ptr<DLManagedTensorVersioned> ended(self);
    auto* const inner = static_cast<Theirs*>(self->manager_ctx);
    if (inner->deleter == nullptr || !nb::is_alive()) return;
    const WithGil gil;
    inner->deleter(inner);
  };
  Array array = from_dlpack(ours.get());
  std::ignore = ours.release();
  return array;
}

Array borrow_dlpack(nb::handle object) {
  using namespace nb::literals;
  nb::dict options;
  // The producer makes Ingot's stream wait for its work.
  const auto [kind, number] = nb::cast<std::pair<int, int>>(object.attr("__dlpack_device__")());
  if (kind == kDLCUDA || kind == kDLCUDAManaged)
    options["stream"] = reinterpret_cast<std::uintptr_t>(
        native_handles(Device(fmt::format("cuda:{}", number))).queue);
  nb::object capsule;
  try {
    capsule = object.attr("__dlpack__")("max_version"_a = nb::make_tuple(1, 0), **options);
  } catch (const nb::python_error& error) {
    if (!error.matches(PyExc_TypeError)) throw;
    capsule = object.attr("__dlpack__")(**options);
  }
  const bool is_versioned = PyCapsule_IsValid(capsule.ptr(), versioned_name) != 0;
  void* const pointer =
      PyCapsule_GetPointer(capsule.ptr(), is_versioned ? versioned_name : "dltensor");
  if (pointer == nullptr) throw nb::python_error();
  auto* const managed = static_cast<DLManagedTensorVersioned*>(pointer);
  auto* const legacy = static_cast<DLManagedTensor*>(pointer);
  Array array = is_versioned ? borrow_tensor(managed, *managed)
                             : borrow_tensor(legacy, {{dlpack::major_version, 0},
                                                      nullptr,
                                                      nullptr,
                                                      dlpack::read_only,
                                                      legacy->dl_tensor});
  PyCapsule_SetName(capsule.ptr(), is_versioned ? "used_dltensor_versioned" : "used_dltensor");
  return array;
}

template <class Managed>
nb::object capsule_of(Managed* managed) {
  static constexpr const char* name =
      std::is_same_v<Managed, DLManagedTensor> ? "dltensor" : versioned_name;
  return nb::steal(PyCapsule_New(managed, name, [](PyObject* capsule) {
    if (PyCapsule_IsValid(capsule, name) == 0) return;
    auto* const unused = static_cast<Managed*>(PyCapsule_GetPointer(capsule, name));
    unused->deleter(unused);
  }));
}

using Pair = std::optional<std::pair<int, int>>;

/// Only CUDA numbers its streams. Any other device is waited for.
std::optional<std::intptr_t> consumers_stream(const Array& x, nb::handle given) {
  if (runtime::Device::of(x.device()).dlpack_id().first != kDLCUDA) return std::nullopt;
  std::intptr_t stream = dsl::default_stream;
  if (!given.is_none() && (!nb::try_cast(given, stream) || stream < dsl::no_stream)) {
    fail<ArgumentError>("__dlpack__: stream is None, -1 or the number of a CUDA stream, not {}",
                        nb::repr(given).c_str());
  }
  return stream;
}

// A consumer may write, as PyTorch does even to a tensor that is marked read-only. So memory is
// shared only once no other array or expression reads it.
nb::object export_dlpack(Object& self, nb::handle stream, Pair max_version, Pair wanted,
                         std::optional<bool> copies) {
  dsl::History::refuse("another library", self.peek());
  const Device device = self.peek().device();
  const bool is_versioned = max_version && max_version->first >= 1;
  const bool moves = wanted && *wanted != runtime::Device::of(device).dlpack_id();
  if (moves && (copies == false || wanted->first != kDLCPU))
    refuse_buffer(
        fmt::format("the array is on {}, and can only be copied to the host", device.name()));
  const bool can_share = !moves && (is_versioned || self.is_writable);
  if (copies == false && !can_share)
    refuse_buffer("the array is read-only, which a consumer from before DLPack 1 cannot be told");
  const bool shares = can_share && copies != true;
  const Array x = shares ? self.lend_out()
                         : dsl::dense_copy(moves ? self.peek().to(Device("cpu")) : self.peek());
  // A broadcast that is read as another type is computed, and so is a copy.
  const bool is_own_memory = shares && (dsl::node_of(x).is_guarded() || x.size() == 0);
  if (copies == false && !is_own_memory)
    refuse_buffer("these elements are computed, and need a copy");
  DLManagedTensorVersioned* const managed = dsl::export_tensor(x, consumers_stream(x, stream));
  managed->flags = !is_own_memory ? dlpack::is_copied : self.is_writable ? 0 : dlpack::read_only;
  if (is_versioned) return capsule_of(managed);
  return capsule_of(new DLManagedTensor{
      managed->dl_tensor, managed, [](DLManagedTensor* ended) {
        auto* const inner = static_cast<DLManagedTensorVersioned*>(ended->manager_ctx);
        inner->deleter(inner);
        delete ended;
      }});
}

struct Exported {
  Exported(const Array& x, bool strided)
      : access(x, detail::AccessMode::read, {.strided = strided}) {}

  dsl::UntypedAccess access;
  Shape shape = access.shape();
  Strides strides = access.strides();
};

/// What a signal's handler raised during the last request for a buffer. NumPy drops that error and
/// calls `__array__`, which raises it again.
thread_local PyObject* interruption = nullptr;

void evaluate_for_buffer(const Array& x) {
  Py_CLEAR(interruption);
  try {
    eval(x);
  } catch (const nb::python_error& error) {
    interruption = error.value().inc_ref().ptr();
    throw;
  }
}

nb::object to_numpy(nb::handle self, nb::handle type, std::optional<bool> copies) {
  using namespace nb::literals;
  if (interruption != nullptr) {
    const nb::object raised = nb::steal(std::exchange(interruption, nullptr));
    PyErr_SetObject(raised.type().ptr(), raised.ptr());
    throw nb::python_error();
  }
  const Array x = object_of(self).peek();
  dsl::History::refuse("NumPy", x);
  const bool is_here = runtime::Device::of(x.device()).is_host();
  if (!is_here && copies == false)
    fail<ArgumentError>("the array is on {}, so NumPy needs a copy", x.device().name());
  if (x.dtype() == bfloat16) {
    const nb::object theirs = self.attr("dtype").attr("__numpy_dtype__");
    const nb::object bits =
        to_numpy(to_python(bitcast(array_of(self), uint16)), nb::none(), copies);
    return nb::module_::import_("numpy").attr("asarray")(bits.attr("view")(theirs),
                                                         "dtype"_a = type);
  }
  const nb::object view = nb::steal(
      PyMemoryView_FromObject((is_here ? nb::borrow(self) : to_python(x.to(Device("cpu")))).ptr()));
  if (!view.is_valid()) throw nb::python_error();
  return nb::module_::import_("numpy").attr(copies == true ? "array" : "asarray")(view,
                                                                                  "dtype"_a = type);
}

nb::tuple pickled(nb::handle self) {
  const Array x = object_of(self).peek();
  const nb::object bytes =
      nb::steal(PyBytes_FromStringAndSize(nullptr, static_cast<Py_ssize_t>(x.bytes())));
  if (!bytes.is_valid()) throw nb::python_error();
  x.to_host(PyBytes_AS_STRING(bytes.ptr()), x.bytes());
  return nb::make_tuple(nb::module_::import_("ingot._pickling").attr("rebuild_array"),
                        nb::make_tuple(bytes, self.attr("shape"), self.attr("dtype").attr("name"),
                                       x.device().name().c_str()));
}

}  // namespace

std::optional<Array> borrow_foreign(nb::handle object) {
  // These have a buffer of bytes that are not their elements.
  const bool is_opaque =
      PyBytes_Check(object.ptr()) ||
      (nb::hasattr(object, "__array_interface__") && nb::hasattr(object, "dtype") &&
       std::string_view("mMSUV").find(
           nb::str(nb::getattr(object.attr("dtype"), "kind", nb::none())).c_str()) !=
           std::string_view::npos);
  if (is_opaque) return std::nullopt;
  if (nb::hasattr(object, "harden_mask"))
    fail<TypeError>("Ingot has no masked arrays, and would lose the mask; use its filled() first");
  if (std::optional<Array> array =
          PyObject_CheckBuffer(object.ptr()) != 0 ? borrow_buffer(object) : std::nullopt)
    return array;
  // NumPy's DLPack can say no more than its buffer.
  const bool has_dlpack =
      nb::hasattr(object, "__dlpack__") && !nb::hasattr(object, "__array_interface__");
  return has_dlpack ? std::optional(borrow_dlpack(object)) : std::nullopt;
}

std::optional<Array> copy_foreign(nb::handle object, std::optional<Device> device) {
  std::optional<Array> source = borrow_foreign(object);
  if (!source && nb::hasattr(object, "__array__")) {
    const nb::object numpy = nb::module_::import_("numpy");
    const nb::object own = object.attr("__array__")();
    if (is_array(own)) return array_of(own).to(device.value_or(array_of(own).device()));
    const nb::object plain = numpy.attr("asarray")(own);
    if (nb::str(plain.attr("dtype").attr("name")).equal(nb::str("bfloat16")))
      return bitcast(*copy_foreign(plain.attr("view")("u2"), device), bfloat16);
    source = borrow_buffer(plain.attr("astype")(plain.attr("dtype").attr("newbyteorder")("=")));
    if (!source)
      fail<TypeError>("Ingot has no type for NumPy's {}", nb::repr(plain.attr("dtype")).c_str());
  }
  if (!source) return std::nullopt;
  const WithoutGil released;
  dsl::fills_storage(dsl::node_of(*source)) ? source->make_private()
                                            : void(source = dsl::dense_copy(*source));
  if (!device && dsl::node_of(*source).device().is_host()) device = default_device();
  return source->to(device.value_or(source->device()));
}

int get_buffer(PyObject* self, Py_buffer* view, int flags) {
  view->obj = nullptr;
  return guarded(-1, [&] {
    Object& object = object_of(self);
    // Some consumers write even to a read-only buffer, and the source of a copy must not see that.
    if (Object* const owner = object.owner()) owner->make_own_copy();
    const Array x = object.peek();
    const bool is_writable =
        object.is_writable && object.memory() == Memory::shared && dsl::node_of(x).is_guarded();
    const auto asks = [&](int what) { return (flags & what) == what; };
    if (asks(PyBUF_WRITABLE) && !is_writable) refuse_buffer("an Ingot array is read-only; copy it");
    // torch.asarray would take such bytes for float32, and write to them.
    if (!asks(PyBUF_FORMAT))
      refuse_buffer("an Ingot array is not plain bytes; use from_dlpack, or memoryview");
    dsl::History::refuse("another library", x);
    if (!runtime::Device::of(x.device()).is_host() || x.dtype() == bfloat16)
      refuse_buffer(
          fmt::format("a {} array on {} has no buffer", to_string(x.dtype()), x.device().name()));
    evaluate_for_buffer(x);
    if (asks(PyBUF_F_CONTIGUOUS) && !x.is_contiguous(column_major))
      refuse_buffer("the array is not column-major");
    auto exported = std::make_unique<Exported>(
        x, asks(PyBUF_STRIDES) && !asks(PyBUF_C_CONTIGUOUS) && !asks(PyBUF_ANY_CONTIGUOUS));
    // A request for contiguous bytes may have taken a copy.
    const bool is_in_place = exported->strides == x.strides();
    if (asks(PyBUF_WRITABLE) && !is_in_place) refuse_buffer("the array is not contiguous");
    for (std::int64_t& stride : exported->strides) stride *= jit::bytes_of(x.dtype());
    *view = {
        .buf = static_cast<std::byte*>(exported->access.memory()) + exported->access.byte_offset(),
        .obj = Py_NewRef(self),
        .len = static_cast<Py_ssize_t>(x.bytes()),
        .itemsize = jit::bytes_of(x.dtype()),
        .readonly = !is_writable || !is_in_place,
        .ndim = asks(PyBUF_ND) ? x.ndim() : 1,
        .format = const_cast<char*>(formats[static_cast<int>(x.dtype())]),
        .shape = asks(PyBUF_ND) && x.ndim() > 0 ? exported->shape.begin() : nullptr,
        .strides = asks(PyBUF_STRIDES) && x.ndim() > 0 ? exported->strides.begin() : nullptr,
        .suboffsets = nullptr,
        .internal = nullptr};
    view->internal = exported.release();
    return 0;
  });
}

void release_buffer(PyObject* /*self*/, Py_buffer* view) {
  delete static_cast<Exported*>(view->internal);
}

void bind_exchange(nb::module_& module, nb::class_<Object>& array) {
  using namespace nb::literals;
  array
      .def("__dlpack__", export_dlpack, nb::kw_only(), "stream"_a = nb::none(),
           "max_version"_a = nb::none(), "dl_device"_a = nb::none(), "copy"_a = nb::none())
      .def("__dlpack_device__",
           [](Object& x) { return dsl::node_of(x.peek()).device().dlpack_id(); })
      .def("__array__", to_numpy, "dtype"_a = nb::none(), "copy"_a = nb::none())
      .def("__array_ufunc__",
           [](const nb::args& positional, const nb::kwargs& named) {
             return nb::module_::import_("ingot._protocols")
                 .attr("call_ufunc")(*positional, **named);
           })
      .def("__array_function__",
           [](const nb::args& arguments) {
             return nb::module_::import_("ingot._protocols").attr("call_function")(*arguments);
           })
      .def("__reduce__", pickled)
      .def("__reduce_ex__", [](nb::handle self, int protocol) {
        return nb::module_::import_("ingot._pickling").attr("reduce_array")(self, protocol);
      });
  module.def("borrow", [](nb::handle object, bool is_shared) {
    const Memory memory = is_shared ? Memory::shared : Memory::borrowed;
    // An array that is asked for with `copy=False` is read at each call, even if its source is not.
    if (is_array(object) && (!is_shared || object_of(object).memory() != Memory::borrowed))
      return nb::borrow(object);
    const std::optional<Array> borrowed =
        is_array(object) ? array_of(object) : borrow_foreign(object);
    if (!borrowed)
      fail<ArgumentError>(
          "a '{}' cannot be shared: that takes aligned elements of one of Ingot's types, in this "
          "machine's byte order",
          Py_TYPE(object.ptr())->tp_name);
    return dsl::node_of(*borrowed).is_guarded() ? new_array(*borrowed, memory) : nb::borrow(object);
  });
  module.def("from_bytes", [](nb::handle data, nb::handle shape, DType type, Device device) {
    // It asks for a format, without which an Ingot array gives no buffer.
    const nb::object view = nb::steal(PyMemoryView_GetContiguous(data.ptr(), PyBUF_READ, 'C'));
    if (!view.is_valid()) throw nb::python_error();
    const Py_buffer& bytes = *PyMemoryView_GET_BUFFER(view.ptr());
    Shape extents;
    for (const nb::handle extent : shape) extents.push_back(nb::cast<std::int64_t>(extent));
    return to_new_array(
        detail::array(bytes.buf, bytes.len / itemsize(type), extents, type, device));
  });
}

}  // namespace ingot::python
