#include "dsl/prepared/range.h"

#include <bit>

#include <numeric>
#include "dsl/ops/fast_math.h"
#include "jit/support/fail.h"

namespace ingot::dsl {
namespace {

using runtime::ExportedNumber;

constexpr std::int64_t points_for_piece = 1 << 13;
/// For a function that has to be traced at each.
constexpr double most_points = 1 << 20;

std::uint64_t bits_of(std::int64_t number, ExportedNumber conversion) {
  if (conversion == ExportedNumber::as_float32)
    return std::bit_cast<std::uint32_t>(static_cast<float>(number));
  return conversion == ExportedNumber::as_float64
             ? std::bit_cast<std::uint64_t>(static_cast<double>(number))
             : static_cast<std::uint64_t>(number);
}

}  // namespace

struct Range::Shared {
  struct Plan {
    const Sample* model;
    /// Each of the model's numbers, as the plan's formulas keep it.
    std::vector<jit::Size> numbers;
    std::shared_ptr<runtime::Resizable> executable;
  };

  void add_plan(runtime::Device& device, const Piece& piece, const Point& point,
                jit::Formulas& own) {
    {
      const jit::Formulas::Recording recording(&own);
      std::vector<jit::Size> numbers = piece.general_numbers(point, own);
      const jit::Sizes tape = piece.tape_with(numbers);
      for (jit::Size& number : numbers) number = own.keep(number);
      plans.push_back({&piece.model, std::move(numbers), device.prepare_resizable(tape, own)});
    }
    own.finish();
    if (plans.back().executable == nullptr) throw Irregular(Irregular::Cause::plans, point);
  }

  void cover(runtime::Device& device) {
    Coverage coverage(points_for_piece, [&](std::size_t plan, const auto& changes) {
      plans[plan].executable->resize(changes);
      scratch_bytes = std::max(scratch_bytes, plans[plan].executable->scratch_bytes());
      most_changes = std::max(most_changes, changes.capacity());
    });
    for (const Piece& piece : pieces) {
      coverage.cover(piece.box, [&](const Point& at, jit::Formulas& own) {
        add_plan(device, piece, at, own);
      });
    }
    formulas = std::move(coverage.formulas);
    for (const Plan& plan : plans) plan.executable->warm();
  }

