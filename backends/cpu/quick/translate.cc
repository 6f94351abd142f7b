// The translation of values and effects.
#include "backends/cpu/quick/stitch.h"
#include "backends/cpu/quick/translator.h"
#include "backends/cpu/quick/vector_ops.h"
#include "runtime/device/compile_mode.h"

namespace ingot::cpu::quick {

using jit::bytes_of;

std::optional<Program> Translator::run() && {
  program_.lanes = kernel_.lanes;
  program_.prefetches = kernel_.prefetch.elements > 0 || kernel_.prefetch.rows > 0;
  program_.parameters = static_cast<int>(kernel_.parameters.size());
  new_number();
  for (const jit::BufferInfo& buffer : kernel_.buffers) {
    needs_.push_back({Need::Kind::address});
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

Place Translator::add(Step step, DType type, Op combining) {
  step.element_bytes = bytes_of(type);
  step.moves = &moves_of(isa_, type, combining);
  if (stitches_) step.lane_bytes = stitched_lane_bytes(step);
  return program_.steps.emplace_back(step).out;
}

/// An op on numbers.
Place Translator::compute(Op op, DType from, DType to, Place a, Place b, Place c, Place out) {
  const Loop loop = find_loop(isa_, op, from, to, (1U << info(op).arity) - 1);
  const Kind kind = to != int64          ? Kind::scalar
                    : op == Op::add      ? Kind::sum
                    : op == Op::multiply ? Kind::product
                                         : Kind::scalar;
  return add({kind, 0, 1, out != 0 ? out : new_number(), a, b, c, 0, 0, 0, loop}, to);
}

/// An op on lanes.
Place Translator::apply(Op op, DType from, DType to, std::array<Place, 3> x, Uniforms uniforms,
                        Place out) {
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
Place Translator::fill(Place out, ValueId id) {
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

Place Translator::lanes_of(ValueId id) {
  if (varies(id)) return place(id);
  if (values_[id].filled != 0) return values_[id].filled;
  filled_.push_back(id);
  return values_[id].filled = fill(new_register(kernel_[id].type), id);
}

/// The loop takes the count of the coefficients, and then those, as numbers that lie in a row.
void Translator::translate_polynomial(ValueId id, const Polynomial& polynomial) {
  const DType type = kernel_[id].type;
  const Place start = lanes_of(polynomial.start);
  const Place x = lanes_of(polynomial.x);
  const Place numbers = new_number(polynomial.coefficients.size());
  for (const ValueId each : polynomial.coefficients) new_number(kernel_[each].immediate);
  values_[id].place = add({Kind::vector, 0, 1, new_register(type), start, x, numbers, 0, 0, 0,
                           find_polynomial(isa_, type, polynomial.is_in_pairs)},
                          type);
}

void Translator::translate_running_total(const RunningTotal& scan) {
  const Instruction& value = kernel_[scan.totals];
  values_[scan.totals].place = add({.kind = Kind::vector,
                                    .out = new_register(value.type),
                                    .a = lanes_of(scan.terms),
                                    .b = new_number(program_.lanes),
                                    .c = place(scan.carried),
                                    .loop = find_running_total(value.op, value.type)},
                                   value.type);
}

/// The op is linear, so the same op on the steps gives the step. A factor stays as it is.
Place Translator::step_of(const Instruction& value, Place Held::* step) {
  std::array<Place, 3> x = {};
  std::ranges::transform(value.operands, x.begin(), [&](ValueId each) {
    return value.op == Op::multiply && is_uniform(each) ? place(each) : values_[each].*step;
  });
  return compute(value.op, kernel_[value.operands.back()].type, value.type, x[0], x[1]);
}

void Translator::translate_apply(ValueId id) {
  const Instruction& value = kernel_[id];
  const DType from = kernel_[value.operands.back()].type;
  if (const std::optional<Polynomial>& polynomial = polynomials_.ending[id])
    return translate_polynomial(id, *polynomial);
  if (const RunningTotal* const scan = running_total(id)) return translate_running_total(*scan);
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

Step Translator::access(Kind kind, const Instruction& value) const {
  return {.kind = kind,
          .a = place(value.operands[0]),
          .b = values_[value.operands[0]].step,
          .buffer = 1 + value.target,
          .number = value.immediate,
          .row_step = values_[value.operands[0]].row_step,
          .is_dense = !in_rows_ && forms_[value.operands[0]].step == 1};
}

void Translator::translate_load(ValueId id) {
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

void Translator::translate_store(const Instruction& value) {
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
std::size_t Translator::translate_records(std::span<const ValueId> ids) {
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
  records.out = new_place({Need::Kind::address});
  add({Kind::store_records, 0, 1, add(records, type), x[0], x[1], x[2], 0, 0, 0,
       find_interleaving(isa_, type, static_cast<int>(parts))},
      type);
  return parts;
}

void Translator::translate_all(std::span<const ValueId> ids) {
  while (!ids.empty()) {
    const std::size_t done = translate_records(ids);
    if (done == 0) translate(ids[0]);
    ids = ids.subspan(std::max<std::size_t>(done, 1));
  }
}

void Translator::translate_across_lanes(ValueId id) {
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
void Translator::translate_product(const Instruction& product) {
  const auto first = static_cast<Place>(needs_.size());
  for (const ValueId operand : product.operands) assign(new_number(), false, operand);
  add({.kind = Kind::multiply_blocks, .a = first, .blocks = block_function(product.type, isa_)},
      product.type);
}

void Translator::translate(ValueId id) {
  const Instruction& value = kernel_[id];
  if (is_inner(id)) return;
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
Place Translator::assign(Place out, bool is_register, ValueId id) {
  const DType type = kernel_[id].type;
  return is_register ? fill(out, id) : compute(Op::bitcast, type, type, place(id), 0, 0, out);
}

Program translate(const jit::Kernel& kernel, Isa isa) {
  if (isa >= Isa::avx2 && compile_mode() != CompileMode::never) {
    if (std::optional<Program> program = Translator(kernel, isa, true).run())
      return *std::move(program);
  }
  return *Translator(kernel, isa, false).run();
}

}  // namespace ingot::cpu::quick
