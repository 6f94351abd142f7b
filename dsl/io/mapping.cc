#include "dsl/io/mapping.h"

#include <fcntl.h>
#include <ingot/io.h>
#include <sys/mman.h>

#include "dsl/core/promotion.h"
#include "dsl/io/npy.h"
#include "dsl/memory/foreign.h"
#include "jit/support/types.h"

namespace ingot {
namespace {

std::string describe_error(int number) { return std::generic_category().message(number); }

io::Mapping map_whole(const auto& file, std::size_t size, bool writable) {
  void* const memory = mmap(nullptr, size, PROT_READ | (writable ? PROT_WRITE : 0), MAP_SHARED,
                            fileno(file.stream()), 0);
  if (memory == MAP_FAILED) file.refuse(describe_error(errno));
  return {{memory, [size](void* address) { munmap(address, size); }}, writable};
}

}  // namespace

io::Mapping io::map_to_read(const InputFile& file) { return map_whole(file, file.size(), false); }

Array io::Mapping::array_at(std::size_t start, const Shape& shape, DType dtype,
                            const Layout& layout) const {
  return dsl::borrow_until("load_mapped", {memory.get(), dtype, start, !is_writable}, shape, layout,
                           dsl::holder_of_memory({}).handle(), [kept = memory] {});
}

Array load_mapped(const std::string& path, const MapOptions& options) {
  const io::InputFile file(path, options.writable);
  const io::NpyHeader header = io::read_npy_header(file);
  const std::size_t start = file.size() - file.remaining();
  if (header.big_endian && itemsize(header.dtype) > 1)
    file.refuse("it is big-endian, so it cannot be mapped; use load");
  if (start % itemsize(jit::part_type(header.dtype)) != 0)
    file.refuse("its elements are not aligned, so it cannot be mapped; use load");
  return map_whole(file, file.size(), options.writable)
      .array_at(start, header.shape, header.dtype, header.fortran_order ? column_major : row_major);
}

Array create_mapped(const std::string& path, const Shape& shape, DType dtype) {
  dsl::check_dtype("create_mapped", dtype);
  jit::check_shape("create_mapped", shape);
  const std::string header = io::npy_header(dtype, shape);
  const auto file = std::make_shared<io::OutputFile>(path);
  file->write(header);
  if (std::fflush(file->stream()) != 0) file->refuse(describe_error(errno));
  // A page that found the disk full would end the process, so all of them are reserved now.
  const std::int64_t bytes = std::ssize(header) + jit::element_count(shape) * jit::bytes_of(dtype);
  if (const int error = posix_fallocate(fileno(file->stream()), 0, bytes))
    file->refuse(describe_error(error));
  Array mapped = map_whole(*file, bytes, true).array_at(header.size(), shape, dtype);
  if (file->replaces() && mapped.size() > 0) {
    dsl::node_of(mapped).placement()->storage->loan->when_written = [file] { file->commit(); };
  } else {
    file->commit();
  }
  return mapped;
}

}  // namespace ingot
