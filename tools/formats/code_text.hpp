#pragma once

#include "tools/render/output.hpp"
#include "tools/report/code.hpp"

namespace gpuc::formats {

// Registers and occupancy, then predicted against measured; or why there are none.
std::string code_summary_text(const report::KernelCode& code, size_t width);

void write_code_text(render::Output& out, const report::KernelCode& code, bool with_isa, bool with_ir);

} // namespace gpuc::formats
