#include "backends/opencl/staging.h"

#include <algorithm>
#include <cstring>
#include <utility>

namespace ingot::opencl {
namespace {

constexpr std::size_t stage_bytes = 4 << 20;
/// A download this small is all latency, and goes straight to its destination.
constexpr std::size_t most_unstaged = 64 << 10;

constexpr std::size_t alignment = 128;

}  // namespace

Pinned::Pinned(cl_context context, cl_command_queue queue, std::size_t bytes)
    : queue_(queue),
      buffer_(create("allocate pinned memory", api().clCreateBuffer, context,
                     CL_MEM_READ_WRITE | CL_MEM_ALLOC_HOST_PTR, bytes + alignment, nullptr)) {
  cl_int status = CL_SUCCESS;
  mapping_ = api().clEnqueueMapBuffer(queue, buffer_.get(), CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0,
                                      bytes + alignment, 0, nullptr, nullptr, &status);
  check(status, "map pinned memory");
}

Pinned::~Pinned() {
  if (!is_usable()) return;
  api().clEnqueueUnmapMemObject(queue_, buffer_.get(), mapping_, 0, nullptr, nullptr);
  api().clFinish(queue_);
}

std::byte* Pinned::data() const {
  return static_cast<std::byte*>(mapping_) +
         -reinterpret_cast<std::uintptr_t>(mapping_) % alignment;
}

void Staging::Stage::wait() {
  if (const Owned<cl_event> copy = std::move(last_copy)) {
    cl_event event = copy.get();
    check(api().clWaitForEvents(1, &event), "finish a copy");
  }
}

Staging::Stage& Staging::next_stage() {
  current_ = 1 - current_;
  Stage& stage = stages_[current_];
  if (stage.memory == nullptr)
    stage.memory = stage.pinned.emplace(context_, queue_, stage_bytes).data();
  stage.wait();
  stage.used = 0;
  return stage;
}

void Staging::upload(cl_mem to, std::size_t offset, const std::byte* from, std::size_t bytes) {
  const std::scoped_lock lock(mutex_);
  for (std::size_t done = 0; done < bytes;) {
    const std::size_t piece = std::min(bytes - done, stage_bytes);
    Stage* stage = &stages_[current_];
    if (stage->memory == nullptr || stage->used + piece > stage_bytes) stage = &next_stage();
    std::byte* pinned = stage->memory + stage->used;
    std::memcpy(pinned, from + done, piece);
    cl_event copy = nullptr;
    check(api().clEnqueueWriteBuffer(queue_, to, CL_FALSE, offset + done, piece, pinned, 0, nullptr,
                                     &copy),
          "copy to the device");
    stage->last_copy.reset(copy);
    stage->used += (piece + 63) / 64 * 64;
    check(api().clFlush(queue_), "copy to the device");
    done += piece;
  }
}

void Staging::download(std::byte* to, cl_mem from, std::size_t offset, std::size_t bytes) {
  if (bytes <= most_unstaged) {
    check(api().clEnqueueReadBuffer(queue_, from, CL_TRUE, offset, bytes, to, 0, nullptr, nullptr),
          "copy from the device");
    return;
  }
  const std::scoped_lock lock(mutex_);
  const auto request = [&](std::size_t start) {
    Stage& stage = next_stage();
    stage.used = std::min(bytes - start, stage_bytes);
    cl_event copy = nullptr;
    check(api().clEnqueueReadBuffer(queue_, from, CL_FALSE, offset + start, stage.used,
                                    stage.memory, 0, nullptr, &copy),
          "copy from the device");
    stage.last_copy.reset(copy);
    check(api().clFlush(queue_), "copy from the device");
    return &stage;
  };
  Stage* arriving = request(0);
  for (std::size_t start = 0; start < bytes; start += stage_bytes) {
    Stage& stage = *arriving;
    if (start + stage_bytes < bytes) arriving = request(start + stage_bytes);
    stage.wait();
    std::memcpy(to + start, stage.memory, std::exchange(stage.used, 0));
  }
}

}  // namespace ingot::opencl
