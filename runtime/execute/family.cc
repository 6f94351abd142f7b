#include "runtime/execute/family.h"

#include <algorithm>
#include <map>
#include <mutex>
#include <tuple>

namespace ingot::runtime {
namespace {

constexpr std::size_t most_members = 48;
/// Any plan will do for so few elements.
constexpr std::int64_t few_elements = 1 << 13;
constexpr std::int64_t widest_ratio = 8;

}  // namespace

Family::Family(const jit::Tape& first, std::vector<std::int32_t> positions)
    : positions_(std::move(positions)), classes_(positions_.size()) {
  first_.reserve(positions_.size());
  for (const std::int32_t position : positions_) first_.push_back(first[position]);
}

std::optional<Family::Match> Family::find(const jit::Tape& tape) {
  const std::scoped_lock lock(mutex_);
  for (auto each = members_.begin(); each != members_.end(); ++each) {
    const Member& member = **each;
    const auto is_as_expected = [&](jit::Size size, std::int32_t position) {
      return size.at(changes_) == tape[position];
    };
    if (!member.formulas.solve([&](int k) { return tape[member.variables[k]]; }, changes_) ||
        !std::ranges::equal(member.sizes, positions_, is_as_expected))
      continue;
    std::rotate(members_.begin(), each, each + 1);
    return Match{member.code, changes_};
  }
  return std::nullopt;
}

int Family::note(const jit::Tape& tape) {
  const std::scoped_lock lock(mutex_);
  std::vector<int> classes;
  std::map<std::pair<int, std::int64_t>, int> numbers = {{{0, 0}, 0}};
  for (std::size_t k = 0; k < positions_.size(); ++k) {
    const std::pair key(classes_[k], tape[positions_[k]] - first_[k]);
    classes.push_back(numbers.try_emplace(key, numbers.size()).first->second);
  }
  classes_ = std::move(classes);
  return numbers.size() > 1 ? ++others_ : 0;
}

void Family::expect_rows_to_vary(const jit::Graph& first) {
  // So small a number may as well be that of the channels.
  constexpr std::int64_t most_channels = 4;
  std::map<std::int64_t, int> numbers;
  for (const jit::GraphNode& node : first.nodes) {
    if (node.rank() > 0 && node.shape[0] > most_channels)
      numbers.try_emplace(node.shape[0].value(), numbers.size() + 1);
  }
  const std::scoped_lock lock(mutex_);
  for (std::size_t k = 0; others_ == 0 && k < classes_.size(); ++k) {
    if (const auto found = numbers.find(first_[k]); found != numbers.end())
      classes_[k] = found->second;
  }
}

jit::Sizes Family::generalise(const jit::Tape& tape, Member& member) {
  const std::scoped_lock lock(mutex_);
  jit::Sizes words(tape.begin(), tape.end());
  std::map<int, jit::Size> variables = {{0, 0}};
  for (std::size_t k = 0; k < positions_.size(); ++k) {
    const std::int64_t value = tape[positions_[k]];
    const auto [entry, is_new] = variables.try_emplace(classes_[k]);
    if (is_new) {
      entry->second = member.formulas.variable(value);
      member.variables.push_back(positions_[k]);
    }
    words[positions_[k]] = entry->second + (value - entry->second.value());
    member.sizes.push_back(member.formulas.keep(words[positions_[k]]));
  }
  return words;
}

jit::Winners Family::latest_winners() {
  const std::scoped_lock lock(mutex_);
  return members_.empty() ? jit::Winners() : members_.front()->winners;
}

void Family::add(Member member) {
  member.formulas.finish();
  auto added = std::make_unique<const Member>(std::move(member));
  std::unique_ptr<const Member> dropped;
  const std::scoped_lock lock(mutex_);
  members_.insert(members_.begin(), std::move(added));
  if (members_.size() <= most_members) return;
  dropped = std::move(members_.back());
  members_.pop_back();
}

void bound_sizes(const jit::Graph& graph) {
  for (const jit::GraphNode& node : graph.nodes) {
    const jit::Size size = node.size();
    const std::int64_t now = size.value();
    std::ignore = size <= std::max(now * widest_ratio, few_elements);
    if (now > few_elements) std::ignore = size >= now / widest_ratio;
  }
}

}  // namespace ingot::runtime
