// Each IR code on work-items, in kernels made by hand. The interpreter works out what to expect.
#include <cmath>

#include "dsl/ops/apply.h"
#include "tests/backends/opencl/trial.h"
#include "tests/support/devices.h"
#include "tests/support/values.h"

using namespace ingot::testing;
using namespace ingot::jit;
using ig::Array;
using ig::Slice;

namespace {

/// PoCL takes up to a second for a kernel with barriers, so it gets a few of each kind.
bool compiles_slowly() {
  return ig::default_device().name().starts_with("opencl") && !is_simulated();
}

/// The result of `make`, which runs on the interpreter.
Array host(const std::function<Array()>& make) {
  const ig::DeviceScope scope(ig::Device("reference"));
  return make();
}

Array zeros(std::int64_t count, ig::DType type) {
  return host([&] { return ig::zeros(count, type); });
}

Array counting(std::int64_t count) {
  return host([&] { return ig::arange(count, ig::int32); });
}

template <class T>
Array listing(const std::vector<T>& values) {
  return host([&] { return ig::array(values); });
}

/// Values whose totals under `op` are exact in any order, and do not soon settle.
Array terms(Op op, ig::DType type, int count) {
  return host([&] {
    const Array place = ig::arange(count, ig::int32);
    const Array rare = place == count * 2 / 3;
    if (type == ig::bool_) {
      return op == Op::add || op == Op::maximum || op == Op::bitwise_or ? rare : !rare;
    }
    const Array whole = sample(count, is_float(type) ? ig::int16 : type, 1, true);
    if (is_integer(type)) return op == Op::multiply ? whole | 1 : whole;
    if (op == Op::multiply) return ig::astype(ig::select(whole % 5 == 0, -2, 1), type);
    return ig::select(rare && op != Op::add, NAN, ig::astype(whole, type));
  });
}

Array running_totals(Op op, const Array& x) {
  return host([&] {
    const Array place = ig::arange(x.size(), ig::int64);
    Array total = x(0);
    Array totals = x;
    for (std::int64_t k = 1; k < x.size(); ++k) {
      const Array next = x(k);
      const ig::Operand operands[] = {total, next};
      total = ig::dsl::apply(op, operands);
      totals = ig::select(place == k, total, totals);
    }
    return totals;
  });
}

void check_across_lanes(int lanes, ig::DType type, const std::vector<Op>& ops) {
  INFO(type, " on ", lanes, " lanes");
  Trial trial(lanes);
  const RegionId all = trial.lane_loop(lanes);
  const Value lane = trial.counter(all);
  std::vector<std::pair<int, Array>> wanted;
  const auto expect = [&](Value value, const Array& want) {
    wanted.emplace_back(trial.output(zeros(lanes, type)), ig::broadcast_to(want, lanes));
    trial.store(all, wanted.back().first, lane, value);
  };
  for (const Op op : ops) {
    if (is_float(type) && ig::jit::info(op).kinds.find('f') == std::string_view::npos) continue;
    const Array x = terms(op, type, lanes);
    const Array totals = running_totals(op, x);
    const Value element = trial.load(trial.input(x), lane);
    expect(trial.across_lanes(Code::lane_reduce, op, {element}), totals(-1));
    // On work-items the identity goes unused.
    expect(trial.across_lanes(Code::lane_scan, op, {element, like(element, 0)}), totals);
    if (op != Op::add) continue;
    expect(trial.across_lanes(Code::lane_last, op, {element}), x(-1));
    expect(trial.across_lanes(Code::lane_before, op, {element, like(element, 0)}),
           ig::concat({zeros(1, type), x(Slice{0, -1})}));
  }
  trial.run();
  for (const auto& [buffer, want] : wanted) CHECK_SAME(trial.contents(buffer), want);
}

void check_accumulation(ig::DType type, bool in_scratch) {
  INFO(type, in_scratch ? " in scratch" : "");
  Trial trial(64);
  const int out = trial.output(zeros(3, type));
  const int bins = in_scratch ? trial.buffer({type, Access::scratch, 3}) : out;
  Value ready;
  if (in_scratch) {
    const RegionId clear = trial.lane_loop(3);
    trial.store(clear, bins, trial.counter(clear), trial.integer(type, 0));
    ready = trial.barrier(trial.owner(clear));
  }
  const RegionId count = trial.lane_loop(100);
  const Value i = trial.counter(count);
  const Value amount = trial.load(trial.input(ig::astype(counting(100), type)), i, 0, ready);
  trial.effect(count, Code::accumulate, bins, {apply(Op::modulo, i, 3), amount});
  if (in_scratch) {
    const RegionId merge = trial.lane_loop(3);
    const Value bin = trial.counter(merge);
    trial.effect(merge, Code::accumulate, out,
                 {bin, trial.load(bins, bin, 0, trial.barrier(trial.owner(count)))});
  }
  trial.run(2);
  CHECK_SAME(trial.contents(out), ig::astype(listing<int>({3366, 3234, 3300}), type));
}

}  // namespace

