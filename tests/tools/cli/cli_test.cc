// Runs the real `ingot` command, through a shell, in a folder of its own.
#include <doctest/doctest.h>
#include <ingot/ingot.h>
#include <sys/wait.h>

#include "tests/dsl/io/scratch.h"

namespace ingot::test {
namespace {

using doctest::Contains;

struct Outcome {
  int status;
  std::string out;
  doctest::String error;
};

struct Shell : Scratch {
  Outcome ingot(const std::string& arguments, const std::string& before = "") const {
    const Scratch streams;
    const std::string command = "cd '" + path("") + "' && { " + before + " '" +
                                std::filesystem::absolute("tools/cli/ingot").string() + "' " +
                                arguments + "; } >'" + streams.path("out") + "' 2>'" +
                                streams.path("error") + "'";
    const int status = std::system(command.c_str());  // NOLINT(bugprone-command-processor)
    return {WEXITSTATUS(status), streams.read("out"), streams.read("error").c_str()};
  }

  /// What a command that must succeed prints.
  std::string output(const std::string& arguments, const std::string& before = "") const {
    const Outcome outcome = ingot(arguments, before);
    INFO(arguments);
    CHECK(outcome.status == 0);
    CHECK(outcome.error == "");
    return outcome.out;
  }

  void check_refused(int status, const std::string& arguments, const char* cause,
                     const std::string& before = "") const {
    const Names files = names();
    const Outcome outcome = ingot(arguments, before);
    INFO(arguments);
    CHECK(outcome.status == status);
    CHECK(outcome.error == Contains(cause));
    CHECK(outcome.out.empty());
    CHECK(names() == files);
  }

