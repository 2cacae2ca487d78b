// Reports for a terminal.
#pragma once

#include "tools/render/output.hpp"
#include "tools/report/model.hpp"

namespace gpuc::formats {

// Each table shows its first `limit` rows.
void write_report_text(render::Output& out, const report::Report& report, size_t limit);

// The table of single dispatches, if the report lists any.
void write_dispatches_text(render::Output& out, const report::Report& report);

// An empty line and "Title (label)".
void write_heading(render::Output& out, std::string_view title, std::string_view label = {});
void write_lines(render::Output& out, const std::vector<std::string>& lines, std::string_view lead = {});
// Says how many rows a table left out, if any.
void write_omitted(render::Output& out, size_t shown, size_t total);

// The name, marked if the value is sampled.
std::string column_title(const ValueInfo& column);

} // namespace gpuc::formats
