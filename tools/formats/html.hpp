// One offline page: scripts that draw the JSON which follows them.
#pragma once

#include "tools/render/json.hpp"
#include "tools/report/diff.hpp"

#include <functional>

namespace gpuc::formats {

struct HtmlOptions {
    std::string target = {}; // as for analyze_code()
    std::optional<report::Diff> comparison = {};
};

// The input needs finding_inputs().
void write_html(render::Output& out, report::Input& input, const HtmlOptions& options);

// The page around its data.
void write_page(render::Output& out, std::string_view title,
                const std::function<void(render::JsonWriter&)>& data);

} // namespace gpuc::formats
