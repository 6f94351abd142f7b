// Exporting, top to bottom.
#include <fmt/ranges.h>
#include <ingot/checking.h>
#include <ingot/export.h>

#include <filesystem>
#include <set>

#include "dsl/core/promotion.h"
#include "dsl/export/header.h"
#include "dsl/export/plans.h"
#include "dsl/io/file.h"
#include "dsl/prepared/coverage.h"
#include "dsl/prepared/replayer.h"
#include "jit/support/fail.h"
#include "jit/support/types.h"
#include "runtime/device/backend.h"

namespace ingot {
namespace {

using dsl::most_sizes;
using runtime::Shipment;

/// In the order in which the arguments first have them.
std::vector<ExportSize> sizes_of(const std::vector<ExportArgument>& arguments,
                                 const std::vector<ExportSize>& ranges) {
  std::vector<ExportSize> sizes;
  for (const ExportArgument& argument : arguments) {
    dsl::check_dtype("export", argument.dtype);
    if (argument.shape.size() > max_rank)
      fail<ShapeError>("export: '{}' has more than {} axes", argument.name, max_rank);
    for (const auto& extent : argument.shape) {
      const auto* const name = std::get_if<std::string>(&extent);
      if (name != nullptr && std::ranges::count(sizes, *name, &ExportSize::name) == 0)
        sizes.push_back({*name});
    }
  }
  if (sizes.size() > most_sizes)
    fail<ArgumentError>("export: at most {} sizes may vary, not {}", most_sizes, sizes.size());
  // The default ranges together must not make too large an array.
  for (ExportSize& size : sizes) size.most = sizes.size() > 2 ? 1 << 12 : size.most;
  for (const ExportSize& range : ranges) {
    const auto found = std::ranges::find(sizes, range.name, &ExportSize::name);
    if (found == sizes.end())
      fail<ArgumentError>("export: no argument has a size '{}'", range.name);
    if (range.least < 0 || range.least > range.most || range.most > jit::most_elements)
      fail<ArgumentError>("export: the size '{}' cannot go from {} to {}", range.name, range.least,
                          range.most);
    *found = range;
  }
  return sizes;
}

void check_names(const std::vector<ExportArgument>& arguments, const std::vector<ExportSize>& sizes,
                 int results) {
  const std::vector<std::string> others = dsl::other_parameters(results);
  std::set<std::string> taken(others.begin(), others.end());
  const auto claim = [&](const std::string& name, std::string_view what) {
    dsl::check_identifier(name, what);
    if (!taken.insert(name).second)
      fail<ArgumentError>("export: two parameters would have the name '{}'", name);
  };
  for (const ExportArgument& argument : arguments) claim(argument.name, "an argument");
  for (const ExportSize& size : sizes) claim(size.name, "a size");
}

std::vector<Shipment::Version> chosen(std::vector<Shipment::Version> versions,
                                      const std::vector<std::string>& wanted) {
  std::vector<std::string> names(versions.size());
  std::ranges::transform(versions, names.begin(), &Shipment::Version::instructions);
  for (const std::string& name : wanted) {
    if (std::ranges::count(names, name) == 0)
      fail<ArgumentError>("export: the target's instruction sets are {}; not '{}'",
                          fmt::join(names, ", "), name);
  }
  std::erase_if(versions, [&](const Shipment::Version& version) {
    return !wanted.empty() && std::ranges::count(wanted, version.instructions) == 0;
  });
  return versions;
}

dsl::OpenSignature signature_of(const std::vector<ExportArgument>& arguments) {
  std::vector<ArgumentSpec> specs;
  for (const auto& [name, dtype, extents] : arguments) {
    Shape shape;
    std::vector<std::string> sizes;
    for (const auto& extent : extents) {
      const auto* const size = std::get_if<std::string>(&extent);
      shape.push_back(size != nullptr ? 1 : std::get<std::int64_t>(extent));
      sizes.push_back(size != nullptr ? *size : "");
    }
    specs.push_back({.dtype = dtype, .shape = shape, .sizes = sizes});
  }
  return {specs, {}};
}

[[noreturn]] void refuse(const dsl::Irregular& irregular, const dsl::OpenSignature& signature) {
  using Cause = dsl::Irregular::Cause;
  if (irregular.cause == Cause::pieces)
    fail<ArgumentError>(
        "export: the expression still changes with its sizes at {}, by more than extents and whole "
        "numbers; fix a size or narrow its range, or compute such a number as an array",
        signature.describe(irregular.point));
  if (irregular.cause == Cause::plans)
    fail<ArgumentError>(
        "export: the function needs more than {} plans, the next for {}; fix a size or narrow its "
        "range, above all one along which it sorts or transforms",
        dsl::most_plans, signature.describe(irregular.point));
  fail<ArgumentError>(
      "export: two calls of the function with the same sizes record different expressions");
}

void check_results(const std::vector<dsl::Piece>& pieces, const dsl::OpenSignature& signature) {
  const auto is_alike = [](const auto& a, const auto& b) {
    return a.type == b.type && a.shape.size() == b.shape.size();
  };
  for (const dsl::Piece& piece : pieces) {
    if (std::ranges::equal(piece.model.pointers, pieces[0].model.pointers, is_alike)) continue;
    fail<TypeError>("export: the results at {} differ in type or rank from those at {}",
                    signature.describe(dsl::first_point(piece.box)),
                    signature.describe(dsl::first_point(pieces[0].box)));
  }
}

}  // namespace

void export_function(const Prepared& function, const std::vector<ExportArgument>& arguments,
                     const std::string& path, const ExportOptions& options) {
  std::filesystem::path header_path = path;
  if (header_path.extension() != ".o")
    fail<ArgumentError>("export: the object file's name must end in .o, unlike '{}'", path);
  header_path.replace_extension(".h");
  io::OutputFile::check(path);
  io::OutputFile::check(header_path);
  const runtime::Exporter& exporter = *runtime::backends().front()->exporter;
  Shipment shipment = {options.target,
                       options.name.empty() ? header_path.stem().string() : options.name,
                       chosen(exporter.versions(options.target), options.instructions)};
  dsl::check_identifier(shipment.name, "a function");
  const std::vector<ExportSize> sizes = sizes_of(arguments, options.sizes);

  dsl::Box range;
  for (const auto& [name, least, most] : sizes) range.push_back({least, most});
  const Checking unchecked(false);
  const dsl::OpenSignature signature = signature_of(arguments);
  const detail::Replayer& replayer = detail::Replayer::of(function);
  dsl::Sampler sampler(replayer.body(), replayer.device(), signature,
                       dsl::Sampler::Purpose::exporting);
  shipment.sizes = static_cast<int>(sizes.size());
  shipment.results =
      static_cast<int>(sampler.at(dsl::first_point(range)).pointers.size() - arguments.size());
  check_names(arguments, sizes, shipment.results);
  std::vector<dsl::Piece> pieces;
  try {
    pieces = dsl::divide_into_pieces(sampler, range);
    check_results(pieces, signature);
    for (Shipment::Version& version : shipment.versions)
      dsl::plan_version(version, pieces, arguments.size());
  } catch (const dsl::Irregular& irregular) {
    refuse(irregular, signature);
  }

  for (const auto& [name, dtype, shape] : arguments) {
    const bool by_value = shape.empty() && itemsize(dtype) >= 4 && !jit::is_complex(dtype);
    shipment.arguments.push_back(by_value ? std::optional(dtype) : std::nullopt);
  }
  // Those that no piece reads were only seen on the way.
  shipment.constants.resize(sampler.constants().size());
  for (const dsl::Piece& piece : pieces) {
    for (const int source : piece.model.sources) {
      if (source < 0) shipment.constants[-1 - source] = sampler.constants()[-1 - source].bytes;
    }
  }

  const auto points = [](const dsl::Piece& piece) { return dsl::point_count(piece.box); };
  const std::string bytes = exporter.object(shipment);
  io::OutputFile object(path);
  io::OutputFile header(header_path);
  object.write(bytes);
  header.write(
      dsl::header_for(shipment, arguments, sizes, *std::ranges::max_element(pieces, {}, points)));
  object.close();
  header.close();
  object.commit();
  header.commit();
}

}  // namespace ingot
