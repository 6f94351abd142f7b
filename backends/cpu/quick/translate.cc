// Translates kernel IR into a program. As in the emitter, a value that is uniform or stepped across
// the lanes stays a number, and fills a register only where something needs one.
#include <algorithm>
#include <array>

#include "backends/cpu/quick/frame.h"
#include "backends/cpu/quick/idioms.h"
#include "backends/cpu/quick/stitch.h"
#include "jit/kernel/lanes.h"
#include "jit/support/types.h"
#include "runtime/device/compile_mode.h"

namespace ingot::cpu::quick {
namespace {

using jit::bytes_of;
using jit::Code;
using jit::Instruction;
using jit::LaneForm;
using jit::Op;
using jit::Region;
using jit::ValueId;
using Kind = Step::Kind;

/// A search for an extreme's position takes several calls for each vector, and finds the same one
/// with any number of lanes. So it gets more, unless something else in the kernel depends on them.
int lanes_to_use(const jit::Kernel& kernel) {
  constexpr int full = 16;
  bool searches = false;
  for (const Instruction& value : kernel.values) {
    if (value.code > Code::lane_reduce) return kernel.lanes;
    for (const ValueId operand : value.operands) {
      if (kernel[operand].code != Code::lane_reduce) continue;
      const bool compares = value.code == Code::apply && value.op == Op::equal &&
                            kernel[operand].op != Op::add && kernel[operand].op != Op::multiply;
      if (jit::is_float(kernel[operand].type) && !compares) return kernel.lanes;
      searches |= compares;
    }
    if (!has_region(value.code)) continue;
    for (const ValueId next : kernel.regions[value.target].yields) {
      if (kernel[next].code == Code::lane_reduce) return kernel.lanes;
    }
  }
  return searches && kernel.lanes >= full ? 8 * full : kernel.lanes;
}

class Translator {
 public:
  Translator(const jit::Kernel& kernel, Isa isa, bool stitches)
      : kernel_(kernel),
        isa_(isa),
        stitches_(stitches),
        forms_(jit::analyse_lanes(kernel)),
        polynomials_(stitches ? Polynomials(kernel) : find_polynomials(kernel, forms_)),
        values_(kernel.values.size()),
        carried_(kernel.regions.size()) {}

  /// Nothing if it cannot have its stitched code.
  std::optional<Program> run() && {
    program_.lanes = lanes_to_use(kernel_);
    program_.parameters = static_cast<int>(kernel_.parameters.size());
    new_number();
    for (const jit::BufferInfo& buffer : kernel_.buffers) {
      needs_.push_back({Need::Kind::nothing});
      program_.buffers += buffer.access != jit::Access::scratch;
    }
    const std::vector<std::int64_t> offsets = jit::scratch_offsets(kernel_);
    program_.scratch_offsets.assign(offsets.begin() + program_.buffers, offsets.end() - 1);
    first_parameter_ = static_cast<Place>(needs_.size());
    for (int k = 0; k < program_.parameters; ++k) new_number();
    program_.group = new_number();
    for (const ValueId id : kernel_.regions[0].body) translate(id);
    if (stitches_) gather_runs(program_, needs_);
    lay_out(program_, needs_);
    if (stitches_ && !assemble_runs(program_, needs_)) return std::nullopt;
    return std::move(program_);
  }

 private:
  struct Held {
    /// A register for a varying value, else the first lane's number.
    Place place = 0;
    Place step = 0;
    /// A register that has been filled from the number, in a region that is still open.
    Place filled = 0;
    Place row_step = 0;
  };

  Place new_place(Need need) {
    needs_.push_back(need);
    return static_cast<Place>(needs_.size() - 1);
  }
  Place new_number(std::uint64_t bits = 0) {
    program_.numbers.push_back(bits);
    return new_place({Need::Kind::number, static_cast<std::int32_t>(program_.numbers.size() - 1)});
  }
  Place new_register(DType type) { return new_place({Need::Kind::lanes, bytes_of(type)}); }
  Place new_place(DType type, bool varies) { return varies ? new_register(type) : new_number(); }

  [[nodiscard]] bool varies(ValueId id) const { return forms_[id].kind == LaneForm::Kind::varying; }
  [[nodiscard]] bool is_uniform(ValueId id) const { return forms_[id].is_uniform(); }
  [[nodiscard]] Place place(ValueId id) const { return values_[id].place; }

