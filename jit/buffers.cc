#include "jit/buffers.h"

#include <algorithm>
#include <bit>

#include "jit/access.h"
#include "jit/value.h"

namespace ingot::jit {

Buffers::Buffers(const Fused& fused, Builder& builder, Addressing& addressing, bool stream)
    : fused_(fused),
      algebra_(fused.fusion.algebra),
      builder_(builder),
      addressing_(addressing),
      stream_(stream),
      scratch_left_(fused.target.scratch_bytes) {}

void Buffers::stage_tiles(const Nest& nest, const LoopNest& loops, int lanes) {
  nest_ = nest.tile < 0 ? nullptr : &nest;
  loops_ = &loops;
  lanes_ = lanes;
  staged_.clear();
}

int Buffers::buffer(NodeId id, Access access) {
  const int slot = fused_.memory.places[id].slot;
  const DType type = machine_type(fused_.graph[id].type);
  const auto [entry, is_new] = buffers_.try_emplace({slot, type, access});
  if (is_new) {
    entry->second = builder_.buffer({.type = type, .access = access});
    slots_[entry->second] = slot;
  }
  return entry->second;
}

Index Buffers::address(NodeId id, const Tuple& index) {
  const Place& place = fused_.memory.places[id];
  const Index element = algebra_.shift(address_of(algebra_, index, place.strides), place.offset);
  return algebra_.scale(element, parts_of(fused_.graph[id].type));
}

int Buffers::scratch(DType type, std::int64_t size) {
  if (size * bytes_of(type) > scratch_left_) return -1;
  scratch_left_ -= size * bytes_of(type);
  return builder_.buffer({type, Access::scratch, size});
}

// Both passes give each element to the same lane, so no barrier stands between them.
Value Buffers::keep_row(Value value, std::int64_t extent, Value position) {
  const RegionId loop = builder_.region_of(value);
  const auto [entry, is_new] = kept_rows_.try_emplace(value.id);
  if (is_new) {
    const std::uint64_t size = std::bit_ceil(std::max<std::uint64_t>(extent, 1024));
    entry->second = scratch(value.type(), static_cast<std::int64_t>(size));
    if (entry->second >= 0)
      builder_.effect(loop, Code::store, entry->second, {builder_.counter(loop), value});
  }
  return entry->second < 0 ? Value{}
                           : builder_.load(entry->second, position, 0, builder_.owner(loop));
}

void Buffers::report(Value bad, Value index, Value tag) {
  if (fault_buffer_ < 0) {
    fault_buffer_ = builder_.buffer({int64, Access::fault});
    slots_[fault_buffer_] = fused_.memory.fault_slot;
  }
  builder_.effect(builder_.deeper(builder_.region_of(bad), builder_.region_of(index)), Code::fault,
                  fault_buffer_, {bad, index, tag});
}

bool Buffers::is_staged(Index address) const {
  const auto is_loop = [&](Index variable) {
    return std::ranges::count(nest_->loops, variable, &Loop::variable) > 0;
  };
  return nest_ != nullptr && std::ranges::all_of(algebra_.variables(address), is_loop) &&
         is_transposed(algebra_, address, nest_->loops[nest_->tile + 1].variable,
                       nest_->loops[nest_->tile].variable);
}

// Copies the tile to scratch with the lanes running the other way, then reads it from there.
Value Buffers::load_staged(int buffer, DType type, Index address) {
  const Loop& across = nest_->loops[nest_->tile];
  const Loop& along = nest_->loops[nest_->tile + 1];
  const Bounds& rows = loops_->bounds(nest_->tile + 1);
  const Bounds& columns = loops_->bounds(nest_->tile);
  // An odd pitch spreads a column over the cache's sets, or the banks of shared memory.
  const std::int64_t pitch = across.block + 1;
  const int scratch = this->scratch(type, along.block * pitch);
  if (scratch < 0) return {};
  const auto cell = [&](Index row, Index column) {
    return (addressing_.value(row) - rows.begin) * pitch - columns.begin +
           addressing_.value(column);
  };

  const Index row = algebra_.variable(along.extent);
  const Index column = algebra_.variable(across.extent);
  const RegionId outer = builder_.open(Code::loop, loops_->outside(), {rows.begin, rows.end},
                                       static_cast<double>(along.block));
  const bool is_whole = fused_.target.is_simd() && across.fills(lanes_);
  const RegionId inner =
      builder_.open(Code::lane_loop, outer, {columns.begin, columns.end},
                    static_cast<double>(ceil_divide(across.block, lanes_)), is_whole);
  addressing_.bind(row, builder_.counter(outer));
  addressing_.bind(column, builder_.counter(inner));
  IndexAlgebra::Substitution swapped = {{along.variable, row}, {across.variable, column}};
  const Address source = addressing_.address(buffer, algebra_.substitute(address, swapped));
  builder_.effect(inner, Code::store, scratch,
                  {cell(row, column), builder_.load(buffer, source.value, source.displacement)});
  return builder_.load(scratch, cell(along.variable, across.variable), 0,
                       builder_.barrier(builder_.owner(outer)));
}

Value Buffers::load_part(int buffer, DType type, Index address) {
  if (is_staged(address)) {
    Value& staged = staged_[{buffer, address}];
    if (!staged) staged = load_staged(buffer, type, address);
    if (staged) return staged;
  }
  Address place = addressing_.address(buffer, address);
  if (zero_ && builder_.region_of(place.value) == Builder::root) place.value = place.value + zero_;
  return builder_.load(buffer, place.value, place.displacement);
}

Parts Buffers::load(NodeId id, const Tuple& index) {
  const DType type = fused_.graph[id].type;
  const Index first = address(id, index);
  Parts parts;
  for (int part = 0; part < parts_of(type); ++part) {
    parts[part] =
        load_part(buffer(id, Access::read), machine_type(type), algebra_.shift(first, part));
  }
  return parts;
}

void Buffers::store(RegionId region, Code code, NodeId id, const Tuple& index,
                    const Parts& element) {
  const int target = buffer(id, stream_ ? Access::stream : Access::write);
  const Address place = addressing_.address(target, address(id, index));
  for (int part = 0; part < parts_of(fused_.graph[id].type); ++part) {
    builder_.effect(region, code, target, {place.value, element[part]}, place.displacement + part);
  }
}

}  // namespace ingot::jit
