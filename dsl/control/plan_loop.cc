#include "dsl/control/plan_loop.h"

#include <ingot/creation.h>
#include <ingot/elementwise.h>
#include <ingot/index.h>
#include <ingot/views.h>

#include <algorithm>
#include <set>

#include "dsl/control/repetition.h"
#include "dsl/core/node.h"
#include "dsl/ops/apply.h"
#include "jit/support/fail.h"
#include "jit/support/types.h"
#include "runtime/device/budget.h"
#include "runtime/execute/kernel_device.h"

namespace ingot::dsl {
namespace {

constexpr std::int64_t word_bytes = 4;
constexpr std::int64_t alignment = 256;
/// A smaller array is copied in less time than one more launch takes.
constexpr std::int64_t least_updated_bytes = 4 << 10;

std::int64_t bytes_of(const Form& form) {
  return jit::element_count(form.shape) * jit::bytes_of(form.type);
}
std::int64_t room_for(const Form& form) { return (bytes_of(form) / alignment + 1) * alignment; }

/// Decides where each value of a loop's body lies, and divides the body into plans.
///
/// A carried array is written beside its old value, since kernels that read that may run before and
/// after. But one of which a step updates only small parts stays where it is. Each such update is a
/// plan of its own, and what is computed before it and read after it is stored in between.
class Division {
 public:
  /// With a place for each of the loop's operands, and for each of its results.
  Division(const Loop& loop, const std::vector<Place>& given, std::vector<Place> made)
      : loop_(loop),
        body_(loop.body),
        places_(body_.values.size()),
        made_(std::move(made)),
        stored_(body_.parameters),
        last_uses_(body_.values.size(), -1),
        is_constant_(body_.values.size()) {
    for (std::size_t k = 0; k < given.size(); ++k) places_[body_.parameters[k]] = given[k];
    for (int k = 0; const Body::Step& step : body_.steps) {
      for (const int value : step.operands) last_uses_[value] = k;
      is_constant_[step.results[0]] =
          !step.operation && std::ranges::all_of(step.operands, [&](int value) -> bool {
            return is_constant_[value];
          });
      ++k;
    }
    for (const int value : body_.results) last_uses_[value] = static_cast<int>(body_.steps.size());
  }

  Stages run() && {
    Stages stages = {
        {}, {},
        {}, loop_.shape.length,
        0,  work_of(body_) + runtime::step_work * static_cast<double>(body_.steps.size() + 1)};
    const std::vector<int> carries = part_of(body_.parameters, 0, loop_.shape.carries);
    stages.start.emplace_back(Body{body_.device, body_.values, carries, {}, carries}, places_,
                              made_);

    std::set<int> updates;
    std::vector<int> results;
    std::vector<Place> to;
    Body finish = {body_.device, body_.values};
    std::vector<Place> spares = places_;
    std::vector<Place> homes;
    for (std::size_t k = 0; k < made_.size(); ++k) {
      Place next = made_[k];
      if (k < carries.size()) {
        places_[carries[k]] = next;
        if (find_updates(k, updates)) continue;
      }
      if (k < carries.size() && next.buffer != Place::flag) {
        homes.push_back(next);
        places_[carries[k]].buffer = Place::front;
        next.buffer = Place::back;
        spares[finish.parameters.emplace_back(carries[k])] = next;
        spare_bytes_ = next.offset + room_for(body_.values[carries[k]]);
      }
      results.push_back(body_.results[k]);
      to.push_back(next);
    }
    finish.results = finish.parameters;
    stages.finish.emplace_back(finish, spares, homes);

    int first = 0;
    for (const int update : updates) {
      stages.step.push_back(store_before(first, update));
      const Body::Step& scatter = body_.steps[update];
      const Place home = places_[scatter.results[0]] = places_[scatter.operands[0]];
      stages.step.emplace_back(part(update, update + 1, scatter.results), places_,
                               std::vector{home}, true);
      *std::ranges::find(stored_, scatter.operands[0]) = scatter.results[0];
      first = update + 1;
    }
    stages.step.emplace_back(part(first, static_cast<int>(body_.steps.size()), results), places_,
                             to);
    stages.spare_bytes = spare_bytes_;
    return stages;
  }

 private:
  /// Adds the steps that update a carried array, if it can stay where it is.
  bool find_updates(std::size_t carry, std::set<int>& updates) const {
    int value = body_.results[carry];
    const std::int64_t bytes = bytes_of(body_.values[value]);
    if (!body_.device->updates_in_place() || bytes < least_updated_bytes) return false;
    std::set<int> found;
    for (auto k = static_cast<int>(body_.steps.size()); k-- > 0;) {
      const Body::Step& step = body_.steps[k];
      if (step.results[0] != value) continue;
      if (step.kind != jit::NodeKind::scatter ||
          4 * bytes_of(body_.values[step.operands[1]]) > bytes)
        return false;
      value = step.operands[0];
      if (last_uses_[value] != k || std::ranges::count(step.operands, value) > 1) return false;
      found.insert(k);
    }
    if (value != body_.parameters[carry]) return false;
    updates.merge(found);
    return true;
  }