  OpenSignature signature;
  bool was_fast_math = is_fast_math;
  /// Only those that the function takes.
  std::vector<Piece> pieces = {};
  std::vector<runtime::Site> constants = {};
  std::vector<Plan> plans = {};
  std::deque<jit::Formulas> formulas = {};
  std::int64_t scratch_bytes = 0;
  std::size_t most_changes = 0;
};

std::optional<Range> Range::warm(const Prepared::Body& body, runtime::Device& device,
                                 const OpenSignature& signature) {
  const Box& range = signature.range();
  if (range.size() > most_sizes)
    fail<ArgumentError>("warm: at most {} sizes may vary, not {}", most_sizes, range.size());
  Sampler sampler(body, device, signature, Sampler::Purpose::warming);
  if (const Sample largest = sampler.at(last_point(range)); largest.refusal)
    std::rethrow_exception(largest.refusal);
  if (sampler.reads_shapes() && point_count(range) > most_points) {
    fail<ShapeError>(
        "warm: the function reads a shape, and so is traced at each choice of its sizes; there "
        "may be {} of those, not {}",
        most_points, point_count(range));
  }
  auto shared = std::make_shared<Shared>(signature);
  try {
    shared->pieces = divide_into_pieces(sampler, range);
    std::erase_if(shared->pieces,
                  [](const Piece& piece) { return piece.model.refusal != nullptr; });
    shared->cover(device);
  } catch (const Irregular&) {
    return std::nullopt;
  }
  for (const Sampler::Constant& constant : sampler.constants())
    shared->constants.push_back(constant.site);
  return Range(std::move(shared));
}

Range::Range(std::shared_ptr<const Shared> shared)
    : shared_(std::move(shared)), point_(last_point(shared_->signature.range())) {
  for (const auto& [model, numbers, executable] : shared_->plans) {
    runtime::Traced& traced = plans_.emplace_back(model->function).traced;
    traced.executable = executable->copy();
    for (std::size_t k = 0; const int source : model->sources) {
      if (source < 0) traced.inputs[k].site = shared_->constants[-1 - source];
      ++k;
    }
  }
  changes_.reserve(shared_->most_changes);
  shared_->signature.ports_at(point_, ports_);
  // Any port may have strides of its own, and lie on any other.
  expected_.reserve(ports_.all.size() * (4 + 2 * max_rank + 3 * ports_.all.size()) + 1);
}

bool Range::takes(std::span<const Port> ports, std::size_t count, const Signature& signature) {
  const auto holds_point = [&](const Piece& piece) {
    return std::ranges::equal(piece.box, point_, &Span::holds);
  };
  if (shared_->was_fast_math != is_fast_math || count != ports_.argument_count ||
      !shared_->signature.read(ports, point_))
    return false;
  const auto piece = std::ranges::find_if(shared_->pieces, holds_point);
  if (piece == shared_->pieces.end() || (piece->model.function.adapts && ports.size() == count))
    return false;
  shared_->signature.ports_at(point_, ports_);
  expected_.describe(ports_.arguments(), ports_.destinations());
  return expected_.words() == signature.words();
}

const Specialised* Range::plan() {
  for (std::size_t tried = 0; tried < plans_.size(); ++tried) {
    if (shared_->formulas[latest_].solve([&](int number) { return point_[number]; }, changes_)) {
      move_to_changes(latest_);
      return &plans_[latest_];
    }
    latest_ = (latest_ + 1) % plans_.size();
  }
  return nullptr;
}

void Range::move_to_changes(std::size_t plan) {
  const auto& [model, numbers, first] = shared_->plans[plan];
  runtime::Traced& traced = plans_[plan].traced;
  static_cast<runtime::Resizable&>(*traced.executable).resize(changes_);
  for (std::size_t k = 0; k < traced.inputs.size(); ++k) {
    const int source = model->sources[k];
    traced.inputs[k].site.byte_offset =
        numbers[model->first_offset() + k].at(changes_) +
        (source < 0 ? shared_->constants[-1 - source].byte_offset : 0);
  }
  std::size_t next = model->first_extent();
  for (const Port& argument : ports_.arguments()) next += argument.footprint.shape.size();
  for (Specialised::Result& result : plans_[plan].results) {
    for (std::int64_t& extent : result.shape) extent = numbers[next++].at(changes_);
  }
  for (std::size_t k = 0; k < traced.scalars.size(); ++k)
    traced.scalars[k] = bits_of(numbers[next++].at(changes_), model->conversions[k]);
}

bool Range::is_like(const Range& other) const {
  const auto words_of = [](const Shared& shared, const auto& choose) {
    OpenSignature::Ports ports;
    Point point = last_point(shared.signature.range());
    choose(point);
    shared.signature.ports_at(point, ports);
    Signature signature;
    signature.describe(ports.arguments(), ports.destinations());
    signature.add_forms(ports.destinations());
    return signature.words();
  };
  // Sizes that all differ tell which axes have which.
  const auto largest = [](Point& /*point*/) {};
  const auto distinct = [](Point& point) { std::iota(point.begin(), point.end(), 0); };
  return shared_->was_fast_math == other.shared_->was_fast_math &&
         words_of(*shared_, largest) == words_of(*other.shared_, largest) &&
         words_of(*shared_, distinct) == words_of(*other.shared_, distinct);
}

std::size_t Range::signatures() const {
  double count = 0;
  for (const Piece& piece : shared_->pieces) count += point_count(piece.box);
  return static_cast<std::size_t>(count);
}

std::int64_t Range::scratch_bytes() const { return shared_->scratch_bytes; }

}  // namespace ingot::dsl
