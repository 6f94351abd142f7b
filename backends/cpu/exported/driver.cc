// What runs an exported function. It is compiled to bitcode, and becomes part of each object. So it
// is freestanding, and allocates nothing.
//
// A table is a run of signed LEB128 numbers. A "size" there is a row and a constant to add to its
// value, where row 0 has the value 0.
//
//   table    the number of pointers, the number of them that are arguments, the most rows, plans, 0
//   plan     its length in bytes, rows, pointers, slots, launches
//   rows     a count; then for each its kind and guards, its operands, and the guards' bounds
//   pointer  its alignment, the bytes of an element, its rank, and a size for each extent
//   slots    a count; then for each its kind, a pointer's or a constant's number, and a size in
//   bytes launches a count; then for each its kernel, its scratch, the sizes of its groups and its
//   work, a
//            count of slots and those, and a count of parameters with a kind and a size for each
//
// The first plan whose guards hold is run.
#include "jit/support/formula_kind.h"
#include "runtime/device/export_table.h"

namespace ingot::cpu::exported {

using Integer = __INT64_TYPE__;
using Word = __UINT64_TYPE__;
using Kernel = void (*)(const Word* arguments, Integer begin, Integer end, void* scratch);

/// "backends/cpu/exporter.cc" lays this out. A version that was left out has no table.
struct Function {
  struct Version {
    const unsigned char* table;
    const Kernel* kernels;
  } versions[3];
  const void* const* constants;
};

/// As in the function's header.
struct Threads {
  int count;
  void (*run)(void* user, int count, void (*task)(void* context, int number), void* context);
  void* user;
};

namespace {

using runtime::ExportedNumber;
using runtime::ExportedSlot;
using Status = runtime::ExportedStatus;

constexpr Integer line = 64;
constexpr Integer most_words = 1024;
/// A thread with fewer instructions costs more than it saves.
constexpr Integer least_work = 40000;

Integer smaller(Integer a, Integer b) { return a < b ? a : b; }
Integer larger(Integer a, Integer b) { return a < b ? b : a; }
Integer in_lines(Integer bytes) { return (larger(bytes, 0) + line - 1) / line * line; }

#ifdef __x86_64__
/// How many of the levels v2, v3 and v4 the processor and the system have.
int ask_levels() {
  unsigned a = 0, b = 0, c = 0, d = 0;
  const auto ask = [&](unsigned leaf) {
    asm("cpuid" : "=a"(a), "=b"(b), "=c"(c), "=d"(d) : "a"(leaf), "c"(0));
  };
  const auto has = [](unsigned bits, unsigned wanted) { return (bits & wanted) == wanted; };
  ask(1);
  if (!has(c, 0x00982201)) return 0;  // SSE3, SSSE3, CMPXCHG16B, SSE4.1, SSE4.2 and POPCNT
  if (!has(c, 0x38401000)) return 1;  // FMA, MOVBE, OSXSAVE, AVX and F16C
  unsigned saved = 0;
  asm("xgetbv" : "=a"(saved), "=d"(d) : "c"(0));
  ask(0x80000001);
  const bool counts_zeros = has(c, 0x20);
  ask(7);
  if (!has(saved, 0x06) || !counts_zeros || !has(b, 0x128)) return 1;  // BMI1, AVX2 and BMI2
  return has(saved, 0xe0) && has(b, 0xd0030000) ? 3 : 2;  // AVX-512 F, DQ, CD, BW and VL
}

constexpr Word standard_mode = 0x1f80;
Word float_mode() { return __builtin_ia32_stmxcsr(); }
void set_float_mode(Word mode) { __builtin_ia32_ldmxcsr(mode); }
#else
int ask_levels() { return 1; }

constexpr Word standard_mode = 0;
Word float_mode() { return __builtin_arm_rsr64("fpcr"); }
void set_float_mode(Word mode) { __builtin_arm_wsr64("fpcr", mode); }
#endif

const Function::Version* best_version(const Function& function) {
  static int known = -1;
  int levels = __atomic_load_n(&known, __ATOMIC_RELAXED);
  if (levels < 0) __atomic_store_n(&known, levels = ask_levels(), __ATOMIC_RELAXED);
  while (levels > 0 && function.versions[levels - 1].table == nullptr) --levels;
  return levels > 0 ? &function.versions[levels - 1] : nullptr;
}

struct Reader {
  const unsigned char* next;
  Integer* rows = nullptr;