  double figure(const std::string& json_file, const std::string& key) const {
    const std::string json = read(json_file);
    const std::size_t at = json.find('"' + key + "\":");
    REQUIRE(at != std::string::npos);
    return std::stod(json.substr(at + key.size() + 3));
  }
};

bool has(const std::string& text, std::string_view part) {
  return text.find(part) != std::string::npos;
}

TEST_CASE_FIXTURE(Shell, "run prints each result") {
  save(path("x.npy"), array({-2.f, 4.f}));
  CHECK(output("run 'select(x > 0, x, k * x), x > 0' x=x.npy k=0.25") ==
        "[-0.5  4. ]\n[False  True]\n");
  CHECK(output("run --device reference 'x + 1' x=x.npy") == "[-1.  5.]\n");
}

TEST_CASE_FIXTURE(Shell, "a program may look like an option or a list") {
  CHECK(output("run -x x=2") == "-2\n");
  CHECK(output("run '-(o + 1)' o=2") == "-3\n");
  CHECK(output("run '-o + 1' o=2") == "-1\n");
  CHECK(output("run -- --x x=2") == "2\n");
  CHECK(output("run '[x, x * 3]' x=2") == "[2 6]\n");
  CHECK(output("run run run=2") == "2\n");
}

TEST_CASE_FIXTURE(Shell, "a program comes from a file or from standard input") {
  write("p.ingot", "y = x * 2\ny + 1\n");
  CHECK(output("run --file p.ingot x=3") == "7\n");
  CHECK(output("run x=3 --file - <p.ingot") == "7\n");
  write("bad.ingot", "y = 1\nselcet(y)\n");
  check_refused(1, "run --file bad.ingot", "bad.ingot:2:1");
  check_refused(1, "run --file none.ingot", "'none.ingot': No such file");
}

TEST_CASE_FIXTURE(Shell, "numbers keep their kind and their digits") {
  CHECK(output("run a,b,c,d,e,f,g a=18446744073709551615 b=-3 c=1e3 d=True e=-inf f=2j g=1-.5j") ==
        "18446744073709551615\n-3\n1000.0\nTrue\n-inf\n2j\n(1-0.5j)\n");
  check_refused(1, "run a a=18446744073709551616", "64 bits");
}

TEST_CASE_FIXTURE(Shell, "random inputs depend on their names alone") {
  output("run a,b 'a=float32[20, 30]' 'b=float32[20,30]' -o a.npy -o b.npy");
  output("run a 'z=int8[]' 'a=float32[20,30]' -o again.npy");
  CHECK(read("a.npy") == read("again.npy"));
  CHECK(read("a.npy") != read("b.npy"));
  const Array a = load(path("a.npy"));
  CHECK(a.shape() == Shape{20, 30});
  CHECK((abs(a) <= 1).to_vector<bool>() == std::vector(600, true));
  check_refused(1, "run a 'a=float[3]'", "'float'");
  check_refused(1, "run a 'a=float32[3,-1]'", "'-1'");
  check_refused(1, "run a 'a=float32[3 4]'", "'3 4'");
  check_refused(1, "run a a=+-3", "+-3");
  check_refused(1, "run a 'a=float32[3'", "']'");
}

TEST_CASE_FIXTURE(Shell, "a table gives its columns by name, or a matrix") {
  write("t.csv", "\ufeffSales\r\n\r\nitem;price;count\r\ntea;2,5;4\r\n;;\r\ncake;;2\r\n");
  CHECK(output("run p,n p=t.csv:price n=t.csv:count") == "[2.5 nan]\n[4 2]\n");
  CHECK(output("run 'x[0]' x=t.csv:count,price") == "[4.  2.5]\n");
  check_refused(1, "run x x=t.csv", "'item' holds text");
  check_refused(1, "run x x=t.csv:prize", "item, price, count");
  write("doubt.tsv", "a\tb\n1,234\t5\n");
  check_refused(1, "run x x=doubt.tsv", "--decimal");
  CHECK(output("run x x=doubt.tsv --decimal point") == "[[1234    5]]\n");
  CHECK(output("run x x=doubt.tsv:a --decimal comma") == "[1.234]\n");
}

TEST_CASE_FIXTURE(Shell, "results become columns, and none that a table has is lost") {
  output("run 'arange(2), arange(2) / 4' -o t.csv:n -o t.csv:=A1");
  CHECK(read("t.csv") == "n,'=A1\n0,0.0\n1,0.25\n");
  CHECK(output("run x x=t.csv:=A1") == "[0.   0.25]\n");
  check_refused(1, "run 'n + 1' n=t.csv:n -o t.csv:n", "would lose its column '=A1'");
  check_refused(1, "run 'ones((2, 2, 2))' -o u.csv", "(2, 2, 2)");
  output("run 'eye(2, dtype=int32)' -o t.tsv");
  CHECK(read("t.tsv") == "1\t0\n0\t1\n");
}

TEST_CASE_FIXTURE(Shell, "images go in and out") {
  save_image(path("in.png"), reshape(array<std::uint8_t>({0, 100, 200, 255}), {2, 2}));
  CHECK(output("run -o out.PNG '255 - p' p=in.png").empty());
  CHECK(to_string(load_image(path("out.PNG"))) == "[[255 155]\n [ 55   0]]");
}

TEST_CASE_FIXTURE(Shell,
                  "a safetensors file gives and takes arrays by name, and keeps the others") {
  save_safetensors(path("m.safetensors"), {{"a.w", ones(2, bfloat16)}, {"b", arange(3)}},
                   {{"by", "me"}});
  CHECK(output("run 'w + 1, w * 3' w=m.safetensors:a.w -o m.safetensors:a.w -o ./m.safetensors:c")
            .empty());
  CHECK(output("run 'w, b, c' w=m.safetensors:a.w b=m.safetensors:b c=m.safetensors:c") ==
        "[2. 2.]\n[0 1 2]\n[3. 3.]\n");
  CHECK(safetensors_metadata(path("m.safetensors")).at("by") == "me");
  CHECK(has(output("dump -w w=m.safetensors:c --stage graph"), "bfloat16[2]"));
  output("run 7 -o one.safetensors");
  CHECK(output("run x x=one.safetensors") == "7\n");
  check_refused(1, "run x x=m.safetensors", "a.w, b, c");
  check_refused(1, "run x x=m.safetensors:d", "no array 'd'");
  check_refused(1, "run 1j -o m.safetensors:z", "no complex128");
  check_refused(2, "run 1,2 -o m.safetensors:z -o m.safetensors:z", "two outputs");
}

TEST_CASE_FIXTURE(Shell, "--fast-math contracts") {
  const std::string dump = "dump 'x * x + 1' 'x=float32[64]' --stage graph";
  CHECK(has(output(dump + " --fast-math"), "fma("));
  CHECK(!has(output(dump), "fma("));
}

TEST_CASE_FIXTURE(Shell, "--stats counts the program's work") {
  output("run 'x * 2 + 1, x > 0' 'x=float32[1000]' -o a.npy -o b.npy --device cpu --stats s.json");
  CHECK(figure("s.json", "launches") == 1);
  CHECK(figure("s.json", "kernels") == 1);
  CHECK(figure("s.json", "bytes_written") == 5000);
  CHECK(figure("s.json", "peak_bytes") <= 9000);
  CHECK(figure("s.json", "transfers") == 0);
  CHECK(figure("s.json", "allocations") > 0);
  CHECK(output("run 5 --stats /dev/stdout").ends_with("}\n5\n"));
}

TEST_CASE_FIXTURE(Shell, "bench reports times and saves the same results as run") {
  CHECK(has(output("bench 'x * x' 'x=int32[50]' -o b.npy --device cpu --stats s.json"), "median"));
  CHECK(figure("s.json", "first_s") > 0);
  CHECK(figure("s.json", "median_s") > 0);
  CHECK(figure("s.json", "launches") == 1);
  output("run 'x * x' 'x=int32[50]' -o r.npy");
  CHECK(read("b.npy") == read("r.npy"));
}

TEST_CASE_FIXTURE(Shell, "dump shows the program after any pass") {
  const std::string dump = "dump 'exp(x) + exp(x)' 'x=float32[8]' --after ";
  CHECK(has(output(dump + "record"), "add(%1, %2)"));
  CHECK(has(output(dump + "cse"), "add(%1, %1)"));
  CHECK(!has(output(dump + "cse"), "cluster"));
  CHECK(has(output(dump + "fusion"), "cluster 1 over [8]"));
  CHECK(has(output(dump + "memory"), "in result0"));
  const std::string all = output(dump + "all");
  CHECK(all.find("// after record") < all.find("// after plan"));
  CHECK(has(all, "launch 1"));
}

TEST_CASE_FIXTURE(Shell, "help describes a function, or lists them") {
  CHECK(has(output("help pad"),
            "mode: It is one of 'constant', 'edge', 'reflect', 'wrap', 'symmetric'."));
  CHECK(has(output("help"), "\nlinalg.solve(x1, x2)\n"));
}

TEST_CASE_FIXTURE(Shell, "dump shows every stage, for inputs that would not fit in memory") {
  const std::string dump = "dump 'sqrt(x) + 1' 'x=float32[1000000,1000000]'";
  std::set<std::string> texts;
  for (const char* stage : {"graph", "dot", "plan", "kernel", "source", "asm"}) {
    texts.insert(output(dump + " --stage " + stage));
  }
  CHECK(texts.size() == 6);
  CHECK(has(output(dump + " --stage dot"), "digraph"));
  CHECK(has(output(dump + " --target x86"), "@llvm.sqrt"));
  CHECK(has(output(dump + " --stage asm"), "sqrtps"));
  check_refused(1, dump + " --target z80", "z80");
}

TEST_CASE_FIXTURE(Shell, "dump describes files as it does types and shapes") {
  save(path("x.npy"), ones({4, 5}, uint8));
  save_image(path("x.png"), ones({4, 5}, uint8));
  const std::string expected = output("dump 'x + 1' 'x=uint8[4,5]' --stage graph");
  CHECK(output("dump 'x + 1' x=x.npy --stage graph") == expected);
  CHECK(output("dump 'x + 1' x=x.png --stage graph") == expected);
}

TEST_CASE_FIXTURE(Shell, "devices, help and the version") {
  const std::string devices = output("devices");
  CHECK(has(devices, "cpu"));
  CHECK(has(devices, "reference"));
  CHECK(has(output("--help"), "Exit status"));
  CHECK(has(output("run --help"), "--output"));
  CHECK(has(output("dump -h"), "Graphviz"));
  CHECK(output("--version") == "ingot " + std::string(version()) + '\n');
}

TEST_CASE_FIXTURE(Shell, "run checks, profiles and keeps to limits") {
  check_refused(1, "run --check '1 + log(arange(3))' -o a.npy", "1:5: log(0) gives -inf");
  check_refused(1, "run 'log(arange(3))'", "log(0) gives -inf", "INGOT_CHECK=1");
  check_refused(1, "run --max-bytes 1MB 'arange(10**6)'", "memory");
  check_refused(1, "run --max-work 1e6 'sum(ones(10**9))'", "work");
  check_refused(1, "run --max-seconds 0.1 'sum(sin(arange(10**13)))'", "deadline");
  CHECK(output("run --check --max-bytes 1GiB --max-work 1e9 --max-seconds 60 'arange(2) + 1'") ==
        "[1 2]\n");
  const Outcome profiled = ingot("run --profile 'sum(x * x)' 'x=int32[1000]'");
  CHECK(has(profiled.error.c_str(), "multiply(input0, input0)"));
  CHECK(has(profiled.error.c_str(), "planning"));
}

TEST_CASE_FIXTURE(Shell, "export takes arguments and constants") {
  save(path("w.npy"), array({1.F, 2.F}));
  output("export 'x[1:] * w + k' 'x=float32[n,2]' w=w.npy k=3 --size n=2:9 --name scale -o f.o");
  CHECK(has(read("f.h"), "out: float32[n - 1, 2]"));
  CHECK(has(read("f.h"), "scale(\n    float* out,\n    const float* x,\n    int64_t n,"));
  check_refused(2, "export x 'x=float32[n]' --size n=5 -o g.o", "NAME=LEAST:MOST");
  check_refused(1, "export x 'x=float32[n]' -o g.c", "must end in .o");
  check_refused(1, "export x 'x=float32[n]' -o my-filter.o", "cannot name a function");
}

TEST_CASE_FIXTURE(Shell, "bad usage has status 2") {
  check_refused(2, "", "expected one of run, bench");
  check_refused(2, "rum 1", "'rum'");
  check_refused(2, "run", "PROGRAM");
  check_refused(2, "run 1 --fast", "--fast");
  check_refused(2, "run 1 -o", "--output");
  check_refused(2, "run x + 1", "quotes");
  check_refused(2, "run x 2x=1", "'2x'");
  check_refused(2, "run x \u2018x=1\u2019", "curly quote (U+2018)");
  check_refused(2, "run 1 \u2013o a.npy", "en dash (U+2013)");
  check_refused(2, "run x x=1 x=2", "twice");
  check_refused(2, "run 1 -o out.txt", ".npy, .png, .csv, .tsv or .safetensors");
  check_refused(2, "run 1,2 -o a.npy -o ./a.npy", "two outputs");
  check_refused(2, "dump 1 --stage ir", "'ir'");
  check_refused(2, "completion", "shell");
  check_refused(2, "completion csh", "csh");
}

TEST_CASE_FIXTURE(Shell, "a bad program, input or device has status 1 and changes no file") {
  save(path("x.npy"), ones(100));
  write("cut.npy", read("x.npy").substr(0, 200));
  write("pickle.npy", "\x80\4\x95");
  write("notes.txt", "1 2 3");
  write("old.npy", "old");
  const std::string run = "run --stats s.json -o old.npy ";
  check_refused(1, run + "'x +' x=x.npy", "1:4");
  check_refused(1, run + "'x + arange(3)' x=x.npy", "(100,) and (3,)");
  check_refused(1, run + "x x=none.npy", "'none.npy': No such file");
  check_refused(1, run + "x x=\u22121", "minus sign (U+2212)");
  check_refused(1, run + "x 'x=[1,2]'", "goes in the program");
  check_refused(1, run + "notes.txt", "write --file notes.txt");
  write("a\u2013b.npy", read("cut.npy"));
  check_refused(1, run + "x x=a\u2013b.npy", "truncated");
  check_refused(1, run + "x x=cut.npy", "truncated");
  check_refused(1, run + "x x=pickle.npy", "a Python pickle");
  check_refused(1, run + "x x=notes.txt", "not a .npy file, a PNG or a JPEG");
  check_refused(1, run + "1 --device abacus", "abacus");
  check_refused(1, run + "1", "INGOT_DEVICE", "INGOT_DEVICE=abacus");
  check_refused(1, run + "1,2", "2 results for 1 -o");
  check_refused(1, run + "'1, ones((2, 2))' -o b.png", "astype");
  check_refused(1, run + "1,2 -o none/b.npy", "none/b.npy");
  check_refused(1, run + "'1, ones(1000000)' -o big.npy", "too large", "ulimit -f 1000;");
  check_refused(1, "run 1 --stats s.json >/dev/full", "standard output");
  CHECK(read("old.npy") == "old");
}

}  // namespace
}  // namespace ingot::test
