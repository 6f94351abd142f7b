// Living in Python's process: its lock, its signals and its exceptions.
#include <algorithm>
#include <atomic>
#include <chrono>
#include <thread>

#include <ingot/checking.h>
#include <ingot/stop.h>
#include <unistd.h>
#include "dsl/python/binding.h"
#include "runtime/support/embedder.h"

namespace ingot::python {
namespace {

using Clock = std::chrono::steady_clock;

/// Another thread may keep the GIL for milliseconds, so a plan asks for it only this often.
constexpr std::chrono::milliseconds poll_interval{30};

// A fork holds the GIL and waits for every evaluation, so none may then be waiting for the GIL.
std::atomic<int> forking = 0;
std::atomic<int> polling = 0;

template <class Call>
auto sleep_if_ended(Call call) {
  try {
    return call();
  } catch (...) {
    for (;;) pause();
  }
}

void* let_go() { return PyGILState_Check() != 0 ? PyEval_SaveThread() : nullptr; }

void take_back(void* state) {
  if (state != nullptr)
    sleep_if_ended([&] { PyEval_RestoreThread(static_cast<PyThreadState*>(state)); });
}

void poll() {
  thread_local Clock::time_point next;
  if (PyGILState_GetThisThreadState() == nullptr || Clock::now() < next) return;
  next = Clock::now() + poll_interval;
  ++polling;
  if (forking > 0) return void(--polling);
  const WithGil gil;
  --polling;
  if (PyErr_CheckSignals() != 0) throw nb::python_error();
}

template <class... Classes>
const char* class_name(const Error& error, std::initializer_list<const char*> names) {
  const std::array matches = {dynamic_cast<const Classes*>(&error) != nullptr..., true};
  return names.begin()[std::ranges::find(matches, true) - matches.begin()];
}

}  // namespace

WithGil::WithGil() : state_(sleep_if_ended(PyGILState_Ensure)) {}

void raise_in_python() {
  try {
    try {
      throw;
    } catch (const Error& error) {
      const char* const name =
          class_name<AxisError, OverflowError, LinAlgError, ShapeError, ArgumentError, TypeError,
                     IndexError, MemoryError, FileError, DeviceError, CheckError, StoppedError,
                     MemoryLimitError, WorkLimitError>(
              error,
              {"AxisError", "OverflowError", "LinAlgError", "ShapeError", "ArgumentError",
               "TypeError", "IndexError", "MemoryError", "FileError", "DeviceError", "CheckError",
               "StoppedError", "MemoryLimitError", "WorkLimitError", "InternalError"});
      const nb::object message = nb::steal(PyUnicode_DecodeFSDefault(error.what()));
      const nb::object exception =
          nb::module_::import_("ingot._errors").attr("exception")(name, message);
      if (const auto [line, column, length] = error.span(); line > 0) {
        exception.attr("line") = line;
        exception.attr("column") = column;
        exception.attr("length") = length;
      }
      PyErr_SetObject(exception.type().ptr(), exception.ptr());
    }
  } catch (nb::python_error& error) {
    error.restore();
  } catch (const nb::builtin_exception& error) {
    PyErr_SetString(
        error.type() == nb::exception_type::buffer_error ? PyExc_BufferError : PyExc_TypeError,
        error.what());
  } catch (const std::bad_alloc&) {
    PyErr_NoMemory();
  } catch (const std::exception& error) {
    PyErr_SetString(PyExc_RuntimeError, error.what());
  }
}

void share_interpreter() {
  using namespace nb::literals;
  static constexpr runtime::Embedder python = {let_go, take_back, poll};
  runtime::set_embedder(python);
  nb::register_exception_translator([](const std::exception_ptr& thrown, void* /*payload*/) {
    try {
      std::rethrow_exception(thrown);
    } catch (const Error&) {
      raise_in_python();
    }
  });
  const auto before = [] {
    const WithoutGil released;
    for (++forking; polling > 0;) std::this_thread::yield();
  };
  nb::module_::import_("os").attr("register_at_fork")(
      "before"_a = nb::cpp_function(before),
      "after_in_parent"_a = nb::cpp_function([] { --forking; }),
      "after_in_child"_a = nb::cpp_function([] { forking = polling = 0; }));
}

}  // namespace ingot::python