  [[gnu::noinline]] Integer number() {
    Word value = 0;
    int shift = 0;
    for (bool goes_on = true; goes_on; shift += 7) {
      goes_on = *next >= 0x80;
      value |= static_cast<Word>(*next++ & 0x7f) << shift;
    }
    const int spare = shift < 64 ? 64 - shift : 0;
    return static_cast<Integer>(value << spare) >> spare;
  }
  Integer size() {
    const Word row = rows[number()];
    return static_cast<Integer>(row + number());
  }

  /// Sizes that will fail a later guard may overflow, or divide by 0, before they get there.
  Word row(jit::FormulaKind kind, const Integer* sizes) {
    if (kind == jit::FormulaKind::variable) return sizes[number()];
    if (kind == jit::FormulaKind::sum) {
      Word total = 0;
      for (Integer terms = number(); terms > 0; --terms) {
        const Word term = rows[number()];
        total += term * number();
      }
      return total + number();
    }
    const Integer a = size();
    const Integer b = size();
    if (kind == jit::FormulaKind::maximum) return larger(a, b);
    return kind == jit::FormulaKind::product || b == 0 || b == -1 ? static_cast<Word>(a) * b
                                                                  : a / b;
  }

  bool solve(const Integer* sizes) {
    rows[0] = 0;
    for (Integer k = 1, count = number(); k <= count; ++k) {
      const Integer head = number();
      const Integer value = rows[k] =
          static_cast<Integer>(row(static_cast<jit::FormulaKind>(head % 8), sizes));
      if (((head & 8) != 0 && value < number()) || ((head & 16) != 0 && value > number()))
        return false;
      for (Integer refused = head / 32; refused > 0; --refused) {
        if (value == number()) return false;
      }
    }
    return true;
  }

  /// Goes on to the pointers of the plan for these sizes.
  bool find_plan(const Integer* sizes) {
    while (const Integer length = number()) {
      const unsigned char* const end = next + length;
      if (solve(sizes)) return true;
      next = end;
    }
    return false;
  }
};

struct Launch {
  Kernel kernel;
  Integer groups;
  Integer slice;
  char* scratch;
  Integer scratch_bytes;
  Integer next;
  Word words[most_words];

  /// Each task takes slices until there are none, so it does not matter how many really run at
  /// once.
  static void work(void* context, int number) {
    Launch& launch = *static_cast<Launch*>(context);
    const Word mode = float_mode();
    set_float_mode(standard_mode);
    for (Integer begin = 0; (begin = __atomic_fetch_add(&launch.next, launch.slice,
                                                        __ATOMIC_RELAXED)) < launch.groups;)
      launch.kernel(launch.words, begin, smaller(begin + launch.slice, launch.groups),
                    launch.scratch + number * launch.scratch_bytes);
    set_float_mode(mode);
  }
};

struct Stretch {
  Word begin;
  Word end;

  [[nodiscard]] bool meets(Stretch other) const {
    return begin < end && other.begin < other.end && begin < other.end && other.begin < end;
  }
};

/// One call, or with no pointers a question about one.
struct Call {
  const Function& function;
  const Integer* sizes;
  int thread_count = 1;
  void* const* pointers = nullptr;
  Stretch scratch = {};
  const Threads* threads = nullptr;

  Integer asked_pointer = -1;
  Integer asked_axis = -1;
  /// That extent, or else the bytes of scratch.
  Integer answer = -1;

  Status run() {
    const Function::Version* const version = best_version(function);
    if (version == nullptr) return Status::processor;
    Reader table = {version->table};
    const Integer count = table.number();
    const Integer arguments = table.number();
    table.rows = static_cast<Integer*>(__builtin_alloca((table.number() + 1) * sizeof(Integer)));
    if (!table.find_plan(sizes)) return Status::size;
    if (const Status status = check_pointers(table, count, arguments);
        status != Status::ok || asked_pointer >= 0)
      return status;
    answer = follow_plan(table, nullptr);
    if (pointers == nullptr) return Status::ok;
    if (answer > 0 &&
        (scratch.begin == 0 || scratch.end - scratch.begin < static_cast<Word>(answer)))
      return Status::scratch;
    return follow_plan(table, version->kernels) < 0 ? Status::index : Status::ok;
  }

