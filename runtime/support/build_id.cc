#include "runtime/support/build_id.h"

#include <fmt/core.h>
#include <link.h>
#include <sys/stat.h>

#include <algorithm>
#include <span>

namespace ingot::runtime {
namespace {

std::string note_in(const dl_phdr_info& object, const Elf64_Phdr& segment) {
  const auto padded = [&](std::size_t bytes) {
    return (bytes + segment.p_align - 1) / segment.p_align * segment.p_align;
  };
  const std::uintptr_t start = object.dlpi_addr + segment.p_vaddr;
  for (std::size_t at = 0; at + sizeof(Elf64_Nhdr) <= segment.p_memsz;) {
    const auto& note = *reinterpret_cast<const Elf64_Nhdr*>(start + at);
    const std::size_t contents = padded(at + sizeof note + note.n_namesz);
    if (note.n_type == NT_GNU_BUILD_ID)
      return {reinterpret_cast<const char*>(start + contents), note.n_descsz};
    at = padded(contents + note.n_descsz);
  }
  return {};
}

// The linker's note; or without one, which file it is and when that changed.
int identify(dl_phdr_info* object, std::size_t /*size*/, void* result) {
  const std::span segments(object->dlpi_phdr, object->dlpi_phnum);
  const auto holds_us = [&](const Elf64_Phdr& segment) {
    return segment.p_type == PT_LOAD &&
           reinterpret_cast<std::uintptr_t>(&identify) - object->dlpi_addr - segment.p_vaddr <
               segment.p_memsz;
  };
  if (std::ranges::none_of(segments, holds_us)) return 0;
  auto& id = *static_cast<std::string*>(result);
  for (const Elf64_Phdr& segment : segments) {
    if (segment.p_type == PT_NOTE && segment.p_align > 0 && id.empty())
      id = note_in(*object, segment);
  }
  struct stat file = {};
  if (id.empty() &&
      stat(*object->dlpi_name != '\0' ? object->dlpi_name : "/proc/self/exe", &file) == 0) {
    id = fmt::format("{} {} {}.{}", file.st_ino, file.st_size, file.st_ctim.tv_sec,
                     file.st_ctim.tv_nsec);
  }
  return 1;
}

}  // namespace

const std::string& build_id() {
  static const std::string* const id = [] {
    auto* const found = new std::string;
    dl_iterate_phdr(identify, found);
    return found;
  }();
  return *id;
}

}  // namespace ingot::runtime
