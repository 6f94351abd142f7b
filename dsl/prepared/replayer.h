// The state of a prepared function: its plans, its scratch memory, and room for one call's
// arguments. All of it grows only when a plan is added.
#pragma once

#include <atomic>
#include <mutex>
#include <unordered_map>

#include "dsl/prepared/host_call.h"
#include "dsl/prepared/range.h"
#include "dsl/prepared/signature.h"
#include "jit/support/hash.h"

namespace ingot::detail {

/// It serves one call at a time. A thread that finds it busy goes on to its understudy, and so on.
class Replayer {
 public:
  Replayer(Prepared::Body body, const CompileOptions& options);
  /// With `first`, it is an understudy in that one's line.
  Replayer(const Replayer& other, Replayer* first = nullptr);
  ~Replayer();
  Replayer& operator=(const Replayer&) = delete;

  std::vector<Array> call(std::span<const Argument> arguments);
  void call_into(std::span<const Argument> destinations, std::span<const Argument> arguments);
  void warm(const std::vector<ArgumentSpec>& arguments,
            const std::vector<ArgumentSpec>& destinations);

  static const Replayer& of(const Prepared& function) { return function.replayer(); }
  [[nodiscard]] runtime::Device& device() const { return device_; }
  [[nodiscard]] const Prepared::Body& body() const { return *body_; }
  [[nodiscard]] std::size_t signatures() const;
  bool refuses = false;

 private:
  class Turn;
  /// A call that a range takes is as good as warmed.
  enum class Caller : std::uint8_t { call, call_in_range, warm };
  struct Entry {
    std::shared_ptr<const dsl::Specialised> plan;
    std::uint64_t last_use = 0;
    bool is_warmed = false;
  };
  using Plans = std::unordered_map<std::vector<std::int64_t>, Entry, jit::VectorHash>;

  /// Records its operations in the thread's trace.
  [[nodiscard]] std::vector<Array> call_inline(std::span<const Argument> arguments) const;
  /// Runs it one operation at a time, for the checking mode.
  void rehearse(std::span<const Argument> arguments) const;

  static runtime::Footprint footprint_in_host(const Argument& memory);
  void add(const Argument& argument, bool is_destination);
  /// The plan of the last call on host memory, if this one is like it. Then it is ready to replay.
  const dsl::Specialised* repeat(std::span<const Argument> destinations,
                                 std::span<const Argument> arguments);
  bool add_like(std::size_t port, const Argument& argument);
  void add_number(const Scalar& number);
  void add_array(const Array& array, bool is_destination);
  Replayer& understudy();
  /// Each sets `latest_`. A plan may be found in any replayer of the line.
  void find_plan();
  void keep(const Plans::value_type& plan);
  /// For the ports so far, of which the first `count` are arguments.
  const dsl::Specialised& plan_for(std::size_t count, Caller caller);
  /// The same from a range. If one takes the call but has no plan for it, it changes `caller`.
  const dsl::Specialised* plan_in_range(std::size_t count, Caller& caller);
  void keep(dsl::Range range);
  /// Copies those that it lacks from the line that starts there. False if there are none.
  bool adopt_ranges(const Replayer& line);
  void plan_ahead(const dsl::OpenSignature& signature);
  void warm_each(const dsl::OpenSignature& signature);
  /// Keeps the plans that were not warmed to a fixed number.
  void drop_oldest();
  void make_scratch(std::int64_t bytes);
  /// For calls whose signatures have up to so many words.
  void make_room_for(const dsl::Specialised& plan, std::size_t words);
  void replay(const dsl::Specialised& plan);

  Replayer& first_;
  std::atomic<Replayer*> understudy_ = nullptr;
  std::shared_ptr<const Prepared::Body> body_;
  runtime::Device& device_;
  bool single_thread_;
  /// Only the thread whose turn it is changes the plans, so that one reads them without this.
  mutable std::mutex changing_;
  Plans plans_;
  std::vector<dsl::Range> ranges_;
  Plans::value_type* latest_ = nullptr;
  std::uint64_t uses_ = 0;
  dsl::HostCall last_;
  runtime::Site scratch_;
  std::atomic<bool> busy_ = false;

  // Of the call in progress.
  dsl::Signature signature_;
  std::vector<dsl::Port> ports_;
  std::vector<runtime::BufferArgument> memories_;
  std::vector<std::intptr_t> addresses_;
  std::vector<std::uint64_t> numbers_;
  std::vector<runtime::HostIntegers::Wide> integers_;
  std::vector<runtime::Site> held_;
  std::vector<runtime::BufferArgument> inputs_;
  std::vector<std::uint64_t> scalars_;
};

}  // namespace ingot::detail