  /// Those steps as a body, which makes its constants itself.
  [[nodiscard]] Body part(int first, int end, std::vector<int> results) const {
    Body some = {body_.device, body_.values, stored_, {}, std::move(results)};
    for (int k = 0; k < end; ++k) {
      if (k >= first || is_constant_[body_.steps[k].results[0]])
        some.steps.push_back(body_.steps[k]);
    }
    return some;
  }

  Stage store_before(int first, int update) {
    std::vector<int> live;
    std::vector<Place> to;
    for (const Body::Step& step : std::span(body_.steps).first(update).subspan(first)) {
      for (const int value : step.results) {
        if (last_uses_[value] < update || is_constant_[value]) continue;
        to.push_back(places_[live.emplace_back(value)] = {Place::spare, spare_bytes_});
        spare_bytes_ += room_for(body_.values[value]);
      }
    }
    Stage stage(part(first, update, live), places_, to);
    stored_ = concatenated(stored_, live);
    return stage;
  }

  const Loop& loop_;
  const Body& body_;
  std::vector<Place> places_;
  std::vector<Place> made_;
  /// The values that have a place so far.
  std::vector<int> stored_;
  std::vector<int> last_uses_;
  Flags is_constant_;
  std::int64_t spare_bytes_ = 0;
};

/// So many elements of a type, from their little-endian bytes.
Array unpacked(const Array& words, DType type, std::int64_t count) {
  if (jit::is_complex(type)) {
    const Array parts = unpacked(words, jit::part_type(type), 2 * count);
    return make_complex(parts(Slice{0, {}, 2}), parts(Slice{1, {}, 2}));
  }
  const int size = jit::bytes_of(type);
  const Array own = words(Slice{0, jit::ceil_divide(count * size, word_bytes)});
  if (size == word_bytes) return bitcast(own, type);
  if (size > word_bytes)
    return bitcast(
        astype(own(Slice{0, {}, 2}), uint64) | (astype(own(Slice{1, {}, 2}), uint64) << 32), type);
  const Array shifts = arange(word_bytes / size, uint32, words.device()) * (8 * size);
  const Array bits = astype(ravel(own(Slice{}, newaxis) >> shifts)(Slice{0, count}),
                            jit::integer_type(size, false));
  return type == bool_ ? bits != 0 : bitcast(bits, type);
}

}  // namespace

Arrays run_in_plan(const Loop& loop, const Arrays& operands) {
  const auto& [carries, sequences, length, reverse] = loop.shape;
  runtime::Device& device = *loop.body.device;
  const auto along = [&](Place place, const Form& item) {
    place.stride = reverse ? -bytes_of(item) : bytes_of(item);
    if (reverse) place.offset += (length.value_or(1) - 1) * bytes_of(item);
    return place;
  };

  std::vector<Node*> nodes;
  std::vector<Place> given;
  for (std::size_t k = 0; k < operands.size(); ++k) {
    const Form& form = loop.body.values[loop.body.parameters[k]];
    const Place place = {static_cast<int>(nodes.size())};
    given.push_back(k >= carries && k < loop.first_capture() ? along(place, form) : place);
    if (operands[k].size() > 0) nodes.push_back(&node_of(operands[k]));
  }
  if (std::ssize(nodes) >= runtime::most_kernel_arguments) {
    fail<ArgumentError>("a loop uses {} arrays, and the most is {}; stack those that are alike",
                        nodes.size(), runtime::most_kernel_arguments - 1);
  }
  const Array nothing = zeros({}, bool_, device.handle());
  if (nodes.empty()) nodes.push_back(&node_of(nothing));

  const std::vector<Form> wanted = loop.results();
  std::vector<std::int64_t> starts = {0};
  std::vector<Place> made;
  for (std::size_t k = 0; k < wanted.size(); ++k) {
    jit::check_shape("scan", wanted[k].shape);
    const Place place = {Place::result, starts.back()};
    made.push_back(k >= carries ? along(place, loop.body.values[loop.body.results[k]]) : place);
    starts.push_back(starts.back() + room_for(wanted[k]));
    jit::check_shape("scan", Shape{starts.back()});
  }
  if (!length) made[0] = {Place::flag};

  const auto repetition = repetition_of(device, Division(loop, given, made).run());
  const jit::Attributes attributes =
      jit::LibraryAttributes{jit::Procedure::loop, false, repetition.get()};
  const Array words =
      wrap(make_node(device, {jit::NodeKind::library, jit::Op::positive, uint32,
                              Shape{starts.back() / word_bytes}, nodes, attributes}));
  if (is_eager(device)) eval(words);

  Arrays results;
  for (const auto& [type, shape] : wanted) {
    const Array own = words(Slice{starts[results.size()] / word_bytes, {}});
    results.push_back(reshape(unpacked(own, type, jit::element_count(shape)), shape));
  }
  if (!length) results[0] = nothing;
  return results;
}

}  // namespace ingot::dsl
