#include "jit/lower/buffers.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "jit/graph/access.h"
#include "jit/kernel/value.h"
#include "jit/schedule/work_items.h"
#include "jit/support/fail.h"

namespace ingot::jit {

Buffers::Buffers(const Fused& fused, Builder& builder, Addressing& addressing, int lanes,
                 bool stream)
    : fused_(fused),
      algebra_(fused.fusion.algebra),
      builder_(builder),
      addressing_(addressing),
      lanes_(lanes),
      stream_(stream),
      scratch_left_(fused.target.scratch_bytes) {}

void Buffers::begin_tiles(const Nest& nest, const LoopNest& loops) {
  nest_ = nest.tile < 0 ? nullptr : &nest;
  loops_ = &loops;
  tiled_.clear();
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

// Sizes are rounded up so that kernels are shared. On a GPU, spare scratch would keep groups out.
Value Buffers::keep_row(Value value, Size extent, Value position) {
  const bool is_gpu = fused_.target.is_gpu();
  const RegionId loop = builder_.region_of(value);
  const auto [entry, is_new] = kept_rows_.try_emplace(value.id);
  if (is_new) {
    entry->second =
        scratch(value.type(), power_of_two_above(larger(extent, is_gpu ? 4 * lanes_ : 1024)));
    if (entry->second >= 0)
      builder_.effect(loop, Code::store, entry->second, {builder_.counter(loop), value});
  }
  if (entry->second < 0) return {};
  if (!is_gpu) return builder_.load(entry->second, position, 0, builder_.owner(loop));
  builder_.allow_regrouping(builder_.region_of(position));
  return builder_.load(entry->second, position, 0, builder_.barrier(builder_.owner(loop)));
}

RegionId Buffers::loop_over_bins(NodeId id, const LoopNest& loops) {
  const Size count = fused_.graph[id].size();
  return builder_.open(Code::lane_loop, loops.outside(),
                       {addressing_.number(0), addressing_.extent(count)},
                       ceil_divide(count, lanes_).estimate());
}

void Buffers::open_bins(NodeId id, const LoopNest& loops) {
  const GraphNode& node = fused_.graph[id];
  bins_ = scratch(node.type, private_bin_count(node));
  ensure(bins_ >= 0, "a group's bins to fit its scratch");
  const RegionId clear = loop_over_bins(id, loops);
  builder_.effect(clear, Code::store, bins_,
                  {builder_.counter(clear), identity_of(builder_, node.op, node.type)});
  builder_.effect(loops.outside(), Code::barrier, 0, {builder_.owner(clear)});
}

void Buffers::close_bins(NodeId id, const LoopNest& loops) {
  const GraphNode& node = fused_.graph[id];
  RegionId filling = loops.inside();
  while (builder_.parent(filling) != loops.outside()) filling = builder_.parent(filling);
  const RegionId merge = loop_over_bins(id, loops);
  const Index bin = algebra_.variable(node.size());
  if (node.size() > 1) addressing_.bind(bin, builder_.counter(merge));
  const Value total = builder_.load(std::exchange(bins_, -1), builder_.counter(merge), 0,
                                    builder_.barrier(builder_.owner(filling)));
  store(merge, id, unflatten(algebra_, bin, node.shape), {total}, node.op);
}

void Buffers::report(Value bad, Value index, Value tag) {
  if (fault_buffer_ < 0) {
    fault_buffer_ = builder_.buffer({int64, Access::fault});
    slots_[fault_buffer_] = fused_.memory.fault_slot;
  }
  builder_.effect(builder_.deeper(builder_.region_of(bad), builder_.region_of(index)), Code::fault,
                  fault_buffer_, {bad, index, tag});
}

bool Buffers::crosses_tile(Index address) const {
  const auto is_loop = [&](Index variable) {
    return std::ranges::count(nest_->loops, variable, &Loop::variable) > 0;
  };
  return nest_ != nullptr && std::ranges::all_of(algebra_.variables(address), is_loop) &&
         is_transposed(algebra_, address, nest_->loops[nest_->tile + 1].variable,
                       nest_->loops[nest_->tile].variable);
}

// Copies the tile to scratch with the lanes running the other way, then reads it from there.
Value Buffers::load_through_tile(int buffer, DType type, Index address) {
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
  const TileLoops copy = [&]() -> TileLoops {
    if (nest_->flat_tile)
      return open_flat_tile(loops_->outside(), rows, columns, along.block * across.block / lanes_);
    const RegionId outer = builder_.open(Code::loop, loops_->outside(), {rows.begin, rows.end},
                                         static_cast<double>(along.block));
    const bool is_whole = fused_.target.is_simd() && across.fills(lanes_);
    const RegionId inner =
        builder_.open(Code::lane_loop, outer, {columns.begin, columns.end},
                      static_cast<double>(ceil_divide(across.block, lanes_)), is_whole);
    return {outer, inner, builder_.counter(outer), builder_.counter(inner)};
  }();
  addressing_.bind(row, copy.row);
  addressing_.bind(column, copy.column);
  IndexAlgebra::Substitution swapped = {{along.variable, row}, {across.variable, column}};
  const Address source = addressing_.address(buffer, algebra_.substitute(address, swapped));
  builder_.effect(copy.inner, Code::store, scratch,
                  {cell(row, column), builder_.load(buffer, source.value, source.displacement)});
  return builder_.load(scratch, cell(along.variable, across.variable), 0,
                       builder_.barrier(builder_.owner(copy.outer)));
}

Value Buffers::load_part(int buffer, DType type, Index address) {
  if (crosses_tile(address)) {
    Value& tiled = tiled_[{buffer, address}];
    if (!tiled) tiled = load_through_tile(buffer, type, address);
    if (tiled) return tiled;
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

void Buffers::store(RegionId region, NodeId id, const Tuple& index, const Parts& element, Op op) {
  if (bins_ >= 0) {
    const Index bin = address_of(algebra_, index, row_major_strides(fused_.graph[id].shape));
    return builder_.accumulate(region, op, bins_, {addressing_.value(bin), element[0]});
  }
  const int target = buffer(id, stream_ ? Access::stream : Access::write);
  const Address place = addressing_.address(target, address(id, index));
  if (op != Op::positive)
    return builder_.accumulate(region, op, target, {place.value, element[0]}, place.displacement);
  for (int part = 0; part < parts_of(fused_.graph[id].type); ++part) {
    builder_.effect(region, Code::store, target, {place.value, element[part]},
                    place.displacement + part);
  }
}

}  // namespace ingot::jit
