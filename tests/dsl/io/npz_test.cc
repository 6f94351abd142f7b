// Archives of arrays, and files that are mapped.
#include <doctest/doctest.h>
#include <ingot/ingot.h>

#include "tests/dsl/io/scratch.h"
#include "tests/support/values.h"

namespace ig = ingot;
using ig::Array;
using ig::test::Scratch;
using ig::testing::sample;

TEST_CASE("an archive gives back its arrays, stored or compressed") {
  const Scratch scratch;
  const std::map<std::string, Array> arrays = {
      {"weights/größe", ig::matrix_transpose(sample({3, 4}, ig::complex64, 1))},
      {"none", ig::zeros({0, 2}, ig::bool_)},
      {"ramp", ig::arange(5'000'000) % 7 > 2}};
  for (const bool compressed : {false, true}) {
    ig::save_npz(scratch.path("a.npz"), arrays, {compressed});
    CHECK((scratch.read("a.npz").size() < 100'000) == compressed);
    const std::map<std::string, Array> loaded = ig::load_npz(scratch.path("a.npz"));
    CHECK(loaded.size() == arrays.size());
    for (const auto& [name, x] : arrays) {
      CHECK(loaded.at(name).shape() == x.shape());
      CHECK(ig::all(loaded.at(name) == x).item<bool>());
    }
  }
  ig::save_npz(scratch.path("a.npz"), {});
  CHECK(ig::load_npz(scratch.path("a.npz")).empty());
}

TEST_CASE("a damaged archive is refused, and a failed save leaves the old one") {
  const Scratch scratch;
  ig::save_npz(scratch.path("a.npz"), {{"x", ig::arange(100)}});
  const std::string good = scratch.read("a.npz");
  std::string flipped = good;
  flipped[400] ^= 1;
  CHECK_REFUSED(ig::load_npz(scratch.write("b", flipped)), FileError,
                "in 'x.npy': its checksum is wrong");
  CHECK_REFUSED(ig::load_npz(scratch.write("b", good.substr(0, 500))), FileError,
                "truncated or damaged");
  CHECK_REFUSED(ig::load_npz(scratch.write("b", "text")), FileError, "not a .npz");
  std::string boastful = good;
  boastful.replace(good.find("(100,)"), 6, "(999,)");
  CHECK_REFUSED(ig::load_npz(scratch.write("b", boastful)), FileError, "takes 7992 bytes");

  CHECK_REFUSED(ig::save_npz(scratch.path("a.npz"), {{"x", ig::linalg::inv(ig::zeros({2, 2}))}}),
                LinAlgError, "singular");
  CHECK_REFUSED(ig::save_npz(scratch.path("a.npz"), {{"", ig::ones(1)}}), ArgumentError,
                "a name has");
  CHECK(scratch.read("a.npz") == good);
  CHECK(scratch.names() == ig::test::Names{"a.npz", "b"});
}

TEST_CASE("members cannot claim more bytes than the archive has, alone or together") {
  const Scratch scratch;
  ig::save_npz(scratch.path("a.npz"), {{"\n", ig::arange(100)}, {"x", ig::arange(100)}});
  const std::string good = scratch.read("a.npz");
  const std::size_t directory = good.find("PK\1\2");
  std::string boastful = good;
  boastful[directory + 27] = 0x7f;  // The high byte of the first member's size.
  ig::reset_stats();
  CHECK_REFUSED(ig::load_npz(scratch.write("b", boastful)), FileError,
                "in '?.npy': it claims more");
  CHECK(ig::stats().allocations == 0);

  // Without the second member's bytes, both entries lead to the first's.
  std::string shared = good.substr(0, directory / 2) + good.substr(directory);
  shared.replace(shared.rfind("PK\1\2") + 42, 2, 2, '\0');
  const std::size_t start = shared.rfind("PK\5\6") + 16;
  shared[start] = static_cast<char>(directory / 2);
  shared[start + 1] = static_cast<char>(directory / 2 >> 8);
  CHECK_REFUSED(ig::load_npz(scratch.write("b", shared)), FileError, "in 'x.npy': it claims more");
}

TEST_CASE("mapped files are read and written with no memory of Ingot's") {
  const Scratch scratch;
  constexpr std::int64_t count = 1 << 22;
  ig::set_memory_limit(1 << 20);
  ig::eval_into(ig::create_mapped(scratch.path("a.npy"), {count / 4, 4}, ig::int32),
                ig::arange(4, ig::int32));
  const Array mapped = ig::load_mapped(scratch.path("a.npy"));
  CHECK(ig::sum(mapped * 2).item<std::int64_t>() == 3 * count);
  CHECK_REFUSED(ig::eval_into(mapped, 0), ArgumentError, "read-only");
  ig::set_memory_limit(std::nullopt);
  CHECK_SAME(ig::load(scratch.path("a.npy"))(-1), ig::arange(4, ig::int32));

  ig::save(scratch.path("b.npy"), ig::arange(3));
  std::string bytes = scratch.read("b.npy");
  CHECK_REFUSED(ig::load_mapped(scratch.write("c", bytes.substr(0, 140))), FileError, "truncated");
  bytes[bytes.find('<')] = '>';
  CHECK_REFUSED(ig::load_mapped(scratch.write("c", bytes)), FileError, "big-endian");
}

TEST_CASE("an archive of more members than 16 bits count loads whole, even as Ingot 0.1 wrote it") {
  const Scratch scratch;
  const Array one = ig::array({1});
  std::map<std::string, Array> arrays;
  for (int k = 0; k < 66'000; ++k) arrays.emplace(std::to_string(k), one);
  ig::save_npz(scratch.path("a.npz"), arrays);
  CHECK(ig::load_npz(scratch.path("a.npz")).size() == arrays.size());

  // That release wrote no ZIP64 records, and the largest count that the last record holds.
  std::string old = scratch.read("a.npz");
  const std::size_t extension = old.rfind("PK\6\6");
  old.erase(extension, old.rfind("PK\5\6") - extension);
  CHECK(old.substr(extension + 8, 4) == "\xff\xff\xff\xff");
  CHECK(ig::load_npz(scratch.write("b", old)).size() == arrays.size());
}

TEST_CASE("a mapped file takes the place of an old one at its first successful write") {
  const Scratch scratch;
  const std::string path = scratch.path("a.npy");
  const auto fresh = [&] { return ig::create_mapped(path, 2, ig::int32); };
  ig::save(path, ig::array({1, 2}));
  CHECK_REFUSED(ig::eval_into(fresh(), ig::array({5})(ig::array({0, 1}))), IndexError, "index 1");
  CHECK_SAME(ig::load(path), ig::array({1, 2}));
  {
    const Array doubled = fresh();
    ig::eval_into(doubled, ig::load_mapped(path) * 2);
  }
  CHECK_SAME(ig::load(path), ig::array({2, 4}));
  ig::compile([](const Array& x) { return x + 1; }).into({fresh()}, {ig::load_mapped(path)});
  CHECK_SAME(ig::load(path), ig::array({3, 5}));
  Array written = fresh();
  const auto fails = [&] {
    const ig::WriteAccess<int> access(written);
    throw std::runtime_error("no data");
  };
  CHECK_THROWS_AS(fails(), std::runtime_error);
  CHECK_SAME(ig::load(path), ig::array({3, 5}));
  ig::WriteAccess<int>(written).span()[1] = 7;
  CHECK_SAME(ig::load(path), ig::array({0, 7}));
  CHECK(scratch.names() == ig::test::Names{"a.npy"});
}
