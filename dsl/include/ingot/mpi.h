// Arrays split among the ranks of an MPI communicator. See docs/mpi.md.
//
// It is all in this header, so only a program that includes it needs MPI. Each function is
// collective, and a mistake or a failure on one rank throws on all of them.
#pragma once

#include <ingot/ingot.h>
#include <ingot/network.h>

#ifndef OMPI_SKIP_MPICXX
#define OMPI_SKIP_MPICXX
#endif
#include <mpi.h>
#if __has_include(<mpi-ext.h>)
#include <mpi-ext.h>
#endif

#include <algorithm>
#include <array>
#include <exception>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <tuple>
#include <vector>

namespace ingot::mpi {

namespace detail {

/// MPI counts in `int`.
inline constexpr std::size_t longest_message = 1 << 30;

inline void check(int status) {
  if (status == MPI_SUCCESS) return;
  std::array<char, MPI_MAX_ERROR_STRING> text = {};
  int length = 0;
  MPI_Error_string(status, text.data(), &length);
  throw DeviceError("MPI failed: " + std::string(text.data(), length));
}

inline int rank_in(MPI_Comm ranks) {
  int rank = 0;
  check(MPI_Comm_rank(ranks, &rank));
  return rank;
}

inline int size_of(MPI_Comm ranks) {
  int size = 0;
  check(MPI_Comm_size(ranks, &size));
  return size;
}

inline Slice share(std::int64_t extent, int rank, int size) {
  const auto start = [&](std::int64_t k) { return extent / size * k + std::min(k, extent % size); };
  return {start(rank), start(rank + 1)};
}

/// One collective call: what each rank holds, and a communicator that no other message uses.
class Meeting {
 public:
  /// `x` is null where it is not needed. `terms` are the other arguments, which must agree.
  Meeting(const char* name, MPI_Comm ranks, const Array* x, std::optional<int> axis,
          std::array<std::int64_t, 2> terms = {})
      : name_(name), rank_(rank_in(ranks)), parts_(size_of(ranks)) {
    int has_two_groups = 0;
    check(MPI_Comm_test_inter(ranks, &has_two_groups));
    require(has_two_groups == 0, "it takes no intercommunicator; merge the groups first");
    Part mine = {.terms = {axis.value_or(0), terms[0], terms[1]}};
    if (x != nullptr) attempt([&] { describe(mine, *x, axis); });
    mine.failed = problem_ != nullptr;
    check(MPI_Allgather(&mine, sizeof mine, MPI_BYTE, parts_.data(), sizeof mine, MPI_BYTE, ranks));
    if (problem_) std::rethrow_exception(problem_);
    compare(axis.has_value());
    check(MPI_Comm_dup(ranks, &ranks_));
  }
  Meeting(const Meeting&) = delete;
  Meeting& operator=(const Meeting&) = delete;
  ~Meeting() { MPI_Comm_free(&ranks_); }

  [[nodiscard]] int rank() const { return rank_; }
  [[nodiscard]] int size() const { return static_cast<int>(parts_.size()); }
  /// This rank's array on the host, with the axis first.
  [[nodiscard]] const Array& rows() const { return rows_; }
  [[nodiscard]] std::int64_t rows_of(int rank) const { return parts_[rank].extents[0]; }
  void require(bool holds, const std::string& problem) const {
    if (!holds) throw ArgumentError(name_ + ": " + problem);
  }

  /// For work that may fail on this rank alone, which must still send and receive all that the
  /// others expect. After a failure it does nothing, and messages hold zeros until `conclude`.
  void attempt(const std::function<void()>& work) {
    try {
      if (!problem_) work();
    } catch (...) {
      problem_ = std::current_exception();
    }
  }

  /// Throws on every rank if an attempt has failed on any.
  void conclude() const {
    int first = problem_ ? rank_ : size();
    check(MPI_Allreduce(MPI_IN_PLACE, &first, 1, MPI_INT, MPI_MIN, ranks_));
    if (problem_) std::rethrow_exception(problem_);
    require(first == size(), "it failed on rank " + std::to_string(first));
  }

  /// Sends to one rank while it receives `count` rows from another. Either may be MPI_PROC_NULL.
  [[nodiscard]] Array swap(const Array& given, int to, std::int64_t count, int from) {
    Shape shape = std::span(model_->extents.data(), model_->ndim);
    shape[0] = from == MPI_PROC_NULL ? 0 : count;
    const auto dtype = static_cast<DType>(model_->dtype);
    std::vector<std::byte> out(to == MPI_PROC_NULL ? 0 : given.bytes());
    Array received = zeros(shape, dtype, host());
    std::vector<std::byte> in(received.bytes());
    if (!out.empty()) attempt([&] { given.to_host(out.data(), out.size()); });
    for (std::size_t done = 0; done < std::max(out.size(), in.size()); done += longest_message) {
      const auto left = [&](std::vector<std::byte>& bytes) {
        return std::span(bytes)
            .subspan(std::min(done, bytes.size()))
            .first(std::min(longest_message, bytes.size() - std::min(done, bytes.size())));
      };
      const std::span sent = left(out);
      const std::span got = left(in);
      check(MPI_Sendrecv(sent.data(), static_cast<int>(sent.size()), MPI_BYTE,
                         sent.empty() ? MPI_PROC_NULL : to, 0, got.data(),
                         static_cast<int>(got.size()), MPI_BYTE, got.empty() ? MPI_PROC_NULL : from,
                         0, ranks_, MPI_STATUS_IGNORE));
    }
    attempt([&] { received = array(in.data(), shape, dtype, host()); });
    return received;
  }
  void send(const Array& given, int to) { std::ignore = swap(given, to, 0, MPI_PROC_NULL); }
  [[nodiscard]] Array receive(std::int64_t count, int from) {
    return swap({}, MPI_PROC_NULL, count, from);
  }

