#include "tools/fuzz/targets.h"

#include <ingot/creation.h>
#include <ingot/io.h>
#include <ingot/program.h>
#include <ingot/settings.h>
#include <ingot/views.h>

#include <ingot/table.h>
#include <cmath>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <iterator>

#include "jit/routine/routine.h"
#include "jit/support/fail.h"
#include "jit/support/hash.h"
#include "runtime/execute/disk_cache.h"

namespace ingot::fuzz {
namespace {

namespace fs = std::filesystem;

/// One for the process, removed when it ends.
const std::string& folder() {
  struct Folder {
    Folder() { ensure(mkdtemp(path.data()) != nullptr, "a temporary folder"); }
    ~Folder() {
      std::error_code ignored;
      fs::remove_all(path, ignored);
    }
    std::string path = fs::temp_directory_path() / "ingot-fuzz-XXXXXX";
  };
  static const Folder own;
  return own.path;
}

std::string write(const std::string& path, std::string_view bytes) {
  std::ofstream(path, std::ios::binary) << bytes;
  return path;
}

std::string bytes_of(const Array& x) {
  std::string bytes(x.bytes(), '\0');
  x.to_host(bytes.data(), bytes.size());
  return bytes;
}

void read_text(std::string_view input) {
  static const Function plus(
      "ingot function 1 plus(a: int64, b: int64) -> (r: int64) r = add(a, b)");
  const Array x = reshape(array<float>({0, 1, -2, 3.5, 4, 5, 6, -7, 8, 9, 1e30, NAN}), {3, 4});
  const Array m = reshape(array<double>({4, 1, 1, 3}), {2, 2});
  const Array v = array<std::int64_t>({2, 0, 1, 2});
  constexpr std::size_t max_bytes = 1 << 20;
  for (const Array& result : Program(input).run({{"x", x}, {"m", m}, {"v", v}, {"f", plus}},
                                                {.max_bytes = max_bytes, .max_work = 50'000})) {
    ensure(result.bytes() <= max_bytes, "a result within the limit");
    if (result.size() <= 16) ensure(!to_string(result).empty(), "text for a result");
  }
}

void read_npy(std::string_view input) {
  const std::string path = write(folder() + "/x.npy", input);
  const Array x = load(path);
  ensure(x.bytes() < input.size(), "no more elements than the file holds");
  const std::string loaded = bytes_of(x);
  try {
    const Array mapped = load_mapped(path);
    ensure(mapped.shape() == x.shape() && (x.dtype() == bool_ || bytes_of(mapped) == loaded),
           "the same array when it is mapped");
  } catch (const FileError& error) {
    ensure(std::string_view(error.what()).ends_with("use load"), "only a layout to be refused");
  }
}

void read_npz(std::string_view input) {
  std::size_t bytes = 0;
  for (const auto& [name, x] : load_npz(write(folder() + "/x.npz", input))) bytes += x.bytes();
  ensure(bytes <= 1032 * input.size(), "no more than deflate can hold");
}

void read_safetensors(std::string_view input) {
  const std::string path = write(folder() + "/x.safetensors", input);
  const std::map<std::string, Array> mapped = load_safetensors(path, {.mapped = true});
  std::size_t bytes = 0;
  for (const auto& [name, x] : load_safetensors(path)) {
    bytes += x.bytes();
    ensure(x.dtype() == bool_ || bytes_of(x) == bytes_of(mapped.at(name)),
           "the same array when it is mapped");
  }
  ensure(bytes < input.size(), "no more elements than the file holds");
}

void read_table(std::string_view input) {
  const Columns table = load_table(write(folder() + "/x.csv", input));
  save_table(folder() + "/again.csv", table);
  const Columns again = load_table(folder() + "/again.csv");
  ensure(again.arrays.size() == table.arrays.size() &&
             again.arrays[0].size() == table.arrays[0].size(),
         "a table that was saved to read back");
}

/// No fuzzer finds a digest, so the first byte says how much of an entry is done for it: `r` for
/// none, `d` for the digest, `k` for the key too, and otherwise all, with the rest as damage.
void read_cache_entry(std::string_view input) {
  set_cache_dir(folder());
  const std::optional<runtime::DiskCache> cache = runtime::DiskCache::open();
  set_cache_dir(std::nullopt);
  if (!cache) throw std::runtime_error("the cache does not open");
  const std::string image = "an image";
  cache->write("key", image);
  const std::string path = fs::directory_iterator(folder() + "/kernels")->path();
  std::ifstream file(path, std::ios::binary);
  std::string entry(std::istreambuf_iterator<char>(file), {});

  const char mode = input.empty() ? 'r' : input[0];
  const std::string rest(input.substr(!input.empty()));
  const std::size_t line_end = entry.find('\n');
  std::string contents = entry.substr(line_end + 1);
  const std::string key = contents.substr(0, contents.size() - image.size());
  if (mode == 'd' || mode == 'k') {
    contents = mode == 'k' ? key + rest : rest;
    const std::string digest = jit::digest(contents);
    entry = entry.substr(0, line_end - digest.size()) + digest + '\n' + contents;
  } else if (mode == 'r') {
    entry = rest;
  } else {
    for (std::size_t k = 0; k + 1 < rest.size(); k += 2)
      entry[static_cast<unsigned char>(rest[k]) % entry.size()] ^= rest[k + 1];
  }
  write(path, entry);
  const std::optional<std::string> found = cache->read("key");
  ensure(found || mode != 'k', "a whole entry to be read");
  if (!found) fail<FileError>("the entry is a miss");
  ensure(key + *found == contents, "the image that was stored, or a miss");
}

void read_lifted(std::string_view input) {
  const jit::Routine routine = jit::parse_routine(input);
  const std::string text = jit::to_string(routine);
  try {
    ensure(jit::to_string(jit::parse_routine(text)) == text, "a routine to print as it is read");
  } catch (const ArgumentError& error) {
    fail<InternalError>("what was printed is refused: {}\n{}", error.what(), text);
  }
  // A loop need not end, and a function is kept for as long as the process lives.
  static int kept = 0;
  if (routine.weight.loops || kept == 20'000) return;
  ++kept;
  std::vector<Array> arguments;
  for (const auto& [name, type, rank] : routine.parameters) {
    std::vector<int> shape(std::max(rank, 1), 1);
    shape[0] = 2;
    arguments.push_back(reshape(array<std::int32_t>({0, 1}), shape));
  }
  eval(Function(text)(arguments));
}

}  // namespace

bool Target::accepts(std::string_view input) const {
  const DeviceScope scope(Device("reference"));
  try {
    read(input);
    return true;
  } catch (const InternalError&) {
    throw;
  } catch (const Error&) {
    return false;
  }
}

std::span<const Target> targets() {
  static constexpr Target all[] = {{"text", read_text},         {"npy", read_npy},
                                   {"npz", read_npz},           {"safetensors", read_safetensors},
                                   {"cache", read_cache_entry}, {"lifted", read_lifted},
                                   {"table", read_table}};
  return all;
}

}  // namespace ingot::fuzz
