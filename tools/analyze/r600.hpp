// Kernels for the VLIW chips: Evergreen and Northern Islands.
#pragma once

#include "tools/analyze/assembly.hpp"

namespace gpuc::analyze {

std::vector<Kernel> read_r600(const Assembly& assembly);

} // namespace gpuc::analyze
