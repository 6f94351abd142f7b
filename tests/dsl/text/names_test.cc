// Names that users choose never become code, DOT or JSON.
#include "dsl/core/fill.h"
#include "dsl/inspect/dump.h"
#include "tests/dsl/io/scratch.h"
#include "tests/dsl/text/helpers.h"

namespace ingot::testing {
namespace {

std::string lifted(const std::string& name) {
  return "ingot function 1\n" + name + "(x: float32) -> (r: float32) r = sqrt(x)";
}

/// Its file, its input and its function all have the word "mine" in their names.
std::vector<Array> run_named(const Array& x) {
  return Program("mine_f(mine_\u03b8)", "mine\"\n*/.ingot")
      .run({{"mine_\u03b8", x}, {"mine\"\n", x}, {"mine_f", Function(lifted("mine-1.e+"))}});
}

TEST_CASE("a lifted function's name holds nothing that could end a comment or a string") {
  for (int code = 0; code < 256; ++code) {
    const char c = static_cast<char>(code);
    const std::string name = std::string("a") + c + "b";
    CAPTURE(code);
    if (code < 128 && (std::isalnum(code) != 0 || std::string_view("_.+-").find(c) < 4)) {
      CHECK(Function(lifted(name)).name() == name);
    } else {
      CHECK_THROWS_AS((void)Function(lifted(name)), ArgumentError);
    }
  }
  CHECK_THROWS_WITH((void)Function(lifted("a\x1b")), doctest::Contains("near '\\x1b'"));
  CHECK_THROWS_WITH((void)Function(lifted(std::string(1025, 'a'))), doctest::Contains("1024"));
  CHECK_THROWS_WITH((void)Function(lifted("f") + " r = float32(0x1ffffffff)"),
                    doctest::Contains("a number of this type"));
}

TEST_CASE("only a function's name reaches source and DOT, in comments and labels") {
  for (const char* const target : {"x86", "cuda", "opencl"}) {
    const dsl::Dump dump(target);
    const std::vector<Array> results = dsl::eval_row_major(run_named(dump.input(64, float32, 1)));
    for (const ingot::Stage stage : {ingot::Stage::source, ingot::Stage::dot}) {
      std::istringstream text(dump.render(stage));
      int mentions = 0;
      for (std::string line; std::getline(text, line);) {
        if (line.find("mine") == std::string::npos) continue;
        CAPTURE(line);
        ++mentions;
        CHECK(line.find("mine") == line.find("mine-1.e+("));
        CHECK((stage == ingot::Stage::dot ? std::ranges::count(line, '"') == 2
                                          : line.starts_with("; ") || line.starts_with("// ")));
      }
      CHECK(mentions == 1);
    }
  }
}

TEST_CASE("no name of a user's reaches a trace") {
  const test::Scratch scratch;
  save(scratch.path("mine\".npy"), ones(64, float32));
  set_trace_file(scratch.path("trace"));
  eval(run_named(load(scratch.path("mine\".npy"), Device("cpu"))));
  set_trace_file({});
  CHECK(scratch.read("trace").find(R"("cat": "launch")") != std::string::npos);
  CHECK(scratch.read("trace").find("mine") == std::string::npos);
}

}  // namespace
}  // namespace ingot::testing
