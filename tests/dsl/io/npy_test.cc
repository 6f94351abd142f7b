#include <doctest/doctest.h>
#include <ingot/ingot.h>
#include <sys/resource.h>

#include <csignal>

#include "jit/support/types.h"
#include "tests/dsl/io/scratch.h"

namespace ingot::test {
namespace {

using doctest::Contains;
using namespace std::string_literals;
namespace fs = std::filesystem;

std::string npy(const std::string& header, const std::string& data = "", char version = 1) {
  std::string length(version == 1 ? 2 : 4, '\0');
  length[0] = static_cast<char>(header.size());
  return "\x93NUMPY"s + version + '\0' + length + header + data;
}

std::string header(const std::string& descr, const std::string& shape) {
  return "{'descr': " + descr + ", 'fortran_order': False, 'shape': " + shape + ", }\n";
}

Array load_bytes(const std::string& bytes) { return load(Scratch().write("x.npy", bytes)); }

TEST_CASE("save writes the bytes that NumPy writes") {
  const Scratch scratch;
  save(scratch.path("x.npy"), array<std::int16_t>({1, -2}));
  std::string text = "{'descr': '<i2', 'fortran_order': False, 'shape': (2,), }";
  text.resize(117, ' ');
  CHECK(scratch.read("x.npy") == npy(text + '\n', "\1\0\xfe\xff"s));
}

TEST_CASE("every type and shape survives save and load") {
  const Scratch scratch;
  const std::string path = scratch.path("x.npy");
  const auto survives = [&](const Array& x) {
    save(path, x);
    const Array back = load(path);
    CHECK(back.dtype() == x.dtype());
    CHECK(back.shape() == x.shape());
    CHECK(to_string(back) == to_string(x));
  };
  const Array grid = reshape(array({0, 1, 2, 3, 4, 5}), {2, 3});
  for (const DType dtype : jit::all_types) {
    if (dtype != bfloat16) survives(astype(grid, dtype));
  }
  survives(flip(matrix_transpose(grid)));
  survives(asarray(2.5));
  survives(zeros({3, 0}));
  survives(ones(std::vector(max_rank, 1)));
}

TEST_CASE("load reads every version, key order and spelling") {
  for (const char version : {1, 2, 3}) {
    const Array x = load_bytes(npy(header("'|u1'", "(2,)"), "\7\11", version));
    CHECK(x.to_vector<std::uint8_t>() == std::vector<std::uint8_t>{7, 9});
  }
  const Array x =
      load_bytes(npy(R"({"shape":(1L,2L),"fortran_order":False,"descr":"i1"})", "\1\2"));
  CHECK(to_string(x) == "[[1 2]]");
  const Array flags = load_bytes(npy(header("'|b1'", "(3,)"), "\0\1\2"s));
  CHECK(to_string(astype(flags, int32)) == "[0 1 1]");
}

TEST_CASE("load swaps big-endian numbers, and each part of a complex one") {
  CHECK(load_bytes(npy(header("'>i4'", "()"), "\0\0\1\2"s)).item<int>() == 258);
  const Array z = load_bytes(npy(header("'>c8'", "()"), "\x3f\x80\0\0\x40\0\0\0"s));
  CHECK(z.item<std::complex<float>>() == std::complex(1.f, 2.f));
}

TEST_CASE("Fortran order loads as a view") {
  reset_stats();
  const Array x =
      load_bytes(npy("{'descr': '|i1', 'fortran_order': True, 'shape': (2, 3), }", "\1\2\3\4\5\6"));
  CHECK(x.strides() == Strides{1, 2});
  CHECK(stats().allocations == 1);
  CHECK(to_string(x) == "[[1 3 5]\n [2 4 6]]");
}

TEST_CASE("a bad file is refused by its cause, before any allocation") {
  const std::pair<std::string, const char*> files[] = {
      {"", "empty"},
      {"1,2,3\n", "not a .npy"},
      {"PK\3\4", ".npz"},
      {"\x80\4\x95", "pickle"},
      {npy(header("'|O'", "(1,)"), "\x80\4"), "pickled"},
      {npy(header("[('a', '<i4')]", "(1,)"), "1234"), "records"},
      {npy(header("'<U1'", "(1,)"), "1234"), "'<U1'"},
      {npy(header("'<V2'", "(1,)"), "12"), "bitcast(x, bfloat16)"},
      {npy(header("'<f4'", "(1,)"), "1234", 9), "version 9"},
      {npy(header("'<f4'", "(2,)"), "1234"), "takes 8 bytes, but 4"},
      {npy(header("'<f4'", "(1000000, 1000000)")), "truncated"},
      {npy(header("'<f4'", "(4294967296, 4294967296)")), "too large"},
      {npy(header("'|u1'", "(0, 1152921504606846976)")), "too large"},
      {"\x93NUMPY\2\0\1\0\x10\0"s + std::string(2 << 20, ' '), "the limit is 1 MiB"},
      {npy(header("'<f4'", "(-1,)")), "malformed"},
      {npy("{'descr': '<f4'}"), "'shape'"},
  };
  reset_stats();
  for (const auto& [bytes, cause] : files) {
    CHECK_THROWS_WITH_AS((void)load_bytes(bytes), Contains(cause), FileError);
  }
  const std::string whole = npy(header("'<f4'", "(1,)"), "1234");
  for (std::size_t size = 0; size < whole.size(); ++size) {
    CHECK_THROWS_AS((void)load_bytes(whole.substr(0, size)), FileError);
  }
  CHECK(stats().allocations == 0);

  const Scratch scratch;
  CHECK_THROWS_WITH_AS((void)load(scratch.path("no.npy")), Contains("no.npy': No such"), FileError);
  CHECK_THROWS_WITH_AS((void)load(scratch.path(".")), Contains("directory"), FileError);
}

TEST_CASE("a failed save leaves the old file and nothing else") {
  const Scratch scratch;
  const std::string path = scratch.write("x.npy", "old");
  CHECK_THROWS_WITH_AS(save(path, ones(3, bfloat16)), Contains("astype(x, float32)"), TypeError);
  CHECK_THROWS_AS(save(path, Array()), Error);
  CHECK_THROWS_WITH_AS(save(scratch.path("no/x.npy"), ones(3)), Contains("No such"), FileError);

  const Array big = array(std::vector<double>(10000));
  rlimit usual{};
  getrlimit(RLIMIT_FSIZE, &usual);
  const rlimit small{20000, usual.rlim_max};
  const auto handler = std::signal(SIGXFSZ, SIG_IGN);
  setrlimit(RLIMIT_FSIZE, &small);
  CHECK_THROWS_WITH_AS(save(path, big), Contains("too large"), FileError);
  setrlimit(RLIMIT_FSIZE, &usual);
  std::signal(SIGXFSZ, handler);

  CHECK(scratch.read("x.npy") == "old");
  CHECK(scratch.names() == Names{"x.npy"});
}

TEST_CASE("save keeps a file's permissions and the links to it") {
  const Scratch scratch;
  const std::string path = scratch.write("x.npy", "old");
  const auto owner_only = fs::perms::owner_read | fs::perms::owner_write;
  fs::permissions(path, owner_only);
  fs::create_symlink("x.npy", scratch.path("link.npy"));
  save(scratch.path("link.npy"), array({4, 5}));
  CHECK(fs::is_symlink(scratch.path("link.npy")));
  CHECK(fs::status(path).permissions() == owner_only);
  CHECK(to_string(load(path)) == "[4 5]");
}

}  // namespace
}  // namespace ingot::test
