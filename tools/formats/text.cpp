#include "tools/formats/text.hpp"

#include "tools/render/text.hpp"

namespace gpuc::formats {

void write_heading(render::Output& out, std::string_view title, std::string_view label) {
    out.put('\n');
    out.write(render::paragraph(label.empty() ? std::string(title) : fmt::format("{} ({})", title, label),
                                out.width()));
}

void write_lines(render::Output& out, const std::vector<std::string>& lines, std::string_view lead) {
    for (const std::string& line : lines)
        out.write(render::paragraph(line, out.width(), lead));
}

void write_omitted(render::Output& out, size_t shown, size_t total) {
    if (shown < total)
        out.print("... and {} more; --limit 0 shows them.\n", total - shown);
}

std::string column_title(const ValueInfo& column) {
    const bool says_sampled = column.name.find("Sample") != std::string::npos;
    return column.sampled && !says_sampled ? column.name + " (sampled)" : column.name;
}

} // namespace gpuc::formats
