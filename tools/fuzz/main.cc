// libFuzzer's entry points. It passes over options with two dashes, so `--NAME` picks the target.
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <tuple>

#include "backends/reference/backend.h"
#include "runtime/device/backend.h"
#include "tools/fuzz/targets.h"

namespace {

const ingot::fuzz::Target* chosen = nullptr;

}  // namespace

// NOLINTBEGIN(readability-identifier-naming, readability-non-const-parameter)
extern "C" int LLVMFuzzerInitialize(int* count, char*** arguments) {
  // The only back end, so that no compiler is linked.
  static constexpr const ingot::runtime::Backend* backends[] = {&ingot::reference::backend};
  ingot::runtime::install_backends(backends);
  for (const char* const argument : std::span(*arguments, *count)) {
    for (const ingot::fuzz::Target& target : ingot::fuzz::targets()) {
      if (argument == "--" + std::string(target.name)) chosen = &target;
    }
  }
  if (chosen != nullptr) return 0;
  std::fputs("usage: fuzz --TARGET [libFuzzer's options] [FILE or FOLDER...]\n", stderr);
  std::exit(2);
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  std::ignore = chosen->accepts({reinterpret_cast<const char*>(data), size});
  return 0;
}
// NOLINTEND(readability-identifier-naming, readability-non-const-parameter)
