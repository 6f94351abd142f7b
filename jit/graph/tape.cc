#include "jit/graph/tape.h"

#include <algorithm>
#include <bit>
#include <concepts>
#include <utility>

namespace ingot::jit {
namespace {

/// Calls `write` with each number or list of the attributes, in the order that `decode` reads them.
template <class N>
void for_each_field(const AttributesOf<N>& attributes, const auto& write) {
  const auto fields = [&](const auto&... each) { (write(each), ...); };
  std::visit(
      [&]<class T>(const T& a) {
        if constexpr (std::same_as<T, MemoryOf<N>>)
          fields(a.slot, a.offset, a.strides, a.overlapping);
        if constexpr (std::same_as<T, ScalarAttributes>) fields(a.value);
        if constexpr (std::same_as<T, ViewOf<N>>) fields(a.axes, a.steps, a.starts, a.indexed_axes);
        if constexpr (std::same_as<T, ConcatAttributes> || std::same_as<T, SegmentAttributes>)
          fields(a.axis);
        if constexpr (std::same_as<T, ReduceAttributes>) fields(a.axes);
        if constexpr (std::same_as<T, ScanAttributes>) fields(a.axis, a.block);
        if constexpr (std::same_as<T, CheckOf<N>>) fields(a.extent, a.axis, a.indexer);
        if constexpr (std::same_as<T, RoutineOf<N>>)
          fields(reinterpret_cast<std::intptr_t>(a.routine), a.output, a.axis, a.steps);
        if constexpr (std::same_as<T, LibraryAttributes>)
          fields(a.procedure, a.option, reinterpret_cast<std::intptr_t>(a.subplan));
        if constexpr (std::same_as<T, ContractionAttributes>)
          fields(a.in_pairs, a.is_symmetric, a.rounds_products, a.part_terms);
      },
      attributes);
}

std::int64_t plain(std::int64_t word) { return word; }
std::int64_t plain(Size word) { return word.value(); }

template <class N>
class Reader {
 public:
  explicit Reader(std::span<const N> words) : words_(words) {}

  N size() { return take(1)[0]; }
  PerAxis<N> sizes(std::size_t count) {
    PerAxis<N> list;
    for (const N word : take(count)) list.push_back(word);
    return list;
  }

  // These two are for the words that are no sizes.
  template <class T = std::int64_t>
  T next() {
    return static_cast<T>(plain(size()));
  }
  template <class List = Shape>
  List list(std::size_t count) {
    List list;
    for (const N word : take(count)) list.push_back(plain(word));
    return list;
  }

  [[nodiscard]] std::size_t left() const { return words_.size(); }

 private:
  std::span<const N> take(std::size_t count) {
    return std::exchange(words_, words_.subspan(count)).first(count);
  }