 private:
  struct Part {
    std::array<std::int64_t, 3> terms = {};
    std::array<std::int64_t, max_rank> extents = {};
    std::int64_t ndim = 0;
    std::int64_t dtype = 0;
    std::int64_t failed = 0;
  };

  static Device host() { return Device("cpu"); }

  void describe(Part& part, const Array& x, std::optional<int> axis) {
    rows_ = (axis ? moveaxis(x, *axis, 0) : expand_dims(x)).to(host());
    eval(rows_);
    std::ranges::copy(rows_.shape(), part.extents.begin());
    part.ndim = rows_.ndim();
    part.dtype = static_cast<std::int64_t>(rows_.dtype());
  }

  void compare(bool has_axis) {
    for (int rank = 0; rank < size(); ++rank) {
      require(parts_[rank].failed == 0, "it failed on rank " + std::to_string(rank));
      require(parts_[rank].terms == parts_[0].terms, "the ranks give it different arguments");
    }
    for (const Part& part : parts_) {
      if (part.ndim == 0) continue;
      if (model_ == nullptr) model_ = &part;
      if (part.dtype != model_->dtype) throw TypeError(name_ + ": the ranks' dtypes differ");
      if (part.ndim != model_->ndim ||
          !std::equal(part.extents.begin() + 1, part.extents.end(), model_->extents.begin() + 1))
        throw ShapeError(name_ + ": the ranks' shapes differ" + (has_axis ? " off the axis" : ""));
    }
  }

  std::string name_;
  int rank_;
  std::vector<Part> parts_;
  const Part* model_ = nullptr;
  Array rows_;
  std::exception_ptr problem_;
  MPI_Comm ranks_ = MPI_COMM_NULL;
};

class Communicator final : public Network {
 public:
  explicit Communicator(MPI_Comm ranks) : rank_(rank_in(ranks)), size_(size_of(ranks)) {
    int has_two_groups = 0;
    check(MPI_Comm_test_inter(ranks, &has_two_groups));
    if (has_two_groups != 0)
      throw ArgumentError("network: it takes no intercommunicator; merge the groups first");
    check(MPI_Comm_dup(ranks, &ranks_));
  }
  Communicator(const Communicator&) = delete;
  Communicator& operator=(const Communicator&) = delete;
  ~Communicator() override {
    int has_ended = 0;
    MPI_Finalized(&has_ended);
    if (has_ended == 0) MPI_Comm_free(&ranks_);
  }

  [[nodiscard]] int rank() const override { return rank_; }
  [[nodiscard]] int size() const override { return size_; }
  [[nodiscard]] bool reaches([[maybe_unused]] Device device) const override {
#if defined(MPIX_CUDA_AWARE_SUPPORT) || defined(MPIX_GPU_SUPPORT_CUDA)
    return device.name().starts_with("cuda") && MPIX_Query_cuda_support() != 0;
#else
    return false;
#endif
  }

  void send(std::span<const std::byte> message, int to) override { begin(MPI_Isend, message, to); }
  void receive(std::span<std::byte> message, int from) override { begin(MPI_Irecv, message, from); }
  void wait() override {
    std::vector<MPI_Request> requests = std::exchange(requests_, {});
    check(MPI_Waitall(static_cast<int>(requests.size()), requests.data(), MPI_STATUSES_IGNORE));
  }
  void keep_least(std::span<std::int64_t> numbers) override {
    check(MPI_Allreduce(MPI_IN_PLACE, numbers.data(), static_cast<int>(numbers.size()), MPI_INT64_T,
                        MPI_MIN, ranks_));
  }

 private:
  void begin(auto transfer, auto message, int other) {
    for (std::size_t done = 0; done < message.size(); done += longest_message) {
      const auto count = static_cast<int>(std::min(longest_message, message.size() - done));
      check(transfer(message.data() + done, count, MPI_BYTE, other, 0, ranks_,
                     &requests_.emplace_back()));
    }
  }

