// One .npy file, of which each rank reads or writes its own part.
#include <unistd.h>

#include <cerrno>
#include <filesystem>
#include <random>

#include "dsl/distributed/exchange.h"
#include "dsl/distributed/moving.h"
#include "dsl/io/npy.h"
#include "jit/support/fail.h"

namespace ingot {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void refuse(const std::string& path, std::error_code cause) {
  fail<FileError>("cannot write '{}': {}", path, cause.message());
}

// A shared mapping would not do: two machines would each write back the page that their parts
// share.
void write_at(const fs::path& file, const char* mode, std::int64_t offset, io::Pieces pieces,
              const std::string& path) {
  const io::Stream stream(std::fopen(file.c_str(), mode));
  bool is_good = stream != nullptr && fseeko(stream.get(), offset, SEEK_SET) == 0;
  for (std::span<const std::byte> piece; is_good && !(piece = pieces.next()).empty();)
    is_good = std::fwrite(piece.data(), 1, piece.size(), stream.get()) == piece.size();
  if (!is_good || std::fflush(stream.get()) != 0 || fsync(fileno(stream.get())) != 0)
    refuse(path, {errno, std::generic_category()});
}

}  // namespace

Distributed load_distributed(const std::string& path, Integer axis,
                             std::shared_ptr<Network> network) {
  if (network == nullptr) fail<ArgumentError>("load_distributed: the network is null");
  dsl::TermPointer term;
  dsl::agree(*network, "load_distributed", [&] {
    term = distribute(load_mapped(path), axis, network).term();
    eval(term->my_part());
    term->part = term->part.to(default_device());
    term->model = zeros(term->model.shape(), term->model.dtype());
    return dsl::form_of(term->model);
  });
  return Distributed(term);
}

void save(const std::string& path, const Distributed& x) {
  Network& network = *x.term()->network;
  const bool leads = network.rank() == 0;
  const auto step = [&](bool takes_part, const std::function<void()>& work) {
    dsl::agree(network, "save", [&] {
      if (takes_part) work();
      return dsl::form_of(x.term()->model);
    });
  };
  if (!x.split_axis()) return step(leads, [&] { save(path, x.gather()); });

  const std::string header = io::npy_header(x.dtype(), x.shape());
  const dsl::TermPointer rows = x.split_axis() == 0 ? x.term() : x.split_along(0).term();
  settle(*rows, dsl::Settling::pending);
  std::int64_t tag = std::random_device()();
  network.keep_least({&tag, 1});
  std::error_code cause;
  const fs::path destination = fs::weakly_canonical(path, cause);
  const fs::path partial =
      destination.parent_path() / fmt::format(".{}.{:x}", destination.filename().string(), tag);
  try {
    step(leads, [&] {
      io::OutputFile::check(path);
      if (cause) refuse(path, cause);
      write_at(partial, "wbx", 0, {header, rows->zeros_for({})}, path);
    });
    step(!rows->my_rows().empty(), [&] {
      const auto row_bytes = static_cast<std::int64_t>(rows->model.bytes()) / rows->extent();
      write_at(partial, "r+b", std::ssize(header) + rows->my_rows().begin * row_bytes,
               {"", rows->my_part()}, path);
    });
    step(leads, [&] {
      if (fs::exists(destination, cause))
        fs::permissions(partial, fs::status(destination).permissions(), cause);
      fs::rename(partial, destination, cause);
      if (cause) refuse(path, cause);
    });
  } catch (...) {
    if (leads) fs::remove(partial, cause);
    throw;
  }
}

}  // namespace ingot
