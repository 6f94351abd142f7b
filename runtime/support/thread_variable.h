// Reading a thread's variable only when it is needed.
#pragma once

namespace ingot::runtime {

/// In a shared library each such variable takes a call to find. Where it is read under a condition,
/// the compiler would make that call first.
template <class Read>
[[gnu::noinline]] auto out_of_line(Read read) {
  return read();
}

}  // namespace ingot::runtime
