// An access in the array's own type, for the bindings.
#pragma once

#include <ingot/access.h>

namespace ingot::dsl {

class UntypedAccess : public detail::RawAccess {
 public:
  /// A write replaces `x`.
  UntypedAccess(Array& x, detail::AccessMode mode, const AccessOptions& options)
      : RawAccess(x, x.dtype(), mode, options) {}
  UntypedAccess(const Array& x, detail::AccessMode mode, const AccessOptions& options)
      : RawAccess(Array(x), x.dtype(), mode, options) {}
};

}  // namespace ingot::dsl
