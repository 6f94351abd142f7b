#include "tests/dsl/io/scratch.h"
#include "tests/support/devices.h"
#include "tests/support/values.h"

using ig::Array;
using Names = std::vector<std::string>;

namespace {

ig::Columns read(std::string_view text, const ig::TableOptions& options = {}) {
  return ig::load_table(ig::test::Scratch().write("t.csv", text), options);
}

}  // namespace

TEST_CASE("a table as a spreadsheet saves it reads like a clean one") {
  using namespace std::string_view_literals;
  for (
      const std::string_view text : {
          "n,price\n1,1234.5\n2,\n3,-0.25\n"sv,
          "\xef\xbb\xbfn;price\r\n1;1.234,5\r\n2;\r\n3;-0,25"sv,
          "Prices, 2024;;\r;;\rn;price;\r1;1 234,50 \u20ac;\r;;\r2;#N/A;\r3;\u221225%;\r\r"sv,
          "sep=|\n# a note\n \"n\" | price\n1|\"$1,234.50\"\n2\n3|(0.25)\n"sv,
          "Prices\n\n\tn\tnote\tprice\n\t1\t\"a\n\"\"b\"\"\"\t1.2345e3\n\t2\tc\tnan\n\t+3\t\t-.25\n"sv,
      }) {
    CAPTURE(std::string(text));
    const ig::Columns table = read(text);
    REQUIRE(table.names == Names{"n", "price"});
    CHECK_SAME(table["n"], ig::array<std::int64_t>({1, 2, 3}));
    CHECK_SAME(table["price"], ig::array<double>({1234.5, NAN, -0.25}));
  }
  CHECK_SAME(read("\xff\xfex\0\n\0"
                  "7\0"sv)["x"],
             ig::array<std::int64_t>({7}));
  CHECK(read("1,2\n3,4\n").names == Names{"0", "1"});
  CHECK(read("a,a\n1,2\n").names == Names{"a", "a.1"});
  CHECK(read("a,b\n")["b"].size() == 0);
  CHECK(read("2023,2024\n3,4\n", {.header = true})["2024"].item<std::int64_t>() == 4);
}

TEST_CASE("what would be a guess is refused, with its line") {
  const std::pair<const char*, const char*> cases[] = {
      {"a;b\n1.234;2\n", "'1.234' on line 2 may have decimals or thousands"},
      {"price\n1,5\n2,5\n", "line 2 has 2 cells"},
      {"a,b\n1,2\n\n3,4x\n5,6\n7,8\n", "'4x' on line 4, in the column 'b'"},
      {"a;b\n1,5;2.5\n", "'2.5' on line 2"},
      {"1.5x,2\n3,4\n5,6\n", "line 1"},
      {"a,b\n1,\"2\n3,4\n", "never closed"},
      {"name,b\nx,2\ny,3\nTotal,5\n", "line 4 starts with 'Total'"},
      {"\n,,\n", "no rows"},
  };
  for (const auto& [text, reason] : cases) CHECK_REFUSED(read(text), FileError, reason);
  CHECK(read("a;b\n1.234;2\n", {.decimal = ','})["a"].item<std::int64_t>() == 1234);
  CHECK_SAME(read("price\n1,5\n", {.decimal = ','})["price"], ig::array({1.5}));
  CHECK_REFUSED(read("a,b\n1,2\n", {.columns = {"c"}}), FileError, "only: a, b");
}

TEST_CASE("names stay text, and numbers come back exactly") {
  const ig::test::Scratch scratch;
  const Array x = ig::array<double>({0.1, -1e300, INFINITY, NAN, 1.234});
  const Names names = {"=1+1", "a;\"b\"", "12", "'-x", "nan"};
  for (const char* const file : {"t.csv", "t.tsv"}) {
    ig::save_table(scratch.path(file), {names, {x, x, ig::arange(5), x, x}});
    const ig::Columns table = ig::load_table(scratch.path(file));
    CHECK(table.names == names);
    CHECK_SAME(table["=1+1"], x);
    CHECK_SAME(table["12"], ig::arange(5));
  }
  CHECK(scratch.read("t.csv").starts_with("'=1+1,\"a;\"\"b\"\"\",'12,''-x,'nan\n0.1,"));
  CHECK_REFUSED(ig::save_table(scratch.path("t.csv"), {{}, {x, ig::ones(2)}}), ShapeError,
                "5 rows");
  CHECK(ig::load_table(scratch.path("t.csv")).names == names);
}

TEST_CASE("a delimiter inside quotes is no delimiter, however few the rows") {
  const ig::Columns table = read("sun,\"wind; \"\"gusts\"\"\"\n1,2\n");
  REQUIRE(table.names == Names{"sun", "wind; \"gusts\""});
  CHECK_SAME(table["sun"], ig::array<std::int64_t>({1}));
}

TEST_CASE("years above other numbers are a header") {
  const ingot::test::Scratch folder;
  CHECK(ingot::load_table(folder.write("a.csv", "name,2020,2021\nx,1,2\ny,3,4\n"))["2021"].size() ==
        2);
  CHECK(ingot::load_table(folder.write("b.csv", "w,1990,2021\nx,1985,2002\n"))["1"].size() == 2);
}

TEST_CASE("Markdown's fences are no rows") {
  const ingot::test::Scratch folder;
  CHECK(ingot::load_table(folder.write("a.csv", "```csv\nname,v\nx,1\ny,3\n```\n"))["v"].size() ==
        2);
}
