#include <doctest/doctest.h>
#include <ingot/ingot.h>

#include "jit/support/types.h"
#include "tests/dsl/io/scratch.h"
#include "tests/support/values.h"

namespace ig = ingot;
using ig::Array;
using ig::test::Scratch;
using ig::testing::sample;

namespace {

std::string file_of(const std::string& header, const std::string& data) {
  const std::uint64_t length = header.size();
  return std::string(reinterpret_cast<const char*>(&length), sizeof length) + header + data;
}

}  // namespace

TEST_CASE("safetensors gives back every type that it has, read or mapped") {
  const Scratch scratch;
  std::map<std::string, Array> arrays = {{"größe \"1\"", ig::asarray(2.5)},
                                         {"none", ig::zeros({0, 2})}};
  for (const ig::DType type : ig::jit::all_types) {
    if (type != ig::complex128)
      arrays.emplace(ig::to_string(type), ig::matrix_transpose(sample({3, 5}, type, 1, true)));
  }
  const std::string path = scratch.path("a.safetensors");
  ig::save_safetensors(path, arrays, {{"step", "7"}});
  CHECK(ig::safetensors_metadata(path) == std::map<std::string, std::string>{{"step", "7"}});
  for (const bool mapped : {false, true}) {
    const std::map<std::string, Array> loaded = ig::load_safetensors(path, {.mapped = mapped});
    ig::save_safetensors(path, loaded);
    CHECK(loaded.size() == arrays.size());
    for (const auto& [name, x] : arrays) CHECK_SAME(loaded.at(name), x);
  }
  const std::string before = scratch.read("a.safetensors");
  CHECK_REFUSED(ig::save_safetensors(path, {{"z", ig::ones(1, ig::complex128)}}), TypeError,
                "no complex128");
  CHECK_REFUSED(ig::save_safetensors(path, {{"\xff", ig::ones(1)}}), ArgumentError, "UTF-8");
  CHECK_REFUSED(ig::save_safetensors(path, {{"__metadata__", ig::ones(1)}}), ArgumentError,
                "for itself");
  CHECK(scratch.read("a.safetensors") == before);
}

TEST_CASE("arrays that are not aligned, or lie in several files, are read") {
  const Scratch scratch;
  scratch.write("1.safetensors",
                file_of(R"({"x":{"dtype":"BF16","shape":[1],"data_offsets":[0,2]}})", "\xc0\x3f"));
  ig::save_safetensors(scratch.path("2.safetensors"), {{"y", ig::arange(3)}});
  const auto index = [&](const std::string& map) {
    return scratch.write("m.index.json", R"({"weight_map":)" + map + "}");
  };
  const auto arrays =
      ig::load_safetensors(index(R"({"x":"1.safetensors","y":"2.safetensors"})"), {.mapped = true});
  CHECK_SAME(arrays.at("x"), ig::full(1, 1.5, ig::bfloat16));
  CHECK_SAME(arrays.at("y"), ig::arange(3));
  CHECK_REFUSED(ig::load_safetensors(index(R"({"z":"1.safetensors"})")), FileError,
                "\"z\" is not in");
  CHECK_REFUSED(ig::load_safetensors(index(R"({"x":"../1.safetensors"})")), FileError, "beside it");
  CHECK_REFUSED(ig::load_safetensors(index("3")), FileError, "weight_map");
}

TEST_CASE("a damaged safetensors file is refused with its cause") {
  const Scratch scratch;
  const auto load = [&](const std::string& header, std::size_t bytes) {
    return ig::load_safetensors(scratch.write("b", file_of(header, std::string(bytes, 'a'))));
  };
  const auto one = [](const std::string& type, const std::string& shape,
                      const std::string& offsets) {
    return R"("x":{"dtype":")" + type + R"(","shape":)" + shape + R"(,"data_offsets":)" + offsets +
           "}";
  };
  const std::string good = one("I16", "[2]", "[0,4]");
  CHECK(load("{" + good + "}", 4).at("x").size() == 2);
  CHECK_REFUSED(load("{" + good + "}", 3), FileError, "may be truncated");
  CHECK_REFUSED(load("{" + good + "}", 5), FileError, "leave a gap");
  CHECK_REFUSED(load("{" + good + ",\"y" + good.substr(2) + "}", 4), FileError, "overlap");
  CHECK_REFUSED(load("{" + one("I16", "[3]", "[0,4]") + "}", 4), FileError, "than its shape needs");
  CHECK_REFUSED(load("{" + one("I16", "[-2]", "[0,4]") + "}", 4), FileError,
                "needs a dtype, a shape");
  CHECK_REFUSED(load("{" + one("I16", "[4294967296,4294967296]", "[0,0]") + "}", 0), FileError,
                "no array can have");
  CHECK_REFUSED(load("{" + one("F8_E5M2", "[4]", "[0,4]") + "}", 4), FileError,
                "\"F8_E5M2\", which Ingot lacks");
  CHECK_REFUSED(load(R"({"__metadata__":{"a":1}})", 0), FileError, "not all strings");
  CHECK_REFUSED(load(R"({"x":3})", 0), FileError, "needs a dtype");
  CHECK_REFUSED(load(std::string(100'000, '['), 0), FileError, "not a JSON object");
  CHECK_REFUSED(ig::load_safetensors(scratch.write("b", "version https://git-lfs")), FileError,
                "not a safetensors file");
}