  int rank_;
  int size_;
  MPI_Comm ranks_ = MPI_COMM_NULL;
  std::vector<MPI_Request> requests_;
};

}  // namespace detail

/// For the arrays of <ingot/distributed.h>.
[[nodiscard]] inline std::shared_ptr<Network> network(MPI_Comm ranks) {
  return std::make_shared<detail::Communicator>(ranks);
}

/// The part of an axis that `scatter` gives this rank. The first ranks get one more, if it is
/// uneven.
[[nodiscard]] inline Slice my_part(std::int64_t extent, MPI_Comm ranks) {
  return detail::share(extent, detail::rank_in(ranks), detail::size_of(ranks));
}

/// Splits the root's array along an axis. Each rank gets its part, on its default device. Only the
/// root's `whole` is read.
inline Array scatter(const Array& whole, int axis, MPI_Comm ranks, int root = 0) {
  detail::Meeting all("scatter", ranks, detail::rank_in(ranks) == root ? &whole : nullptr, axis,
                      {root});
  all.require(root >= 0 && root < all.size(), "there is no rank " + std::to_string(root));
  const Slice mine = my_part(all.rows_of(root), ranks);
  for (int rank = 0; all.rank() == root && rank < all.size(); ++rank) {
    if (rank != root)
      all.send(all.rows()(detail::share(all.rows_of(root), rank, all.size())), rank);
  }
  const Array part =
      all.rank() == root ? all.rows()(mine) : all.receive(*mine.stop - *mine.start, root);
  all.conclude();
  return copy(moveaxis(part, 0, axis)).to(default_device());
}

/// Joins the parts, of any extents, in the order of their ranks. Only the root gets the whole.
[[nodiscard]] inline std::optional<Array> gather(const Array& part, int axis, MPI_Comm ranks,
                                                 int root = 0) {
  detail::Meeting all("gather", ranks, &part, axis, {root});
  all.require(root >= 0 && root < all.size(), "there is no rank " + std::to_string(root));
  if (all.rank() != root) {
    all.send(all.rows(), root);
    all.conclude();
    return std::nullopt;
  }
  std::vector<Array> parts(all.size());
  for (int rank = 0; rank < all.size(); ++rank)
    parts[rank] = rank == root ? all.rows() : all.receive(all.rows_of(rank), rank);
  all.conclude();
  return moveaxis(concat(parts), 0, axis).to(part.device());
}

struct HaloOptions {
  /// The elements to take from each neighbour. No part may have fewer.
  std::int64_t width = 1;
  /// Makes the first and the last rank neighbours. Otherwise their outer sides gain nothing.
  bool periodic = false;
};

/// The part, between the last elements of the rank before and the first of the rank after.
inline Array exchange_halos(const Array& part, int axis, MPI_Comm ranks,
                            const HaloOptions& options = {}) {
  const std::int64_t width = options.width;
  detail::Meeting all("exchange_halos", ranks, &part, axis, {width, options.periodic});
  for (int rank = 0; rank < all.size(); ++rank) {
    all.require(width >= 0 && width <= all.rows_of(rank),
                "a halo of " + std::to_string(width) + " does not fit the " +
                    std::to_string(all.rows_of(rank)) + " elements of rank " +
                    std::to_string(rank));
  }
  const auto neighbour = [&](int rank) {
    return options.periodic || (rank >= 0 && rank < all.size()) ? (rank + all.size()) % all.size()
                                                                : MPI_PROC_NULL;
  };
  const int before = neighbour(all.rank() - 1);
  const int after = neighbour(all.rank() + 1);
  const Array first =
      all.swap(all.rows()(Slice{all.rows_of(all.rank()) - width, {}}), after, width, before);
  const Array last = all.swap(all.rows()(Slice{0, width}), before, width, after);
  all.conclude();
  const auto placed = [&](const Array& rows) { return moveaxis(rows, 0, axis).to(part.device()); };
  return concat({placed(first), part, placed(last)}, {.axis = axis});
}

/// Combines the ranks' arrays, in their order, with an associative function such as `add` or
/// `maximum` that keeps shape and type. Every rank gets the same bits.
inline Array all_reduce(const Array& x, MPI_Comm ranks,
                        const std::function<Array(const Array&, const Array&)>& combine =
                            static_cast<Array (*)(Operand, Operand)>(add)) {
  detail::Meeting all("all_reduce", ranks, &x, std::nullopt);
  Array total = all.rows()(0);
  const auto combined = [&](const Array& other) {
    Array result = combine(total, other);
    all.require(result.dtype() == x.dtype() && result.shape() == x.shape(),
                "the function must keep the shape and the dtype");
    return result;
  };
  // So that an unfit function is refused with a single rank too.
  all.attempt([&] { std::ignore = combined(total); });
  // Up a binomial tree to rank 0, and back down it.
  int step = 1;
  for (; step < all.size() && all.rank() % (2 * step) == 0; step *= 2) {
    if (all.rank() + step >= all.size()) continue;
    const Array theirs = all.receive(1, all.rank() + step)(0);
    all.attempt([&] { total = combined(theirs); });
  }
  if (all.rank() > 0) {
    all.send(total, all.rank() - step);
    total = all.receive(1, all.rank() - step)(0);
  }
  while ((step /= 2) > 0) {
    if (all.rank() + step < all.size()) all.send(total, all.rank() + step);
  }
  all.conclude();
  return copy(total).to(x.device());
}

}  // namespace ingot::mpi
