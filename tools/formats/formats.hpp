// The formats of `export`. Each streams the selected commands in bounded memory.
#pragma once

#include "tools/render/csv.hpp"
#include "tools/report/input.hpp"

namespace gpuc::formats {

void write_csv(render::Output& out, report::Input& input, render::CsvStyle style);

// The values that write_stream_profiler() reads: pass them as InputOptions::extra_values.
Names stream_profiler_inputs();
void write_stream_profiler(render::Output& out, report::Input& input, render::CsvStyle style);

// Chrome's trace event format, which Perfetto opens.
void write_perfetto(render::Output& out, report::Input& input);

// These also hold the report, so the input needs finding_inputs().
void write_json(render::Output& out, report::Input& input);
void write_sqlite(render::Output& out, report::Input& input);

} // namespace gpuc::formats
