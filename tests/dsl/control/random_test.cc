// Random programs as the bodies of batches, loops and branches, against the interpreter's run of
// each member or step.
#include <random>

#include "tests/support/devices.h"
#include "tests/support/random_script.h"
#include "tests/support/values.h"

using namespace ingot::testing;
using ig::Array;
using Arrays = std::vector<Array>;

namespace {

/// A script as a function of some of its inputs. It captures the others.
class Trial {
 public:
  explicit Trial(std::uint64_t seed)
      : script_(random_script(seed, seed % 2 == 0 ? 12 : 600)), program_(script_.text()) {
    std::mt19937_64 random(seed);
    for (const int k : variables_in(script_.text())) {
      if (script_.steps[k].text.empty() && !varies_.contains(k))
        varies_[k] = varies_.empty() || random() % 2 == 0;
    }
  }

  [[nodiscard]] std::string text() const { return script_.text(); }

  /// Three values of each argument. They have the same elements, so that indices stay in range.
  [[nodiscard]] Arrays batches() const {
    Arrays all;
    for (const auto& [k, varies] : varies_) {
      const Array x = script_.steps[k].value;
      if (varies) all.push_back(ig::stack({x, ig::flip(x), x}).to(ig::default_device()));
    }
    return all;
  }

  Arrays operator()(const Arrays& arguments) const {
    std::vector<ig::Program::Input> inputs;
    inputs.reserve(varies_.size());
    auto next = arguments.begin();
    for (const auto& [k, varies] : varies_) {
      inputs.push_back(
          {variable_name(k), varies ? *next++ : script_.steps[k].value.to(ig::default_device())});
    }
    return program_.run(inputs);
  }

  /// Nothing if the program has no arguments, or has shapes that depend on their values.
  [[nodiscard]] std::optional<Arrays> wanted() const {
    if (varies_.empty()) return std::nullopt;
    const ig::DeviceScope scope(ig::Device("reference"));
    std::array<Arrays, 3> members;
    try {
      const Arrays first = member(batches(), 0);
      static_cast<void>(ig::compile([&](const Arrays& x) { return (*this)(x); })(
          std::vector<ig::Argument>(first.begin(), first.end())));
    } catch (const ig::ArgumentError&) {
      return std::nullopt;
    }
    for (int k = 0; k < 3; ++k) members[k] = (*this)(member(batches(), k));
    Arrays all;
    for (std::size_t k = 0; k < members[0].size(); ++k)
      all.push_back(ig::stack({members[0][k], members[1][k], members[2][k]}));
    return all;
  }

  static Arrays member(Arrays all, const auto& position) {
    for (Array& x : all) x = x(position);
    return all;
  }

 private:
  Script script_;
  ig::Program program_;
  std::map<int, bool> varies_;
};

void check_same(const char* how, const Arrays& got, const Arrays& wanted) {
  INFO(std::string(how));
  REQUIRE(got.size() == wanted.size());
  for (std::size_t k = 0; k < got.size(); ++k) CHECK_SAME(got[k], wanted[k]);
}

Arrays zeros_like(Arrays all) {
  for (Array& x : all) x = ig::zeros(x.shape(), x.dtype());
  return all;
}

}  // namespace

// INGOT_TEST_SEED and INGOT_TEST_PROGRAMS choose other programs, or more of them.
DEVICE_TEST("random programs keep their meaning in batches, loops and branches") {
  const std::uint64_t first = setting("INGOT_TEST_SEED", 0);
  const std::uint64_t count = setting("INGOT_TEST_PROGRAMS", 150);
  std::uint64_t checked = 0;
  for (std::uint64_t seed = first; seed < first + count; ++seed) {
    const Trial f(seed);
    INFO("seed ", seed, "\n", f.text());
    const std::optional<Arrays> wanted = f.wanted();
    if (!wanted) continue;
    ++checked;
    const Arrays batches = f.batches();
    const Arrays blank = zeros_like(Trial::member(*wanted, 0));
    check_same("vmap", ig::vmap(std::ref(f))(batches), *wanted);

    const auto step = [&](const Arrays& /*last*/, const Arrays& x) {
      const Arrays y = f(x);
      return std::pair(y, y);
    };
    const auto [last, items] = ig::scan(step, blank, batches);
    check_same("scan", items, *wanted);
    check_same("scan's carry", last, Trial::member(*wanted, 2));

    const auto up_to = [&](const Array& end) {
      const auto fill = [&](const Array& i, const Arrays& kept) {
        return ig::cond(
            i == end - 1, [&] { return f(Trial::member(batches, i)); }, [&] { return kept; });
      };
      return ig::fori_loop(0, end, fill, blank);
    };
    check_same("cond in a batched while", ig::vmap(up_to)(ig::arange(3) + 1), *wanted);
  }
  CHECK(checked > count / 2);
}