  Place add(Step step, DType type, Op combining = Op::add) {
    step.element_bytes = bytes_of(type);
    step.moves = &moves_of(isa_, type, combining);
    return program_.steps.emplace_back(step).out;
  }

  /// Adds a control step, and as its body whatever `fill` adds.
  void enclose(const Step& control, const auto& fill) {
    const std::size_t position = program_.steps.size();
    const std::size_t filled = filled_.size();
    program_.steps.push_back(control);
    fill();
    program_.steps[position].length = static_cast<int>(program_.steps.size() - position - 1);
    for (; filled_.size() > filled; filled_.pop_back()) values_[filled_.back()].filled = 0;
  }

  /// An op on numbers.
  Place compute(Op op, DType from, DType to, Place a, Place b = 0, Place c = 0, Place out = 0) {
    const Loop loop = find_loop(isa_, op, from, to, (1U << info(op).arity) - 1);
    const Kind kind = to != int64          ? Kind::scalar
                      : op == Op::add      ? Kind::sum
                      : op == Op::multiply ? Kind::product
                                           : Kind::scalar;
    return add({kind, 0, 1, out != 0 ? out : new_number(), a, b, c, 0, 0, 0, loop}, to);
  }

  /// An op on lanes.
  Place apply(Op op, DType from, DType to, std::array<Place, 3> x, Uniforms uniforms, Place out) {
    const Loop loop = find_loop(isa_, op, from, to, uniforms);
    return add({.kind = Kind::vector,
                .out = out,
                .a = x[0],
                .b = x[1],
                .c = x[2],
                .loop = loop,
                .op = op,
                .from = from,
                .to = to},
               to);
  }

  /// Gives a register every lane's value.
  Place fill(Place out, ValueId id) {
    const DType type = kernel_[id].type;
    if (forms_[id].kind != LaneForm::Kind::stepped)
      return add({.kind = Kind::copy,
                  .out = out,
                  .a = place(id),
                  .number = varies(id),
                  .op = Op::bitcast,
                  .from = type,
                  .to = type},
                 type);
    return add({.kind = in_rows_ ? Kind::ramp_rows : Kind::vector,
                .out = out,
                .a = place(id),
                .b = values_[id].step,
                .loop = find_ramp(isa_, type),
                .row_step = values_[id].row_step},
               type);
  }

  Place lanes_of(ValueId id) {
    if (varies(id)) return place(id);
    if (values_[id].filled != 0) return values_[id].filled;
    filled_.push_back(id);
    return values_[id].filled = fill(new_register(kernel_[id].type), id);
  }

  /// For a step that can take either.
  Place number_or_lanes(ValueId id) { return is_uniform(id) ? place(id) : lanes_of(id); }

  /// The loop takes the count of the coefficients, and then those, as numbers that lie in a row.
  void translate_polynomial(ValueId id, const Polynomial& polynomial) {
    const DType type = kernel_[id].type;
    const Place start = lanes_of(polynomial.start);
    const Place x = lanes_of(polynomial.x);
    const Place numbers = new_number(polynomial.coefficients.size());
    for (const ValueId each : polynomial.coefficients) new_number(kernel_[each].immediate);
    values_[id].place = add({Kind::vector, 0, 1, new_register(type), start, x, numbers, 0, 0, 0,
                             find_polynomial(isa_, type, polynomial.is_in_pairs)},
                            type);
  }

  /// The op is linear, so the same op on the steps gives the step. A factor stays as it is.
  Place step_of(const Instruction& value, Place Held::* step) {
    std::array<Place, 3> x = {};
    std::ranges::transform(value.operands, x.begin(), [&](ValueId each) {
      return value.op == Op::multiply && is_uniform(each) ? place(each) : values_[each].*step;
    });
    return compute(value.op, kernel_[value.operands.back()].type, value.type, x[0], x[1]);
  }

  void translate_apply(ValueId id) {
    const Instruction& value = kernel_[id];
    const DType from = kernel_[value.operands.back()].type;
    if (polynomials_.is_inner[id]) return;
    if (const std::optional<Polynomial>& polynomial = polynomials_.ending[id])
      return translate_polynomial(id, *polynomial);
    // Only what a region carries ever changes in its register.
    if (value.op == Op::bitcast && varies(value.operands[0]) &&
        kernel_[value.operands[0]].code != Code::argument)
      return void(values_[id].place = place(value.operands[0]));
    std::array<Place, 3> x = {};
    if (varies(id)) {
      Uniforms uniforms = 0;
      for (std::size_t k = 0; const ValueId operand : value.operands) {
        const bool stays = is_uniform(operand) && takes_uniforms(isa_, value.op, from);
        uniforms |= Uniforms{stays} << k;
        x[k++] = stays ? place(operand) : lanes_of(operand);
      }
      values_[id].place = apply(value.op, from, value.type, x, uniforms, new_register(value.type));
      return;
    }
    std::ranges::transform(value.operands, x.begin(), [&](ValueId each) { return place(each); });
    values_[id].place = compute(value.op, from, value.type, x[0], x[1], x[2]);
    if (is_uniform(id)) return;
    values_[id].step = forms_[id].step ? new_number(*forms_[id].step) : step_of(value, &Held::step);
    if (in_rows_) values_[id].row_step = step_of(value, &Held::row_step);
  }

