#pragma once

#include "tools/import/gpu.hpp"
#include "tools/import/layout.hpp"

namespace gpuc::import {

// Writes a recording in place of any file at `path`. The notes are for reports to show.
void write_recording(const std::string& path, const Sheet& sheet, const Gpu& gpu,
                     const Arrangement& arrangement, const std::vector<std::string>& notes);

} // namespace gpuc::import
