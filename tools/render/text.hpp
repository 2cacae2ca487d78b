// Users' text (kernel names, build options, paths) made harmless for where it is shown.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace gpuc::render {

// Valid UTF-8, with U+FFFD for each byte that was not.
std::string valid_utf8(std::string_view text);

// For a terminal: control characters, direction overrides and invalid bytes are spelled out, as in \x1b.
std::string printable(std::string_view text);
// The same for source code, which keeps its line breaks and tabs.
std::string printable_lines(std::string_view text);

// For HTML text and quoted attributes.
std::string escape_html(std::string_view text);

// Characters in valid UTF-8.
size_t text_width(std::string_view text);

// Lines of at most `width` characters, broken at spaces where there are any. There is at least one.
std::vector<std::string_view> wrap(std::string_view text, size_t width);

// Printable, wrapped and ended with a line break. `lead` starts the first line, and the others are
// indented as far.
std::string paragraph(std::string_view text, size_t width, std::string_view lead = {});

} // namespace gpuc::render