  [[nodiscard]] Step access(Kind kind, const Instruction& value) const {
    return {.kind = kind,
            .a = place(value.operands[0]),
            .b = values_[value.operands[0]].step,
            .buffer = 1 + value.target,
            .number = value.immediate,
            .row_step = values_[value.operands[0]].row_step};
  }

  void translate_load(ValueId id) {
    const Instruction& value = kernel_[id];
    Step step = access(is_uniform(id)              ? Kind::load_one
                       : varies(value.operands[0]) ? Kind::gather
                                                   : Kind::load,
                       value);
    step.out = new_place(value.type, varies(id));
    values_[id].place = add(step, value.type);
    if (value.type != bool_) return;
    values_[id].place = add({.kind = varies(id) ? Kind::vector : Kind::scalar,
                             .out = new_place(bool_, varies(id)),
                             .a = step.out,
                             .loop = find_truth(isa_)},
                            bool_);
  }

  void translate_store(const Instruction& value) {
    const bool adds = value.code == Code::accumulate;
    const bool is_scattered = varies(value.operands[0]) || (adds && in_rows_);
    Step step = access(!in_lane_loop_ ? (adds ? Kind::accumulate_one : Kind::store_one)
                       : is_scattered ? (adds ? Kind::accumulate_at : Kind::scatter)
                                      : (adds ? Kind::accumulate : Kind::store),
                       value);
    if (is_scattered) step.a = lanes_of(value.operands[0]);
    step.c = is_scattered ? lanes_of(value.operands[1]) : number_or_lanes(value.operands[1]);
    step.stride = !is_uniform(value.operands[1]);
    add(step, kernel_.buffers[value.target].type, value.op);
  }

  /// If the first few instructions store the neighbouring parts of each record, as those of a
  /// complex number are, they take one call. Returns how many it has translated.
  std::size_t translate_records(std::span<const ValueId> ids) {
    const Instruction& first = kernel_[ids[0]];
    const std::int64_t parts =
        first.code == Code::store && !in_rows_ ? forms_[first.operands[0]].step.value_or(0) : 0;
    if (parts < 2 || parts > std::min<std::int64_t>(3, std::ssize(ids))) return 0;
    for (int k = 1; k < parts; ++k) {
      const Instruction& next = kernel_[ids[k]];
      if (next.code != Code::store || next.target != first.target ||
          next.operands[0] != first.operands[0] || next.immediate != first.immediate + k)
        return 0;
    }
    const DType type = kernel_.buffers[first.target].type;
    std::array<Place, 3> x = {};
    for (int k = 0; k < parts; ++k) x[k] = lanes_of(kernel_[ids[k]].operands[1]);
    Step records = access(Kind::aim, first);
    records.b = new_number(1);
    records.out = new_place({Need::Kind::nothing});
    add({Kind::store_records, 0, 1, add(records, type), x[0], x[1], x[2], 0, 0, 0,
         find_interleaving(isa_, type, static_cast<int>(parts))},
        type);
    return parts;
  }

  void translate_all(std::span<const ValueId> ids) {
    while (!ids.empty()) {
      const std::size_t done = translate_records(ids);
      if (done == 0) translate(ids[0]);
      ids = ids.subspan(std::max<std::size_t>(done, 1));
    }
  }

  void translate_across_lanes(ValueId id) {
    const Instruction& value = kernel_[id];
    Step step = {.kind = Kind::lane_last,
                 .out = new_place(value.type, varies(id)),
                 .a = lanes_of(value.operands[0])};
    if (value.code == Code::lane_reduce) {
      step.kind = Kind::vector;
      step.b = new_register(value.type);
      step.loop = find_total(isa_, value.op, value.type);
    } else if (value.code == Code::lane_scan) {
      step.kind = Kind::vector;
      step.loop = find_scan(value.op, value.type);
    } else if (value.code == Code::lane_before) {
      step.kind = Kind::lane_before;
      step.b = place(value.operands[1]);
    }
    values_[id].place = add(step, value.type);
  }