// The lanes of a processor's own back end are those of a vector, and have other rules.
#define WORK_ITEM_TEST(name) WORK_ITEM_CASE(name, DOCTEST_ANONYMOUS(work_item_test_))
#define WORK_ITEM_CASE(name, body)                          \
  static void body();                                       \
  DEVICE_TEST(name) {                                       \
    if (!kernel_device().target().is_simd()) return body(); \
    std::puts("SKIPPED: this device has no work-items");    \
  }                                                         \
  static void body()

WORK_ITEM_TEST("reductions and scans across lanes reach every lane") {
  if (compiles_slowly()) {
    check_across_lanes(256, ig::float32, {Op::add, Op::maximum});
    check_across_lanes(16, ig::int64, {Op::multiply});
    return;
  }
  for (const ig::DType type : all_types) {
    if (type != machine_type(type)) continue;
    check_across_lanes(
        64, type,
        {Op::add, Op::multiply, Op::minimum, Op::maximum, Op::bitwise_and, Op::bitwise_or});
  }
  for (const int lanes : {1, 2, 8, 32, kernel_device().target().group_size}) {
    check_across_lanes(lanes, ig::float64, {Op::add});
  }
}

WORK_ITEM_TEST("a lane loop carries a value for each lane, and an effect after it happens once") {
  for (const ig::DType index_type : {ig::int32, ig::int64}) {
    Trial trial(64, index_type);
    const RegionId rows = trial.loop(3);
    const Value row = trial.group() * 3 + trial.counter(rows);
    const RegionId columns = trial.lane_loop(101, rows);
    const Value partial = trial.carry(columns, trial.integer(ig::int32, 0));
    const Value x = trial.load(trial.input(counting(606)), row * 101 + trial.counter(columns));
    const Value sum =
        trial.across_lanes(Code::lane_reduce, Op::add, {trial.yield(partial, partial + x)});
    const int out = trial.output(zeros(6, ig::int32));
    trial.effect(rows, Code::accumulate, out, {row, sum});
    trial.run(2);
    CHECK_SAME(trial.contents(out), counting(6) * 10201 + 5050);
  }
}

WORK_ITEM_TEST("idle lanes keep step with a scan, and change nothing") {
  Trial trial(32);
  const RegionId all = trial.lane_loop(75);
  const Value i = trial.counter(all);
  const Value zero = trial.integer(ig::int32, 0);
  const Value before = trial.carry(all, zero);
  const Value visits = trial.carry(all, zero);
  const Value x = trial.load(trial.input(counting(75)), i);
  const Value total = before + trial.across_lanes(Code::lane_scan, Op::add, {x, zero});
  trial.yield(before, trial.across_lanes(Code::lane_last, Op::add, {total}));
  const int out = trial.output(zeros(75, ig::int32));
  trial.effect(all, Code::accumulate, out, {i, total});
  const int count = trial.output(zeros(1, ig::int32));
  trial.store(Trial::root, count, trial.index(0),
              trial.across_lanes(Code::lane_reduce, Op::add, {trial.yield(visits, visits + 1)}));
  trial.run();
  CHECK_SAME(trial.contents(out), running_totals(Op::add, counting(75)));
  CHECK_SAME(trial.contents(count), listing<int>({75}));
}

WORK_ITEM_TEST("scratch can be filled again in each round of a loop") {
  Trial trial(32);
  const int scratch = trial.buffer({ig::int32, Access::scratch, 50});
  const RegionId rows = trial.loop(4);
  const Value start = trial.counter(rows) * 50;
  const RegionId fill = trial.lane_loop(50, rows);
  trial.store(fill, scratch, trial.counter(fill), start + trial.counter(fill));
  const RegionId drain = trial.lane_loop(50, rows);
  const Value i = trial.counter(drain);
  const int out = trial.output(zeros(200, ig::int32));
  trial.store(drain, out, start + i,
              trial.load(scratch, 49 - i, 0, trial.barrier(trial.owner(fill))));
  trial.run();
  CHECK_SAME(ig::reshape(trial.contents(out), {4, 50}),
             ig::reshape(counting(200), {4, 50})(Slice{}, Slice{{}, {}, -1}));
}

WORK_ITEM_TEST("every lane reads an element before the group overwrites it") {
  Trial trial(64);
  const int in = trial.input(listing<int>({7}));
  const Value x = trial.load(in, trial.index(0));
  const RegionId all = trial.lane_loop(64);
  const int copies = trial.output(zeros(64, ig::int32));
  trial.store(all, copies, trial.counter(all), x);
  trial.store(Trial::root, trial.in_place(in), trial.index(0), x + 1);
  trial.run();
  CHECK_SAME(trial.contents(copies), zeros(64, ig::int32) + 7);
  CHECK_SAME(trial.contents(in), listing<int>({8}));
}

