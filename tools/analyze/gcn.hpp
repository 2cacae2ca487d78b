// Kernels for gfx6 to gfx12.
#pragma once

#include "tools/analyze/assembly.hpp"
#include "tools/analyze/targets.hpp"

namespace gpuc::analyze {

// Gives kernels that have their name and resources their ISA, mix and loops, with those of the functions
// they call. Throws if one of them uses a function that the assembly lacks.
void add_gcn_code(std::vector<Kernel>& kernels, const Assembly& assembly);

// The kernels of clang's assembly for an HSA target.
std::vector<Kernel> read_gcn(const Assembly& assembly);

} // namespace gpuc::analyze
