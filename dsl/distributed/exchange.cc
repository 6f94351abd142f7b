#include "dsl/distributed/exchange.h"

#include <ingot/creation.h>
#include <ingot/views.h>

#include <array>

#include "jit/support/fail.h"
#include "jit/support/hash.h"
#include "runtime/device/device.h"

namespace ingot::dsl {
namespace {

/// What one rank's failure says, on all of them.
std::string message_from(int sender, const std::exception_ptr& failure, Network& network) {
  std::array<char, 1024> text = {};
  const std::span bytes = std::as_writable_bytes(std::span(text));
  if (network.rank() != sender) {
    network.receive(bytes, sender);
  } else {
    try {
      std::rethrow_exception(failure);
    } catch (const std::exception& error) {
      std::string_view(error.what()).copy(text.data(), text.size() - 1);
    } catch (...) {
      std::string_view("an exception").copy(text.data(), text.size() - 1);
    }
    for (int rank = 0; rank < network.size(); ++rank) {
      if (rank != sender) network.send(bytes, rank);
    }
  }
  network.wait();
  return text.data();
}

}  // namespace

void agree(Network& network, std::string_view purpose,
           const std::function<std::vector<std::int64_t>()>& work) {
  std::exception_ptr failure;
  std::int64_t hash = 0;
  try {
    std::vector<std::int64_t> numbers = work();
    numbers.insert(numbers.end(), purpose.begin(), purpose.end());
    hash = static_cast<std::int64_t>(jit::VectorHash()(numbers));
  } catch (...) {
    failure = std::current_exception();
  }
  std::array<std::int64_t, 3> least = {failure ? network.rank() : network.size(), hash, ~hash};
  network.keep_least(least);
  if (least[0] < network.size()) {
    const std::string message = message_from(static_cast<int>(least[0]), failure, network);
    if (failure) std::rethrow_exception(failure);
    fail<ArgumentError>("{}: it failed on rank {}: {}", purpose, least[0], message);
  }
  if (least[1] != ~least[2])
    fail<ArgumentError>(
        "{}: the ranks differ in what they call, or in their arrays' types or shapes", purpose);
}

std::vector<std::int64_t> form_of(const Array& x) {
  const Shape shape = x.shape();
  std::vector<std::int64_t> form(shape.begin(), shape.end());
  form.push_back(static_cast<int>(x.dtype()));
  return form;
}

Device Exchange::route_for(Device device) const {
  return runtime::Device::of(device).is_host() || network_.reaches(device) ? device : Device("cpu");
}

Exchange::Exchange(Network& network, std::string_view purpose,
                   const std::vector<std::int64_t>& terms, const std::function<void(Post&)>& fill)
    : network_(network) {
  agree(network, purpose, [&] {
    fill(post_);
    std::vector<Array> parcels;
    parcels.reserve(post_.outgoing.size());
    for (const auto& [to, x] : post_.outgoing) parcels.push_back(x);
    eval(parcels);
    for (auto& [to, x] : post_.outgoing) {
      // Only a dense copy is moved, since a view would take all of its buffer along.
      if (route_for(x.device()) != x.device()) x = copy(x).to(route_for(x.device()));
      messages_.emplace_back(x, x.dtype(), detail::AccessMode::read);
    }
    arrived_.reserve(post_.incoming.size());
    for (const auto& [from, x] : post_.incoming)
      messages_.emplace_back(
          arrived_.emplace_back(empty(x.shape(), x.dtype(), route_for(x.device()))), x.dtype(),
          detail::AccessMode::write);
    return terms;
  });
  for (std::size_t k = 0; k < post_.incoming.size(); ++k)
    network.receive(messages_[post_.outgoing.size() + k].bytes, post_.incoming[k].first);
  for (std::size_t k = 0; k < post_.outgoing.size(); ++k)
    network.send(messages_[k].bytes, post_.outgoing[k].first);
}

std::vector<Array> Exchange::finish() {
  network_.wait();
  messages_.clear();
  for (std::size_t k = 0; k < arrived_.size(); ++k)
    arrived_[k] = arrived_[k].to(post_.incoming[k].second.device());
  return std::move(arrived_);
}

}  // namespace ingot::dsl