  std::span<const N> words_;
};

/// The rank of the view of a view, a gather or a scatter. A scatter has the rank of its base, and
/// its view has that of its value.
std::size_t view_rank(const RecordHeader& header) {
  if (header.kind != NodeKind::scatter) return header.rank;
  return (header.attributes - (header.arity - 2) - header.rank) / 2;
}

std::size_t index_count(const RecordHeader& header) {
  return header.arity - (header.kind == NodeKind::scatter ? 2 : 1);
}

// Braces evaluate their elements in order.
template <class N>
AttributesOf<N> read_attributes(const RecordHeader& header, Reader<N> read) {
  switch (header.kind) {
    case NodeKind::input:
    case NodeKind::destination:
    case NodeKind::assign:
      return MemoryOf<N>{read.template next<int>(), read.size(), read.sizes(header.rank),
                         read.template list<std::vector<std::int64_t>>(read.left())};
    case NodeKind::view:
    case NodeKind::gather:
    case NodeKind::scatter: {
      ViewOf<N> view;
      view.axes = read.list(view_rank(header));
      view.steps = read.sizes(view_rank(header));
      view.starts = read.sizes(read.left() - index_count(header));
      view.indexed_axes = read.list(read.left());
      return view;
    }
    case NodeKind::scalar: return ScalarAttributes{read.template next<std::uint64_t>()};
    case NodeKind::concat: return ConcatAttributes{read.template next<int>()};
    case NodeKind::segment: return SegmentAttributes{read.template next<int>()};
    case NodeKind::reduce: return ReduceAttributes{read.list(read.left())};
    case NodeKind::scan: return ScanAttributes{read.template next<int>(), read.next()};
    case NodeKind::check:
      return CheckOf<N>{read.size(), read.template next<int>(), read.template next<Indexer>()};
    case NodeKind::call:
    case NodeKind::sweep:
      return RoutineOf<N>{reinterpret_cast<const Routine*>(read.next()), read.template next<int>(),
                          read.template next<int>(), read.size()};
    case NodeKind::library:
      return LibraryAttributes{read.template next<Procedure>(), read.template next<bool>(),
                               reinterpret_cast<const Subplan*>(read.next())};
    default: return {};
  }
}

}  // namespace

int word_count(const Attributes& attributes) {
  int count = 0;
  for_each_field(attributes, [&](const auto& field) {
    if constexpr (requires { field.size(); }) {
      count += static_cast<int>(field.size());
    } else {
      ++count;
    }
  });
  return count;
}

std::int64_t* encode(const Attributes& attributes, std::int64_t* out) {
  for_each_field(attributes, [&](const auto& field) {
    if constexpr (requires { field.size(); }) {
      for (const std::int64_t word : field) *out++ = word;
    } else {
      *out++ = static_cast<std::int64_t>(field);
    }
  });
  return out;
}

void append(Tape& tape, const Attributes& attributes) {
  const std::size_t end = tape.size();
  tape.resize(end + word_count(attributes));
  encode(attributes, tape.data() + end);
}

void append_keys(List<std::int64_t>& key, const AttributesOf<Size>& attributes) {
  for_each_field(attributes, [&]<class T>(const T& field) {
    if constexpr (std::same_as<T, Sizes>) {
      append_keys(key, std::span(field));
    } else if constexpr (std::same_as<T, Size>) {
      append_keys(key, std::span(&field, 1));
    } else if constexpr (requires { field.size(); }) {
      key.insert(key.end(), field.begin(), field.end());
    } else {
      key.push_back(static_cast<std::int64_t>(field));
    }
  });
}

Attributes decode(const RecordHeader& header, Extents words) {
  return read_attributes(header, Reader(words));
}

AttributesOf<Size> decode(const RecordHeader& header, std::span<const Size> words) {
  return read_attributes(header, Reader(words));
}

Outline outline_of(const Tape& tape) {
  Outline outline = {tape, {}};
  outline.sizes.reserve(tape.size());
  // A size from `-limit` to `limit` is kept, and stands for those beyond it too.
  const auto blank = [&](std::size_t first, std::size_t count, std::int64_t limit) {
    for (std::size_t k = first; k < first + count; ++k) {
      if (std::abs(tape[k]) < limit) continue;
      outline.key[k] = std::clamp(tape[k], -limit, limit);
      outline.sizes.push_back(static_cast<std::int32_t>(k));
    }
  };
  for (std::size_t word = 0; word < tape.size() - 1 - tape.back();) {
    const auto header = std::bit_cast<RecordHeader>(tape[word]);
    word += 1 + header.arity;
    blank(word, header.rank, 2);
    word += header.rank;
    switch (header.kind) {
      case NodeKind::input:
      case NodeKind::destination:
      case NodeKind::assign:
        blank(word + 1, 1, 0);
        blank(word + 2, header.rank, 2);
        break;
      case NodeKind::view:
      case NodeKind::gather:
      case NodeKind::scatter: {
        const std::size_t rank = view_rank(header);
        blank(word + rank, rank, 2);
        blank(word + 2 * rank, header.attributes - 2 * rank - index_count(header), 0);
        break;
      }
      case NodeKind::check: blank(word, 1, 0); break;
      case NodeKind::sweep: blank(word + 3, 1, 0); break;
      default: break;
    }
    word += header.attributes;
  }
  return outline;
}

}  // namespace ingot::jit
