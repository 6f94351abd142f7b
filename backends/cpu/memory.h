// Loads and stores for all lanes at once. Nothing outside the elements in use is ever touched.
#pragma once

#include <map>
#include <optional>
#include <vector>

#include "backends/cpu/isa.h"
#include "backends/cpu/lane_values.h"
#include "backends/cpu/records.h"

namespace ingot::cpu {

inline constexpr int cache_line = 64;

class Memory {
 public:
  /// `buffers` has a pointer for each of the kernel's buffers.
  Memory(Ir& ir, const jit::Kernel& kernel, Isa isa, LaneValues& values, std::vector<Llvm> buffers);

  Llvm load(jit::ValueId id);
  /// A `Code::address`.
  Llvm address(jit::ValueId id);
  /// The lanes of a load as 32-bit integers, where that is cheaper than widening them after; or
  /// null.
  Llvm load_widened(jit::ValueId id);
  /// A `store` or an `accumulate`.
  void store(jit::ValueId id);
  void report_fault(jit::ValueId id);

  /// One of a lane loop's stores, if they bypass the cache. They must then start on a boundary.
  [[nodiscard]] std::optional<jit::ValueId> streamed_store(const jit::Region& loop) const;

 private:
  /// Accesses to neighbouring elements with a small constant step, such as the channels of a pixel.
  /// They move as one contiguous span, and shuffles sort it out.
  struct Span {
    std::vector<jit::ValueId> members;  ///< By displacement.
    std::int64_t first;                 ///< The first member's displacement.
    int width;                          ///< From there to the last member's, inclusive.
    int step;
    bool streams = false;
    bool prefetches = false;
    /// While it is being emitted: the members so far, and the elements loaded.
    std::size_t emitted = 0;
    Llvm loaded = nullptr;

    [[nodiscard]] int stride() const { return std::abs(step); }
    [[nodiscard]] bool is_dense() const { return std::ssize(members) == stride(); }
  };

  /// The part of a span that the active lanes cover.
  struct Piece {
    Llvm skipped;
    Llvm bytes;
  };

  /// Gives one lane's value.
  using LaneReader = std::function<Llvm(Llvm lane)>;
  LaneReader spill(Llvm vector, DType type);
  LaneReader lanes_of_index(jit::ValueId id);

  void find_spans(const jit::Region& region, bool can_align);
  [[nodiscard]] DType type_of(jit::ValueId id) const;
  [[nodiscard]] bool can_mask(const Span& span, DType type) const;
  Llvm pointer(jit::ValueId id, std::int64_t displacement);
  Llvm span_start(const Span& span);
  Piece active_piece(const Span& span, DType type);
  Llvm stored_vector(jit::ValueId id);
  void for_each_lane(jit::ValueId id, const std::function<void(Llvm lane, Llvm pointer)>& visit);
  Llvm load_span(const Span& span, DType type);
  Llvm row_pitch(jit::ValueId id);
  void prefetch(const Span& span, DType type);
  Llvm load_lanes(jit::ValueId id);
  void stream(Llvm value, Llvm to, int alignment);
  void store_span(const Span& span, DType type);

  Ir& ir_;
  const jit::Kernel& kernel_;
  int lanes_;
  Isa isa_;
  LaneValues& values_;
  std::vector<Llvm> buffers_;
  Records records_;
  std::vector<Span> spans_;
  std::map<jit::ValueId, std::size_t> span_numbers_;
};

}  // namespace ingot::cpu
