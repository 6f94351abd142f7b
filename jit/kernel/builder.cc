#include "jit/kernel/builder.h"

#include <algorithm>
#include <bit>

#include "jit/support/hash.h"

namespace ingot::jit {
namespace {

constexpr double rare_trips = 0.1;

List<ValueId> ids_of(const Values& values) {
  List<ValueId> ids;
  ids.reserve(values.size());
  for (const Value value : values) ids.push_back(value.id);
  return ids;
}

}  // namespace

std::size_t Builder::Hash::operator()(const Instruction& value) const {
  const std::uint64_t kind = static_cast<int>(value.code) << 16 | static_cast<int>(value.op) << 8 |
                             static_cast<int>(value.type);
  const std::uint64_t seed = (kind << 32 | value.target) * 0x9e3779b97f4a7c15 + value.immediate;
  return hash_bytes(value.operands.data(), value.operands.size() * sizeof(ValueId), seed);
}

Builder::Builder(int lanes, DType index_type)
    : lanes_(lanes), index_type_(index_type), regions_(1) {}

Value Builder::add(Instruction instruction, RegionId home) {
  values_.push_back(std::move(instruction));
  homes_.push_back(home);
  return {this, static_cast<ValueId>(values_.size() - 1)};
}

Value Builder::pure(Instruction instruction) {
  const auto [entry, is_new] = known_.try_emplace(instruction, values_.size());
  if (!is_new) return {this, entry->second};
  RegionId home = root;
  for (const ValueId operand : instruction.operands) home = deeper(home, homes_[operand]);
  return add(std::move(instruction), home);
}

Value Builder::bits(DType type, std::uint64_t bits) {
  const int unused = 64 - bits_of(type);
  const auto immediate = static_cast<std::int64_t>(bits << unused >> unused);
  return pure({.code = Code::constant, .type = type, .immediate = immediate});
}

Value Builder::integer(DType type, std::int64_t value) {
  return is_float(type) ? number(type, static_cast<double>(value)) : bits(type, value);
}

Value Builder::number(DType type, double value) {
  if (type == float32) return bits(type, std::bit_cast<std::uint32_t>(static_cast<float>(value)));
  if (type == float64) return bits(type, std::bit_cast<std::uint64_t>(value));
  return bits(type, static_cast<std::int64_t>(value));
}

// Until `finish` numbers the parameters, `target` tells a general value (1) from a scalar (0).
Value Builder::general(DType type, Size value) {
  const std::ptrdiff_t number =
      std::ranges::find(generals_, value.key(), &Size::key) - generals_.begin();
  if (number == std::ssize(generals_)) generals_.push_back(value);
  return pure({.code = Code::parameter, .type = type, .target = 1, .immediate = number});
}

Value Builder::scalar(DType type, int number) {
  return pure({.code = Code::parameter, .type = type, .immediate = number});
}

Value Builder::group() { return pure({.code = Code::group, .type = index_type_}); }

Value Builder::apply(Op op, const Values& operands) {
  return apply(op, info(op).rule == TypeRule::predicate ? bool_ : operands.back().type(), operands);
}

Value Builder::apply(Op op, DType type, const Values& operands) {
  const Instruction& first = (*this)[operands[0]];
  if ((op == Op::convert || op == Op::bitcast) && first.type == type) return operands[0];
  if (op == Op::select && first.code == Code::constant) return operands[first.immediate ? 1 : 2];
  return pure({.code = Code::apply, .op = op, .type = type, .operands = ids_of(operands)});
}

int Builder::buffer(const BufferInfo& buffer) {
  buffers_.push_back(buffer);
  return static_cast<int>(buffers_.size() - 1);
}

Value Builder::load(int buffer, Value address, std::int64_t displacement, Value after) {
  return pure({.code = Code::load,
               .type = buffers_[buffer].type,
               .target = buffer,
               .immediate = displacement,
               .operands = after ? ids_of({address, after}) : ids_of({address})});
}

void Builder::effect(RegionId region, Code code, int buffer, const Values& operands,
                     std::int64_t displacement) {
  append(region,
         {.code = code, .target = buffer, .immediate = displacement, .operands = ids_of(operands)});
}

void Builder::accumulate(RegionId region, Op op, int buffer, const Values& operands,
                         std::int64_t displacement) {
  append(region, {.code = Code::accumulate,
                  .op = op,
                  .target = buffer,
                  .immediate = displacement,
                  .operands = ids_of(operands)});
}

Value Builder::address(int buffer, Value element) {
  return pure({.code = Code::address, .type = int64, .target = buffer, .operands = {element.id}});
}

void Builder::product(RegionId region, DType type, const Values& operands) {
  append(region, {.code = Code::product, .type = type, .operands = ids_of(operands)});
}

// The first effect in a region makes its owner an effect of the region above.
void Builder::append(RegionId region, const Instruction& effect) {
  for (ValueId id = add(effect, region).id;; region = parent(region)) {
    std::vector<ValueId>& effects = regions_[region].region.body;
    effects.push_back(id);
    if (region == root || effects.size() > 1) return;
    id = regions_[region].owner;
  }
}

Value Builder::barrier(Value after) {
  return pure({.code = Code::barrier, .operands = {after.id}});
}

Value Builder::across_lanes(Code code, Op op, const Values& operands) {
  return pure({.code = code, .op = op, .type = operands[0].type(), .operands = ids_of(operands)});
}

RegionId Builder::open(Code code, RegionId parent, const Values& operands, double trips,
                       bool whole) {
  const auto region = static_cast<RegionId>(regions_.size());
  const Value owner = add({.code = code, .target = region, .operands = ids_of(operands)}, parent);
  regions_.push_back({.region = {.arguments = {},
                                 .body = {},
                                 .yields = {},
                                 .whole = whole,
                                 .rare = code == Code::when && trips < rare_trips},
                      .owner = owner.id,
                      .parent = parent,
                      .depth = depth(parent) + 1,
                      .in_lanes = in_lanes(parent) || code == Code::lane_loop,
                      .trips = trips});
  if (is_counted(code)) {
    const Value count = add({.code = Code::argument, .type = index_type_, .immediate = -1}, region);
    regions_[region].region.arguments.push_back(count.id);
  }
  return region;
}

Value Builder::counter(RegionId loop) { return {this, regions_[loop].region.arguments[0]}; }

Value Builder::owner(RegionId region) { return {this, regions_[region].owner}; }

Value Builder::carry(RegionId region, Value initial) {
  Region& body = regions_[region].region;
  const Value carried =
      add({.code = Code::argument, .type = initial.type(), .immediate = std::ssize(body.yields)},
          region);
  values_[regions_[region].owner].operands.push_back(initial.id);
  body.arguments.push_back(carried.id);
  body.yields.push_back(carried.id);
  return carried;
}

Value Builder::yield(Value carried, Value next) {
  OpenRegion& region = regions_[region_of(carried)];
  const std::int64_t position = (*this)[carried].immediate;
  region.region.yields[position] = next.id;
  return pure({.code = Code::result,
               .type = carried.type(),
               .immediate = position,
               .operands = {region.owner}});
}

Values Builder::conditional(Code code, const Values& carried, const Body& body, double trips) {
  RegionId home = root;
  for (const Value value : carried) home = deeper(home, region_of(value));
  const RegionId region = open(code, home, {}, trips);
  Values arguments;
  for (const Value value : carried) arguments.push_back(carry(region, value));
  Values results = body(arguments);
  for (std::size_t k = 0; k < results.size(); ++k) results[k] = yield(arguments[k], results[k]);
  return results;
}

// The trip counts are guesses for the cost model: a `when` guards rare work.
Values Builder::when(const Values& carried, const Body& body) {
  return conditional(Code::when, carried, body, 0.01);
}

Values Builder::repeat(const Values& carried, const Body& body) {
  return conditional(Code::repeat, carried, body, 4);
}

}  // namespace ingot::jit
