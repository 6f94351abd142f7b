// What the command needs of tables, beyond the public functions.
#pragma once

#include <ingot/table.h>

#include "dsl/io/file.h"

namespace ingot::io {

/// With `skips_text`, a column of text that nobody asked for is left out, and otherwise refused.
Columns read_table(const InputFile& file, const TableOptions& options, bool skips_text);
/// Of every column, whatever it holds.
std::vector<std::string> column_names(const InputFile& file, const TableOptions& options);

/// Throws unless it is real, and has one axis or two.
void check_table(const Array& x);
/// An array of two axes is several columns, and has no name.
void write_table(OutputFile& file, const Columns& table, char delimiter);
char delimiter_for(std::string_view path);

/// Whether a spreadsheet would take a name for a formula or a number. Such a name is written after
/// an apostrophe, and so is one that starts with an apostrophe before such a name.
bool needs_apostrophe(std::string_view name);

}  // namespace ingot::io
