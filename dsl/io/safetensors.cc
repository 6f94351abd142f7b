#include "dsl/io/safetensors.h"

#include <algorithm>
#include <cstring>
#include <filesystem>
#include <nlohmann/json.hpp>

#include "dsl/core/fill.h"
#include "dsl/io/mapping.h"
#include "jit/support/fail.h"
#include "jit/support/interruption.h"
#include "jit/support/shape.h"
#include "jit/support/types.h"

namespace ingot {
namespace io {
namespace {

using Json = nlohmann::json;

/// The format's own limit.
constexpr std::uint64_t longest_header = 100'000'000;
constexpr const char* metadata_key = "__metadata__";

struct NamedType {
  std::string_view name;
  DType type;
};
constexpr NamedType types[] = {
    {"BOOL", bool_},    {"U8", uint8},    {"I8", int8},     {"U16", uint16},   {"I16", int16},
    {"U32", uint32},    {"I32", int32},   {"U64", uint64},  {"I64", int64},    {"F16", float16},
    {"BF16", bfloat16}, {"F32", float32}, {"F64", float64}, {"C64", complex64}};

std::optional<DType> type_named(std::string_view name) {
  const auto* found = std::ranges::find(types, name, &NamedType::name);
  return found == std::end(types) ? std::nullopt : std::optional(found->type);
}

std::string_view name_of(DType type) {
  const auto* found = std::ranges::find(types, type, &NamedType::type);
  if (found == std::end(types))
    fail<TypeError>("save: safetensors has no {}; save its real and imaginary parts",
                    to_string(type));
  return found->name;
}

/// Text from a file, fit for a message.
std::string shown(const std::string& text) {
  return Json(text.substr(0, 200)).dump(-1, ' ', false, Json::error_handler_t::replace);
}

Json read_object(const InputFile& file, std::uint64_t length) {
  if (length > std::min(longest_header, file.remaining()))
    file.refuse(length > file.remaining() ? "it is not a safetensors file, or is truncated"
                                          : "its header is longer than 100 MB");
  Json json = Json::parse(file.read_text(length), nullptr, false);
  if (!json.is_object()) file.refuse("its header is not a JSON object");
  return json;
}

bool has_only(const Json& parent, const char* key, Json::value_t kind,
              bool (Json::*is_right)() const noexcept) {
  const auto found = parent.find(key);
  return found != parent.end() && found->type() == kind &&
         std::ranges::all_of(*found, [&](const Json& each) { return (each.*is_right)(); });
}

bool is_index(const std::string& path) { return path.ends_with(".json"); }

std::map<std::string, Array> read_shards(const std::string& path,
                                         const SafetensorsOptions& options) {
  const InputFile file(path);
  const Json index = read_object(file, file.size());
  if (!has_only(index, "weight_map", Json::value_t::object, &Json::is_string))
    file.refuse("it has no \"weight_map\" from the names of arrays to their files");
  std::map<std::string, std::map<std::string, Array>> shards;
  std::map<std::string, Array> arrays;
  for (const auto& [name, shard] : index["weight_map"].get<std::map<std::string, std::string>>()) {
    if (shard.find_first_of(std::string_view("/\0", 2)) != std::string::npos)
      file.refuse(fmt::format("{} is not a file beside it", shown(shard)));
    if (!shards.contains(shard))
      shards[shard] =
          SafetensorsFile(std::filesystem::path(path).replace_filename(shard)).read_all(options);
    if (!arrays.insert(shards[shard].extract(name)).inserted)
      file.refuse(fmt::format("{} is not in {}", shown(name), shown(shard)));
  }
  return arrays;
}

}  // namespace

SafetensorsFile::SafetensorsFile(const std::string& path) : file_(path) {
  std::uint64_t length = 0;
  file_.read(std::as_writable_bytes(std::span(&length, 1)));
  Json header = read_object(file_, length);
  const std::uint64_t room = file_.remaining();
  if (has_only(header, metadata_key, Json::value_t::object, &Json::is_string)) {
    header[metadata_key].get_to(metadata_);
  } else if (!header[metadata_key].is_null()) {
    file_.refuse("its metadata is not all strings");
  }
  header.erase(metadata_key);

  for (const auto& [name, fields] : header.get_ref<Json::object_t&>()) {
    const auto has_counts = [&](const char* key) {
      return has_only(fields, key, Json::value_t::array, &Json::is_number_unsigned);
    };
    if (!has_counts("shape") || !has_counts("data_offsets") || fields["data_offsets"].size() != 2 ||
        !fields.contains("dtype") || !fields["dtype"].is_string())
      refuse(name, "needs a dtype, a shape and two data_offsets");
    const auto [begin, end] = fields["data_offsets"].get<std::array<std::uint64_t, 2>>();
    if (begin > end || end > room) refuse(name, "lies outside the file, which may be truncated");
    Entry entry = {
        {}, fields["dtype"], sizeof length + length + begin, sizeof length + length + end};
    try {
      for (const Json& extent : fields["shape"]) entry.shape.push_back(extent.get<std::int64_t>());
      jit::check_shape("load", entry.shape);
    } catch (const Error& error) {
      refuse(name, fmt::format("has a shape that no array can have ({})", error.what()));
    }
    const std::optional<DType> type = type_named(entry.type);
    if (type && jit::element_count(entry.shape) * itemsize(*type) != end - begin)
      refuse(name, "has more or fewer bytes than its shape needs");
    entries_.emplace(name, std::move(entry));
  }
  check_spans();
}

// So that many arrays cannot expand from the same few bytes, and none is hidden.
void SafetensorsFile::check_spans() const {
  std::vector<std::pair<std::uint64_t, std::uint64_t>> spans = {{file_.size(), file_.size()}};
  for (const auto& [name, entry] : entries_) spans.emplace_back(entry.begin, entry.end);
  std::ranges::sort(spans);
  for (std::uint64_t next = file_.size() - file_.remaining(); const auto& [begin, end] : spans) {
    if (begin != std::exchange(next, end)) file_.refuse("its arrays overlap, or leave a gap");
  }
}

void SafetensorsFile::refuse(const std::string& name, std::string_view reason) const {
  file_.refuse(fmt::format("{} {}", shown(name), reason));
}

DType SafetensorsFile::dtype_of(const std::string& name) const {
  const std::string& given = entries_.at(name).type;
  const std::optional<DType> type = type_named(given);
  if (!type) refuse(name, fmt::format("has the type {}, which Ingot lacks", shown(given)));
  return *type;
}

Array SafetensorsFile::read(const std::string& name, Device device) const {
  const Entry& entry = entries_.at(name);
  const DType type = dtype_of(name);
  jit::allow_interruption();
  if (fseeko(file_.stream(), static_cast<off_t>(entry.begin), SEEK_SET) != 0)
    refuse(name, "cannot be reached");
  return dsl::filled(entry.shape, type, device, [&](std::span<std::byte> data) {
    file_.read(data);
    if (type != bool_) return;
    for (std::byte& value : data) value = std::byte{value != std::byte{0}};
  });
}

std::map<std::string, Array> SafetensorsFile::read_all(const SafetensorsOptions& options) const {
  std::map<std::string, Array> arrays;
  if (!options.mapped) {
    for (const auto& [name, entry] : entries_)
      arrays.emplace(name, read(name, options.device ? *options.device : default_device()));
    return arrays;
  }
  const Mapping mapping = map_to_read(file_);
  for (const auto& [name, entry] : entries_) {
    const DType type = dtype_of(name);
    if (entry.begin % itemsize(jit::part_type(type)) == 0) {
      arrays.emplace(name, mapping.array_at(entry.begin, entry.shape, type));
      continue;
    }
    // Early writers did not align the elements.
    const std::shared_ptr<std::byte[]> own(new std::byte[entry.end - entry.begin]);
    std::memcpy(own.get(), static_cast<const std::byte*>(mapping.memory.get()) + entry.begin,
                entry.end - entry.begin);
    arrays.emplace(name, Mapping{own, false}.array_at(0, entry.shape, type));
  }
  return arrays;
}

void check_safetensors(const Array& x) { name_of(x.dtype()); }

void write_safetensors(OutputFile& file, const std::map<std::string, Array>& arrays,
                       const std::map<std::string, std::string>& metadata) {
  if (arrays.contains(metadata_key))
    fail<ArgumentError>("save: safetensors keeps the name {} for itself", metadata_key);
  // With the widest types first, every array is aligned.
  std::vector<std::pair<std::string, Array>> ordered(arrays.begin(), arrays.end());
  std::ranges::stable_sort(ordered, std::greater<>(),
                           [](const auto& each) { return itemsize(each.second.dtype()); });
  Json header = Json::object();
  if (!metadata.empty()) header[metadata_key] = metadata;
  std::vector<Array> values;
  for (std::uint64_t begin = 0; const auto& [name, x] : ordered) {
    const Shape shape = values.emplace_back(x).shape();
    header[name] = {{"dtype", name_of(x.dtype())},
                    {"shape", std::vector(shape.begin(), shape.end())},
                    {"data_offsets", {begin, begin + x.bytes()}}};
    begin += x.bytes();
  }
  std::string text;
  try {
    text = header.dump();
  } catch (const Json::type_error&) {
    fail<ArgumentError>("save: the names and the metadata of safetensors must be UTF-8");
  }
  constexpr std::size_t alignment = 64;
  text.append(-(sizeof(std::uint64_t) + text.size()) % alignment, ' ');
  const std::uint64_t length = text.size();
  if (length > longest_header) fail<ArgumentError>("save: the header would be longer than 100 MB");
  eval(values);
  file.write(std::as_bytes(std::span(&length, 1)));
  file.write(text);
  for (const Array& x : values) Pieces("", x).write_to(file);
}

}  // namespace io

std::map<std::string, Array> load_safetensors(const std::string& path,
                                              const SafetensorsOptions& options) {
  if (options.mapped && options.device)
    fail<ArgumentError>("load_safetensors: mapped arrays stay on the host, so name no device");
  return io::is_index(path) ? io::read_shards(path, options)
                            : io::SafetensorsFile(path).read_all(options);
}

std::map<std::string, std::string> safetensors_metadata(const std::string& path) {
  if (io::is_index(path)) return {};
  return io::SafetensorsFile(path).metadata();
}

void save_safetensors(const std::string& path, const std::map<std::string, Array>& arrays,
                      const std::map<std::string, std::string>& metadata) {
  if (io::is_index(path))
    fail<ArgumentError>(
        "save_safetensors: a name that ends in .json is for an index, not for arrays");
  io::OutputFile file(path);
  io::write_safetensors(file, arrays, metadata);
  file.commit();
}

}  // namespace ingot