  /// Numbers that are made one after another lie so in the frame.
  void translate_product(const Instruction& product) {
    const auto first = static_cast<Place>(needs_.size());
    for (const ValueId operand : product.operands) assign(new_number(), false, operand);
    add({.kind = Kind::multiply_blocks, .a = first, .blocks = block_function(product.type, isa_)},
        product.type);
  }

  void translate(ValueId id) {
    const Instruction& value = kernel_[id];
    switch (value.code) {
      case Code::constant: values_[id].place = new_number(value.immediate); break;
      case Code::parameter:
        values_[id].place = first_parameter_ + static_cast<Place>(value.immediate);
        break;
      case Code::group: values_[id].place = program_.group; break;
      case Code::argument:
      case Code::barrier: break;
      case Code::apply: translate_apply(id); break;
      case Code::load: translate_load(id); break;
      case Code::store:
      case Code::accumulate: translate_store(value); break;
      case Code::address: {
        Step step = access(Kind::address, value);
        step.out = new_number();
        values_[id].place = add(step, kernel_.buffers[value.target].type);
        break;
      }
      case Code::product: translate_product(value); break;
      case Code::fault:
        add({.kind = Kind::fault,
             .stride = !is_uniform(value.operands[2]),
             .a = lanes_of(value.operands[0]),
             .b = lanes_of(value.operands[1]),
             .c = number_or_lanes(value.operands[2]),
             .buffer = 1 + value.target},
            int64);
        break;
      case Code::loop: translate_loop(id); break;
      case Code::lane_loop:
      case Code::repeat:
      case Code::when: translate_control(id); break;
      case Code::result:
        values_[id].place = carried_[kernel_[value.operands[0]].target][value.immediate];
        break;
      case Code::lane_reduce:
      case Code::lane_scan:
      case Code::lane_last:
      case Code::lane_before: translate_across_lanes(id); break;
    }
  }

  /// Copies a value to a number or a register that a region carries.
  Place assign(Place out, bool is_register, ValueId id) {
    const DType type = kernel_[id].type;
    return is_register ? fill(out, id) : compute(Op::bitcast, type, type, place(id), 0, 0, out);
  }

  /// Gives the carried values their next ones. Under a condition, lanes where it is false keep
  /// theirs, so the condition itself changes last.
  void translate_yields(ValueId control) {
    const Region& region = kernel_.regions[kernel_[control].target];
    const std::vector<Place>& places = carried_[kernel_[control].target];
    const auto arguments = std::span(region.arguments).last(places.size());
    const bool is_masked = varies(control) && !is_counted(kernel_[control].code);
    // One that another takes over must be read before it changes.
    for (std::size_t k = 0; k < places.size(); ++k) {
      const ValueId next = region.yields[k];
      if (next != arguments[k] && std::ranges::count(arguments, next) > 0)
        values_[next].place =
            assign(new_place(kernel_[next].type, varies(control)), varies(control), next);
    }
    for (std::size_t k = places.size(); k-- > 0;) {
      const ValueId next = region.yields[k];
      const DType type = kernel_[next].type;
      if (next == arguments[k]) continue;
      if (is_masked) {
        const Place x = number_or_lanes(next);
        apply(Op::select, type, type, {places[0], x, places[k]}, is_uniform(next) ? 2 : 0,
              places[k]);
      } else if (Step& last = program_.steps.back();
                 std::ranges::count(region.body, next) > 0 && last.kind == Kind::vector &&
                 last.out == place(next) && places.size() == 1 &&
                 kernel_[next].code == Code::apply) {
        last.out = places[k];
      } else {
        assign(places[k], varies(control), next);
      }
    }
  }

  /// Calls `visit` with each value that an instruction reads, in its region too.
  void for_each_read(ValueId id, const auto& visit) const {
    const Instruction& value = kernel_[id];
    if (polynomials_.is_inner[id]) return;
    if (const std::optional<Polynomial>& polynomial = polynomials_.ending[id])
      return visit(polynomial->start), visit(polynomial->x);
    for (const ValueId operand : value.operands) visit(operand);
    if (!has_region(value.code)) return;
    for (const ValueId inner : kernel_.regions[value.target].body) for_each_read(inner, visit);
    for (const ValueId next : kernel_.regions[value.target].yields) visit(next);
  }