  Status check_pointers(Reader& table, Integer count, Integer arguments) {
    auto* const memories = static_cast<Stretch*>(__builtin_alloca(count * sizeof(Stretch)));
    for (Integer k = 0; k < count; ++k) {
      const Word alignment = table.number();
      Word bytes = table.number();
      for (Integer axis = 0, rank = table.number(); axis < rank; ++axis) {
        const Integer extent = table.size();
        if (k - arguments == asked_pointer && axis == asked_axis) answer = extent;
        bytes *= extent;
      }
      if (pointers == nullptr) continue;
      const auto address = reinterpret_cast<Word>(pointers[k]);
      if (bytes > 0 && (address == 0 || address % alignment != 0)) return Status::pointer;
      memories[k] = {address, address + bytes};
      bool overlaps = memories[k].meets(scratch);
      for (Integer other = 0; k >= arguments && other < k; ++other)
        overlaps |= memories[k].meets(memories[other]);
      if (overlaps) return Status::overlap;
    }
    return Status::ok;
  }

  /// Gives the bytes of scratch, or -1 for an index that is out of range. With no kernels it runs
  /// nothing.
  Integer follow_plan(Reader table, const Kernel* kernels) const {
    Integer fault[2] = {};
    const Word first = (scratch.begin + line - 1) / line * line;
    Integer used = 0;
    const Integer count = table.number();
    auto* const slots = static_cast<Word*>(__builtin_alloca(count * sizeof(Word)));
    for (Integer k = 0; k < count; ++k) {
      const auto kind = static_cast<ExportedSlot>(table.number());
      const Integer number = table.number();
      const Integer bytes = table.size();
      slots[k] = kind == ExportedSlot::fault ? reinterpret_cast<Word>(fault) : first + used;
      if (kind == ExportedSlot::temporary) used += in_lines(bytes);
      if (kind == ExportedSlot::constant)
        slots[k] = reinterpret_cast<Word>(function.constants[number]) + bytes;
      if (kind == ExportedSlot::pointer && kernels != nullptr)
        slots[k] = reinterpret_cast<Word>(pointers[number]) + bytes;
    }

    Integer most = used;
    for (Integer left = table.number(); left > 0 && fault[1] == 0; --left) {
      Launch launch;
      const Integer kernel = table.number();
      launch.scratch = reinterpret_cast<char*>(first + used);
      launch.scratch_bytes = in_lines(table.number());
      launch.groups = table.size();
      const Integer tasks =
          larger(smaller(smaller(table.size() / least_work, launch.groups), thread_count), 1);
      most = larger(most, used + tasks * launch.scratch_bytes);
      read_words(table, slots, launch.words);
      if (kernels == nullptr) continue;
      launch.kernel = kernels[kernel];
      launch.slice = larger(tasks > 1 ? launch.groups / tasks / 8 : launch.groups, 1);
      launch.next = 0;
      if (tasks > 1) threads->run(threads->user, static_cast<int>(tasks), Launch::work, &launch);
      Launch::work(&launch, 0);
    }
    return fault[1] != 0 ? -1 : most > 0 ? most + line : 0;
  }

  static void read_words(Reader& table, const Word* slots, Word* word) {
    for (Integer left = table.number(); left > 0; --left) *word++ = slots[table.number()];
    for (Integer left = table.number(); left > 0; --left) {
      const auto kind = static_cast<ExportedNumber>(table.number());
      const Integer value = table.size();
      *word++ = kind == ExportedNumber::as_float32
                    ? __builtin_bit_cast(unsigned, static_cast<float>(value))
                : kind == ExportedNumber::as_float64
                    ? __builtin_bit_cast(Word, static_cast<double>(value))
                    : value;
    }
  }
};

}  // namespace

extern "C" int ingot_exported_run(const Function* function, const Integer* sizes,
                                  void* const* pointers, void* scratch, Word scratch_bytes,
                                  const Threads* threads) {
  if (threads != nullptr && threads->count > 1 && threads->run == nullptr)
    return static_cast<int>(Status::pointer);
  const auto first = reinterpret_cast<Word>(scratch);
  Call call = {*function,
               sizes,
               threads != nullptr ? threads->count : 1,
               pointers,
               {first, first != 0 ? first + scratch_bytes : 0},
               threads};
  return static_cast<int>(call.run());
}

extern "C" Word ingot_exported_scratch_bytes(const Function* function, const Integer* sizes,
                                             int threads) {
  Call call = {*function, sizes, threads};
  return call.run() == Status::ok ? call.answer : 0;
}

extern "C" Integer ingot_exported_extent(const Function* function, const Integer* sizes, int result,
                                         int axis) {
  Call call = {.function = *function, .sizes = sizes, .asked_pointer = result, .asked_axis = axis};
  return result >= 0 && call.run() == Status::ok ? call.answer : -1;
}

/// Nothing stops an exported loop.
extern "C" bool ingot_should_give_up() { return false; }

}  // namespace ingot::cpu::exported
