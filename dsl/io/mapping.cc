// .npy files as borrowed memory, which the system pages in and out.
#include <fcntl.h>
#include <ingot/io.h>
#include <sys/mman.h>

#include "dsl/foreign.h"
#include "dsl/io/npy.h"
#include "dsl/promotion.h"
#include "jit/types.h"

namespace ingot {
namespace {

std::string describe_error(int number) { return std::generic_category().message(number); }

}  // namespace

Array load_mapped(const std::string& path, const MapOptions& options) {
  const io::InputFile file(path, options.writable);
  const io::NpyHeader header = io::read_npy_header(file);
  const std::size_t size = file.size();
  const std::size_t start = size - file.remaining();
  if (header.big_endian && itemsize(header.dtype) > 1)
    file.refuse("it is big-endian, so it cannot be mapped; use load");
  if (start % itemsize(jit::part_type(header.dtype)) != 0)
    file.refuse("its elements are not aligned, so it cannot be mapped; use load");
  void* const memory = mmap(nullptr, size, PROT_READ | (options.writable ? PROT_WRITE : 0),
                            MAP_SHARED, fileno(file.stream()), 0);
  if (memory == MAP_FAILED) file.refuse(describe_error(errno));
  const std::shared_ptr<void> mapping(memory, [size](void* address) { munmap(address, size); });
  return dsl::borrow_until("load_mapped", {memory, header.dtype, start, !options.writable},
                           header.shape, header.fortran_order ? column_major : row_major,
                           dsl::holder_of_memory({}).handle(), [mapping] {});
}

Array create_mapped(const std::string& path, const Shape& shape, DType dtype) {
  dsl::check_dtype("create_mapped", dtype);
  jit::check_shape("create_mapped", shape);
  const std::string header = io::npy_header(dtype, shape);
  io::OutputFile file(path);
  file.write(header);
  // A page that found the disk full would end the process, so all of them are reserved now.
  const std::int64_t bytes = std::ssize(header) + jit::element_count(shape) * jit::bytes_of(dtype);
  if (const int error = posix_fallocate(fileno(file.stream()), 0, bytes))
    file.refuse(describe_error(error));
  file.commit();
  return load_mapped(path, {.writable = true});
}

}  // namespace ingot