  [[nodiscard]] bool holds(ValueId id, const auto& is_wanted) const {
    const Instruction& value = kernel_[id];
    if (!has_region(value.code)) return is_wanted(value.code);
    return std::ranges::any_of(kernel_.regions[value.target].body,
                               [&](ValueId inner) { return holds(inner, is_wanted); });
  }

  /// Translates the part of a lane loop's body that can take a whole block, and returns the rest.
  /// That depends on registers that have only the kernel's lanes, or is an effect that has to keep
  /// its place behind such code.
  std::vector<ValueId> translate_wide_part(ValueId loop) {
    const Region& region = kernel_.regions[kernel_[loop].target];
    std::vector<bool> is_narrow(kernel_.values.size());
    for (ValueId id = 0; id < loop; ++id)
      is_narrow[id] = varies(id) && !has_region(kernel_[id].code);
    for (const ValueId carried : std::span(region.arguments).subspan(1)) is_narrow[carried] = true;
    std::vector<ValueId> wide;
    std::vector<ValueId> rest;
    for (const ValueId id : region.body) {
      bool narrow = holds(id, [&](Code code) {
        return code >= Code::lane_reduce ||
               (!rest.empty() && code >= Code::store && code <= Code::accumulate);
      });
      for_each_read(id, [&](ValueId read) { narrow |= is_narrow[read]; });
      is_narrow[id] = narrow;
      (narrow ? rest : wide).push_back(id);
    }
    translate_all(wide);
    return rest;
  }

  /// Makes a value of the block stand for its lanes from `first` on.
  void narrow_to(ValueId id, Place first) {
    const DType type = kernel_[id].type;
    Held& held = values_[id];
    held.filled = 0;
    if (varies(id)) {
      held.place = add({.kind = Kind::window,
                        .out = new_place({Need::Kind::nothing}),
                        .a = held.place,
                        .b = first},
                       type);
    } else {
      // The low bytes of `first` serve as a narrower integer.
      const Place skipped =
          forms_[id].step == 1 ? first : compute(Op::multiply, type, type, first, held.step);
      held.place = compute(Op::add, type, type, held.place, skipped);
    }
  }

  /// If all that is left of a lane loop is to combine each total with a term of the block, as in a
  /// sum, each takes one call.
  bool translate_folds(ValueId loop, const std::vector<ValueId>& rest) {
    const Region& region = kernel_.regions[kernel_[loop].target];
    if (!std::ranges::is_permutation(rest, region.yields)) return false;
    std::vector<Loop> folds;
    for (const ValueId id : region.yields) {
      const Instruction& value = kernel_[id];
      const bool combines = value.code == Code::apply && value.operands.size() == 2 &&
                            value.operands[0] == region.arguments[1 + folds.size()] &&
                            std::ranges::count(region.body, value.operands[1]) >
                                std::ranges::count(rest, value.operands[1]);
      if (folds.emplace_back(combines ? find_fold(isa_, value.op, value.type) : nullptr) == nullptr)
        return false;
    }
    for (std::size_t k = 0; k < folds.size(); ++k) {
      const Instruction& value = kernel_[region.yields[k]];
      add({.kind = Kind::vector,
           .out = carried_[kernel_[loop].target][k],
           .a = lanes_of(value.operands[1]),
           .b = new_number(program_.lanes),
           .loop = folds[k]},
          value.type);
    }
    return true;
  }

  void translate_lane_loop(ValueId loop) {
    const Region& region = kernel_.regions[kernel_[loop].target];
    const std::vector<ValueId> rest = translate_wide_part(loop);
    if (translate_folds(loop, rest)) return;

    std::vector<ValueId> passed;
    const auto pass = [&](ValueId id) {
      const bool is_of_block = id == region.arguments[0] || std::ranges::count(region.body, id) > 0;
      if (is_of_block && !is_uniform(id) && !has_region(kernel_[id].code) &&
          std::ranges::count(rest, id) + std::ranges::count(passed, id) == 0)
        passed.push_back(id);
    };
    for (const ValueId id : rest) for_each_read(id, pass);
    std::ranges::for_each(region.yields, pass);
    const Place first = new_number();
    enclose({.kind = Kind::vectors, .out = first}, [&] {
      for (const ValueId id : passed) narrow_to(id, first);
      translate_all(rest);
      translate_yields(loop);
    });
  }

