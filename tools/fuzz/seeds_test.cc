// A seed that is refused leads the fuzzer nowhere, unless that is its point.
#include <doctest/doctest.h>

#include <filesystem>
#include <fstream>
#include <iterator>
#include <string>

#include "tools/fuzz/targets.h"

namespace fs = std::filesystem;

TEST_CASE("each seed is accepted, unless its name starts with 'bad'") {
  for (const ingot::fuzz::Target& target : ingot::fuzz::targets()) {
    int seeds = 0;
    for (const fs::path& path :
         fs::directory_iterator(fs::path("tools/fuzz/seeds") / target.name)) {
      CAPTURE(path);
      std::ifstream file(path, std::ios::binary);
      const std::string input(std::istreambuf_iterator<char>(file), {});
      CHECK(target.accepts(input) != path.filename().string().starts_with("bad"));
      ++seeds;
    }
    CHECK(seeds > 0);
  }
}
