// Runs the program that has the name by which this file was started.
#include <string_view>

#include "tools/pack/bandwidth.h"

// The build renames each program's `main` to one of these.
int command_main(int argc, char** argv);
int bench_main(int argc, char** argv);
int tests_main(int argc, char** argv);

int main(int argc, char** argv) {
  const std::string_view path = argc > 0 ? argv[0] : "";
  if (path.ends_with("ingot-tests")) return tests_main(argc, argv);
  if (path.ends_with("ingot-bench")) return bench_main(argc, argv);
  if (path.ends_with("ingot-bandwidth")) return ingot::bench::bandwidth_main(argc, argv);
  return command_main(argc, argv);
}
