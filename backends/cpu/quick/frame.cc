#include "backends/cpu/quick/frame.h"

#include <algorithm>
#include <array>
#include <bit>

#include "jit/support/shape.h"

namespace ingot::cpu::quick {
namespace {

using Kind = Step::Kind;

constexpr int line = 64;
/// Half of a first cache. The rest is for the memory that streams through.
constexpr int register_bytes = 20 << 10;
constexpr int longest_register = 4 << 10;
/// For a loop that has no use for registers.
constexpr int longest_block = 1 << 20;

/// The first and the last step at which a place holds something.
struct Life {
  int first = -1;
  int last = -1;
};

/// A use within a region that the place was set outside lasts until that region's end.
std::vector<Life> find_lives(const std::vector<Step>& steps, std::size_t places) {
  std::vector<Life> lives(places);
  std::vector<int> open;
  for (int k = 0; k < std::ssize(steps); ++k) {
    while (!open.empty() && open.back() + steps[open.back()].length < k) open.pop_back();
    const Step& step = steps[k];
    if (step.is_control()) open.push_back(k);
    for (const Place place : step.places()) {
      Life& life = lives[place];
      if (life.first < 0) life.first = k;
      const auto region = std::ranges::upper_bound(open, life.first);
      life.last =
          std::max(life.last, region == open.end() ? k : *region + steps[*region].length + 1);
    }
  }
  return lives;
}

/// Only a store can change memory that the program has loaded.
void look_where_possible(std::vector<Step>& steps, const std::vector<Life>& lives) {
  int next_store = INT32_MAX;
  for (auto k = static_cast<int>(steps.size()); k-- > 0;) {
    Step& step = steps[k];
    // Records are written a few at a time, so their parts may not lie on them.
    const bool is_records =
        next_store < std::ssize(steps) && steps[next_store].kind == Kind::store_records;
    if (lives[step.out].last + is_records <= next_store) {
      if (step.kind == Kind::load) step.kind = Kind::look;
      if (step.kind == Kind::load_one) step.kind = Kind::look_one;
    }
    if (step.writes_memory()) next_store = k;
  }
}

/// A value that is computed only to be stored by the next step is computed in its place.
void aim_where_possible(std::vector<Step>& steps, const std::vector<Life>& lives) {
  std::vector<Step> aimed;
  int run_end = -1;
  std::vector<int> open;
  for (int k = 0; k < std::ssize(steps); ++k) {
    std::erase_if(open, [&](int owner) { return owner + aimed[owner].length < std::ssize(aimed); });
    const Step& step = steps[k];
    // A stitched run counts as one step, whose result is that of its last.
    const int last = step.kind == Kind::stitched ? k + step.length : k;
    const bool computes = k > run_end && (step.kind == Kind::vector || step.kind == Kind::gather ||
                                          step.kind == Kind::look || step.kind == Kind::stitched);
    run_end = std::max(run_end, last);
    const Place out = steps[last].out;
    const Life life = lives[out];
    if (computes && life.first == last && life.last == last + 1 && last + 1 < std::ssize(steps) &&
        steps[last + 1].kind == Kind::store && steps[last + 1].c == out &&
        steps[last + 1].stride == 1) {
      aimed.push_back(steps[last + 1]);
      aimed.back().kind = Kind::aim;
      aimed.back().out = out;
      for (const int owner : open) ++aimed[owner].length;
    }
    if (step.is_control()) open.push_back(static_cast<int>(aimed.size()));
    const bool follows_aim =
        !aimed.empty() && aimed.back().kind == Kind::aim && aimed.back().out == step.out;
    aimed.push_back(step);
    if (step.kind == Kind::look && follows_aim) aimed.back().kind = Kind::look_aimed;
  }
  steps = std::move(aimed);
}

/// For each register, where it starts if there is one lane. The last entry is where they all end.
std::vector<std::int32_t> share_registers(const std::vector<Need>& needs,
                                          const std::vector<Life>& lives) {
  std::vector<Place> order;
  for (Place place = 0; place < std::ssize(needs); ++place) {
    if (needs[place].kind == Need::Kind::lanes) order.push_back(place);
  }
  std::ranges::sort(order, {}, [&](Place place) { return lives[place].first; });
  std::vector<std::int32_t> starts(needs.size() + 1);
  // By the size of an element: the latest user of each register.
  std::array<std::vector<Place>, sizeof(std::uint64_t) + 1> users;
  for (const Place place : order) {
    std::vector<Place>& alike = users[needs[place].amount];
    const auto done = std::ranges::find_if(
        alike, [&](Place other) { return lives[other].last < lives[place].first; });
    if (done != alike.end()) {
      starts[place] = starts[std::exchange(*done, place)];
    } else {
      starts[place] = std::exchange(starts.back(), starts.back() + needs[place].amount);
      alike.push_back(place);
    }
  }
  return starts;
}

/// What is known to stay in the launch's memory needs no register.
void spare_registers(const std::vector<Step>& steps, std::vector<Need>& needs) {
  for (const Step& step : steps) {
    if (step.is_dense && step.kind >= Kind::look && step.kind <= Kind::look_aimed)
      needs[step.out] = {Need::Kind::address};
  }
}

/// In a `repeat`, all the lanes of a block wait for the slowest.
int choose_block(const Program& program, const std::vector<Need>& needs, int bytes_for_lane) {
  const int least = std::max(program.lanes, line);
  if (std::ranges::count(program.steps, Kind::repeat, &Step::kind) > 0) return least;
  int widest = 1;
  for (const auto [kind, amount] : needs) {
    if (kind == Need::Kind::lanes) widest = std::max(widest, amount);
  }
  return std::clamp(register_bytes / std::max(bytes_for_lane, 1) / least * least, least,
                    longest_register / widest);
}

bool uses_registers(std::span<const Step> steps, const std::vector<Need>& needs) {
  return std::ranges::any_of(steps, [&](const Step& step) {
    if (step.kind == Kind::window && needs[step.out].kind == Need::Kind::cycle) return false;
    return std::ranges::any_of(step.places(),
                               [&](Place place) { return needs[place].kind == Need::Kind::lanes; });
  });
}

}  // namespace

void lay_out(Program& program, std::vector<Need>& needs) {
  const std::vector<Life> lives = find_lives(program.steps, needs.size());
  look_where_possible(program.steps, lives);
  aim_where_possible(program.steps, lives);
  spare_registers(program.steps, needs);
  const std::vector<std::int32_t> starts = share_registers(needs, lives);
  program.block = choose_block(program, needs, starts.back());
  for (Step& step : program.steps) {
    if (step.kind == Kind::blocks)
      step.number = uses_registers(step.body(), needs) ? program.block : longest_block;
  }

  const auto whole_lines = [](std::int64_t bytes) {
    return static_cast<std::int32_t>(jit::ceil_divide(bytes, line) * line);
  };
  constexpr std::int32_t word = sizeof(std::uint64_t);
  const std::int32_t registers = whole_lines(std::ssize(program.numbers) * word);
  const std::int32_t end = registers + starts.back() * program.block;
  for (std::size_t place = 0; const auto [kind, amount] : needs) {
    program.homes.push_back(kind == Need::Kind::number  ? amount * word
                            : kind == Need::Kind::lanes ? registers + starts[place] * program.block
                                                        : end);
    ++place;
  }
  program.frame_bytes = end;
}

}  // namespace ingot::cpu::quick
