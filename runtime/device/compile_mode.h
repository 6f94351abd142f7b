// When the CPU compiles its kernels.
#pragma once

#include <ingot/settings.h>

#include <string_view>

namespace ingot::runtime {

/// For "auto", "wait" or "never". `origin` is for the error.
CompileMode compile_mode_named(std::string_view origin, std::string_view name);
std::string_view name_of(CompileMode mode);

/// `compile_mode`, but `wait` in place of `automatic` while a folder is to receive every kernel.
CompileMode compile_mode_in_force();

}  // namespace ingot::runtime
