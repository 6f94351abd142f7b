// A GPU's primary context, which Ingot shares with the application, and Ingot's own stream in it.
#pragma once

#include <ingot/device.h>

#include <optional>
#include <string>
#include <string_view>

#include "backends/cuda/driver.h"

namespace ingot::cuda {

/// Like a device, it is never closed.
class Context {
 public:
  /// With `shared`, the context and the stream are the application's.
  explicit Context(const Properties& gpu, const std::optional<NativeHandles>& shared = {});

  /// Makes the context current on this thread, and afterwards restores the application's.
  class Scope {
   public:
    explicit Scope(const Context& context);
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;
    ~Scope();

    const Driver* operator->() const { return &driver_; }

   private:
    const Driver& driver_;
  };

  [[nodiscard]] ContextHandle handle() const { return handle_; }
  [[nodiscard]] Stream stream() const { return stream_; }
  void check(Result result, std::string_view action) const { cuda::check(result, name_, action); }
  void synchronize() const;
  /// These last as long as the context. The stream does not wait for the default one.
  [[nodiscard]] Stream create_stream() const;
  [[nodiscard]] Event create_event() const;

  /// Calls `destroy(scope)` once the queued work, which may use the thing, is done. If the driver
  /// can no longer be used, the thing is left for it to reclaim.
  template <class Destroy>
  void dispose(Destroy destroy) const noexcept {
    try {
      synchronize();
      destroy(Scope(*this));
    } catch (const std::exception&) {
      return;
    }
  }

 private:
  std::string name_;
  ContextHandle handle_ = nullptr;
  Stream stream_ = nullptr;
};

}  // namespace ingot::cuda
