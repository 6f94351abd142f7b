#include "dsl/text/slips.h"

namespace ingot::text {
namespace {

constexpr Slip slips[] = {
    {"&&", "'&&'", "write & between arrays, or 'and' between host values"},
    {"||", "'||'", "write | between arrays, or 'or' between host values"},
    {"?", "'?'", "write select(condition, a, b)"},
    {"{", "'{'", "blocks are indented, and there are no sets or dictionaries"},
    {"\u2212", "minus sign (U+2212)", "write -"},
    {"\u2010", "hyphen (U+2010)", "write -"},
    {"\u2011", "non-breaking hyphen (U+2011)", "write -"},
    {"\u2013", "en dash (U+2013)", "write -"},
    {"\u2014", "em dash (U+2014)", "write -"},
    {"\u2018", "curly quote (U+2018)", "write '"},
    {"\u2019", "curly quote (U+2019)", "write '"},
    {"\u201c", "curly quote (U+201C)", "write \""},
    {"\u201d", "curly quote (U+201D)", "write \""},
    {"\u00d7", "multiplication sign (U+00D7)", "write *"},
    {"\u00b7", "middle dot (U+00B7)", "write *"},
    {"\u2217", "asterisk operator (U+2217)", "write *"},
    {"\u00f7", "division sign (U+00F7)", "write /"},
    {"\u00b2", "superscript two (U+00B2)", "write ** 2"},
    {"\u00b3", "superscript three (U+00B3)", "write ** 3"},
    {"\u2260", "not-equal sign (U+2260)", "write !="},
    {"\u2264", "less-or-equal sign (U+2264)", "write <="},
    {"\u2265", "greater-or-equal sign (U+2265)", "write >="},
    {"\u2026", "ellipsis character (U+2026)", "write ..."},
    {"\u00a0", "no-break space (U+00A0)", "write a plain space"},
    {"\u2009", "thin space (U+2009)", "write a plain space"},
    {"\u202f", "narrow no-break space (U+202F)", "write a plain space"},
    {"\u3000", "ideographic space (U+3000)", "write a plain space"},
    {"\u200b", "zero-width space (U+200B)", "delete it"},
    {"\u00ad", "soft hyphen (U+00AD)", "delete it"},
    {"\ufeff", "byte order mark (U+FEFF)", "delete it"},
    {"\u02c6", "circumflex accent (U+02C6)", "write ** for a power"},
    {"\u02dc", "small tilde (U+02DC)", "write ~"},
    {"\u22c5", "dot operator (U+22C5)", "write *"},
    {"\u221a", "root sign (U+221A)", "write sqrt(x)"},
    {"\uff08", "full-width bracket (U+FF08)", "write ("},
    {"\uff09", "full-width bracket (U+FF09)", "write )"},
    {"\uff0c", "full-width comma (U+FF0C)", "write ,"},
};

}  // namespace

const Slip* slip_at_start(std::string_view text) {
  for (const Slip& slip : slips) {
    if (text.starts_with(slip.written)) return &slip;
  }
  return nullptr;
}

const Slip* find_pasted(std::string_view text) {
  for (; !text.empty(); text.remove_prefix(1)) {
    if (static_cast<unsigned char>(text.front()) < 0x80) continue;
    if (const Slip* slip = slip_at_start(text)) return slip;
  }
  return nullptr;
}

}  // namespace ingot::text
