#include "runtime/device/verdicts.h"

#include <algorithm>
#include <thread>

#include "jit/support/fail.h"

namespace ingot::runtime {
namespace {

constexpr std::int64_t cell_bytes = sizeof(Fault);

int pop(std::vector<int>& cells) {
  const int last = cells.back();
  cells.pop_back();
  return last;
}

}  // namespace

std::string Fault::describe(const FaultTexts& texts) const {
  return tag == 0 ? "" : fmt::format("index {} is out of range for {}", index, texts.at(tag));
}

void Verdict::enforce() const {
  if (!is_settled()) owner_.settle(*this);
  if (!error_.empty()) throw IndexError(error_);
}

Verdicts::Cell::Cell(Verdicts& owner) : owner_(owner), number_(owner.take_cell()) {}

Verdicts::Cell::~Cell() {
  if (number_ < 0) return;
  const std::scoped_lock lock(owner_.mutex_);
  owner_.dirty_.push_back(number_);
}

BufferArgument Verdicts::Cell::place() const { return {owner_.cells_, number_ * cell_bytes}; }

std::shared_ptr<const Verdict> Verdicts::Cell::submit(std::shared_ptr<const FaultTexts> texts) {
  const auto verdict = std::make_shared<Verdict>(owner_);
  verdict->cell_ = number_;
  verdict->texts_ = std::move(texts);
  owner_.add(verdict);
  number_ = -1;
  return verdict;
}

// Like the device's code, they are not counted among its buffers.
void Verdicts::allocate_cells() {
  constexpr std::int64_t bytes = most_open * cell_bytes;
  if (cells_ == nullptr) cells_ = device_.allocate(bytes);
  if (cells_ == nullptr) {
    device_.pool().trim();
    cells_ = device_.allocate(bytes);
  }
  if (cells_ == nullptr)
    fail<MemoryError>("out of memory on {}: index checks need {} bytes", device_.name(), bytes);
  const std::vector<Fault> zeros(most_open);
  device_.upload(site_of(0), zeros.data(), bytes, HostMemory::ordinary);
  const std::scoped_lock lock(mutex_);
  dirty_.reserve(most_open);
  clean_.reserve(most_open);
  for (int cell = most_open; cell-- > 0;) clean_.push_back(cell);
}

Site Verdicts::site_of(int cell) {
  return {device_.pool().enrol(cells_, most_open * cell_bytes, BufferOrigin::borrowed),
          cell * cell_bytes};
}

int Verdicts::take_cell() {
  std::call_once(allocated_, [&] { allocate_cells(); });
  for (;; std::this_thread::yield()) {
    make_room();
    std::unique_lock lock(mutex_);
    if (dirty_.empty() && clean_.empty()) continue;
    if (dirty_.empty()) return pop(clean_);
    const int cell = pop(dirty_);
    lock.unlock();
    try {
      const Fault zero;
      device_.upload(site_of(cell), &zero, cell_bytes, HostMemory::ordinary);
      return cell;
    } catch (...) {
      lock.lock();
      dirty_.push_back(cell);
      throw;
    }
  }
}

void Verdicts::make_room() {
  std::unique_lock lock(mutex_);
  if (open_.size() < most_open) return;
  const std::shared_ptr<const Verdict> middle = open_[open_.size() / 2];
  lock.unlock();
  settle(*middle);
}

void Verdicts::add(const std::shared_ptr<Verdict>& verdict) {
  const std::scoped_lock lock(mutex_);
  verdict->moment_ = device_.now();
  open_.push_back(verdict);
}

std::shared_ptr<const Verdict> Verdicts::join(std::vector<std::shared_ptr<const Verdict>> causes) {
  auto kept = causes.begin();
  for (const std::shared_ptr<const Verdict>& cause : causes) {
    const bool has_passed = cause == nullptr || (cause->is_settled() && cause->error_.empty());
    if (!has_passed && std::find(causes.begin(), kept, cause) == kept) *kept++ = cause;
  }
  causes.erase(kept, causes.end());
  if (causes.empty()) return nullptr;
  if (causes.size() == 1) return causes[0];
  const auto verdict = std::make_shared<Verdict>(*this);
  verdict->causes_ = std::move(causes);
  add(verdict);
  return verdict;
}

// No lock is held during the wait. If another thread settles a verdict meanwhile, its cell may be
// in use again, and what this one read there is ignored.
void Verdicts::settle(const Verdict& verdict) {
  std::vector<std::shared_ptr<Verdict>> due;
  int cells = 0;
  std::unique_lock lock(mutex_);
  if (verdict.is_settled()) return;
  for (const std::shared_ptr<Verdict>& each : open_) {
    if (each->moment_ > verdict.moment_) break;
    cells = std::max(cells, due.emplace_back(each)->cell_ + 1);
  }
  lock.unlock();

  std::vector<Fault> faults(cells);
  if (cells > 0) {
    const Site first = site_of(0);
    first.buffer->assume_idle_since(verdict.moment_);
    device_.download(faults.data(), first, cells * cell_bytes, HostMemory::ordinary);
  }

  lock.lock();
  for (const std::shared_ptr<Verdict>& each : due) {
    if (each->is_settled()) continue;
    for (const std::shared_ptr<const Verdict>& cause : each->causes_) {
      if (each->error_.empty()) each->error_ = cause->error_;
    }
    if (each->cell_ >= 0) {
      each->error_ = faults[each->cell_].describe(*each->texts_);
      (each->error_.empty() ? clean_ : dirty_).push_back(each->cell_);
    }
    each->causes_ = {};
    each->texts_ = nullptr;
    each->settled_.store(true, std::memory_order_release);
    open_.pop_front();
  }
}

}  // namespace ingot::runtime