WORK_ITEM_TEST("conditions may differ between lanes, and carried values change all at once") {
  Trial trial(32);
  const RegionId all = trial.lane_loop(10);
  const Value i = trial.counter(all);
  const Values swapped = trial.repeat({i > 0, i, like(i, 1), like(i, -1)}, [](const Values& v) {
    return Values{v[1] > 1, v[1] - 1, v[3], v[2]};
  });
  const Values scaled = trial.when({i >= 7, swapped[2], i},
                                   [](const Values& v) { return Values{v[0], v[1] * v[2], v[2]}; });
  const int out = trial.output(zeros(10, ig::int32));
  trial.store(all, out, i, scaled[1]);
  trial.run();
  CHECK_SAME(trial.contents(out), listing<int>({1, -1, 1, -1, 1, -1, 1, -7, 8, -9}));
}

WORK_ITEM_TEST("accumulation counts every lane of every group") {
  for (const ig::DType type : {ig::int32, ig::uint64, ig::float32, ig::float64}) {
    check_accumulation(type, false);
    if (!compiles_slowly()) check_accumulation(type, true);
  }
}

WORK_ITEM_TEST("accumulation keeps subnormals and the sign of zero") {
  Trial trial(32);
  const RegionId all = trial.lane_loop(8);
  const Value bin = trial.counter(all) & 3;
  const int in = trial.input(listing<float>({0x1p-140f, 0.f, -0.f, NAN}));
  const int out = trial.output(listing<float>({0x1p-149f, -0.f, -0.f, 1.f}));
  trial.effect(all, Code::accumulate, out, {bin, trial.load(in, bin)});
  trial.run();
  CHECK_SAME(trial.contents(out), listing<float>({0x1p-139f + 0x1p-149f, 0.f, -0.f, NAN}));
}

WORK_ITEM_TEST("one fault is reported whole, however many lanes have one") {
  for (const int first_bad : {50, 100}) {
    Trial trial(32);
    const RegionId all = trial.lane_loop(100);
    const Value i = convert(trial.counter(all), ig::int64);
    const int fault = trial.output(zeros(2, ig::int64), 0, Access::fault);
    trial.effect(all, Code::fault, fault, {i >= trial.general(ig::int64, first_bad), -i << 33, i});
    trial.run(3);
    const auto words = trial.contents(fault).to_vector<std::int64_t>();
    CHECK(words[0] == -(words[1] << 33));
    CHECK((first_bad == 100 ? words[1] == 0 : words[1] >= 50 && words[1] < 100));
  }
}

WORK_ITEM_TEST("runs of elements suit any alignment, and addresses below the origin") {
  for (const int origin : {64, 65}) {
    Trial trial(4);
    const RegionId all = trial.lane_loop(39);
    const Value i = trial.counter(all);
    const int in = trial.input(counting(200), origin);
    const int out = trial.output(zeros(39, ig::int16));
    const Value sum = trial.load(in, 3 * i - 64, 0) + trial.load(in, 3 * i - 64, 1) * 2 +
                      trial.load(in, 3 * i - 64, 2) * 4;
    trial.store(all, out, i, convert(sum, ig::int16));
    trial.run();
    CHECK_SAME(trial.contents(out),
               ig::astype(counting(39) * 21 + 10 + 7 * (origin - 64), ig::int16));
  }
}

WORK_ITEM_TEST("constants keep their bits") {
  const std::vector<Array> lists = {
      listing<float>({0.1f, -0.f, 1e7f, -2.5f, 0x1p-149f, 3e38f, -INFINITY, NAN}),
      listing<double>({0.1, -0.0, 0.0625, 1e300, 5e-324, HUGE_VAL}),
      listing<std::int64_t>({INT64_MIN, -1, INT64_MAX}),
      listing<int>({INT32_MIN, INT32_MAX}),
      listing<std::uint64_t>({UINT64_MAX, 3}),
      listing<std::int8_t>({-128, 127})};
  Trial trial(1);
  std::vector<int> outputs;
  for (const Array& list : lists) {
    const ig::DType type = list.dtype();
    outputs.push_back(trial.output(zeros(list.size(), type)));
    const Array words =
        ig::astype(ig::bitcast(list, integer_type(bytes_of(type), false)), ig::uint64);
    for (int k = 0; const std::uint64_t word : words.to_vector<std::uint64_t>()) {
      trial.store(Trial::root, outputs.back(), trial.index(k++), trial.bits(type, word));
    }
  }
  trial.run();
  for (std::size_t k = 0; k < lists.size(); ++k) CHECK_SAME(trial.contents(outputs[k]), lists[k]);
}