  /// Takes several steps of a plain loop as one block. `row` is the lane loop that ends its body,
  /// or null if each step is one element.
  void translate_rows(const Instruction& rows, const Instruction* row, Place length,
                      std::vector<LaneForm> forms) {
    const Region& region = kernel_.regions[rows.target];
    std::swap(forms_, forms);
    for (const ValueId each : filled_) values_[each].filled = 0;
    in_lane_loop_ = in_rows_ = true;
    const Place first_row = new_number();
    values_[region.arguments[0]] = {.place = first_row, .row_step = new_number(1)};
    enclose({.kind = Kind::row_blocks,
             .out = first_row,
             .a = place(rows.operands[0]),
             .b = place(rows.operands[1]),
             .c = length},
            [&] {
              translate_all(std::span(region.body).first(region.body.size() - (row != nullptr)));
              if (row == nullptr) return;
              const Region& inner = kernel_.regions[row->target];
              values_[inner.arguments[0]] = {place(row->operands[0]), new_number(1)};
              translate_all(inner.body);
            });
    in_lane_loop_ = in_rows_ = false;
    std::swap(forms_, forms);
  }

  /// How long the rows of a loop are is seldom known, so it may be translated in both ways.
  void translate_loop(ValueId id) {
    std::optional<std::vector<LaneForm>> forms =
        in_lane_loop_ ? std::nullopt : forms_in_rows(kernel_, forms_, id);
    if (!forms) return translate_control(id);
    const Instruction& rows = kernel_[id];
    const Instruction& row = kernel_[kernel_.regions[rows.target].body.back()];
    if (row.code != Code::lane_loop)
      return translate_rows(rows, nullptr, new_number(1), *std::move(forms));
    const Place length =
        compute(Op::subtract, int64, int64, place(row.operands[1]), place(row.operands[0]));
    const auto when = [&](Op comparison, const auto& fill) {
      enclose({.kind = Kind::when,
               .a = compute(comparison, int64, bool_, length, new_number(short_row))},
              fill);
    };
    when(Op::greater, [&] { translate_control(id); });
    when(Op::less_equal, [&] { translate_rows(rows, &row, length, *std::move(forms)); });
  }

  void translate_control(ValueId id) {
    const Instruction& control = kernel_[id];
    const Region& region = kernel_.regions[control.target];
    std::vector<Place>& places = carried_[control.target] = {};
    const auto arguments = std::span(region.arguments).last(region.yields.size());
    for (const ValueId initial : std::span(control.operands).last(region.yields.size())) {
      const Place own = assign(new_place(kernel_[initial].type, varies(id)), varies(id), initial);
      values_[arguments[places.size()]].place = own;
      places.push_back(own);
    }
    const auto body = [&] {
      translate_all(region.body);
      translate_yields(id);
    };
    if (!is_counted(control.code)) {
      return enclose({.kind = control.code == Code::when ? Kind::when : Kind::repeat,
                      .a = places[0],
                      .number = varies(id)},
                     body);
    }
    const bool on_lanes = control.code == Code::lane_loop;
    values_[region.arguments[0]] = {new_number(), on_lanes ? new_number(1) : 0};
    const Step loop = {.kind = on_lanes ? Kind::blocks : Kind::loop,
                       .out = place(region.arguments[0]),
                       .a = place(control.operands[0]),
                       .b = place(control.operands[1])};
    if (!on_lanes) return enclose(loop, body);
    // Registers that were filled out here have too few lanes for a block.
    for (const ValueId each : filled_) values_[each].filled = 0;
    in_lane_loop_ = true;
    enclose(loop, [&] { translate_lane_loop(id); });
    in_lane_loop_ = false;
  }

  const jit::Kernel& kernel_;
  Isa isa_;
  bool stitches_;
  std::vector<LaneForm> forms_;
  Polynomials polynomials_;
  std::vector<Held> values_;
  /// For each region, the places of what it carries.
  std::vector<std::vector<Place>> carried_;
  std::vector<ValueId> filled_;
  bool in_lane_loop_ = false;
  /// Whether the lanes are a block of rows.
  bool in_rows_ = false;
  Place first_parameter_ = 0;
  std::vector<Need> needs_;
  Program program_;
};

}  // namespace

Program translate(const jit::Kernel& kernel, Isa isa) {
  if (isa >= Isa::avx2 && compile_mode() != CompileMode::never) {
    if (std::optional<Program> program = Translator(kernel, isa, true).run())
      return *std::move(program);
  }
  return *Translator(kernel, isa, false).run();
}

}  // namespace ingot::cpu::quick
