#pragma once

#include "tools/render/json.hpp"
#include "tools/report/diff.hpp"

namespace gpuc::formats {

// Each shows the first `limit` kernels of a comparison.
void write_diff_text(render::Output& out, const report::Diff& diff, size_t limit);
void write_diff_members(render::JsonWriter& json, const report::Diff& diff, size_t limit = SIZE_MAX);

void write_diff_json(render::Output& out, const report::Diff& diff);

} // namespace gpuc::formats
