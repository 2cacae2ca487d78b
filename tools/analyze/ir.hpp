#pragma once

#include "tools/analyze/kernel.hpp"

namespace gpuc::analyze {

// Gives each kernel its definition from a module of LLVM IR, and those of its callees, without the debug
// references.
void add_ir(std::vector<Kernel>& kernels, std::string_view module);

} // namespace gpuc::analyze
