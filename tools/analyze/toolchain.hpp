// The user's own LLVM tools and libclc.
#pragma once

#include "tools/analyze/targets.hpp"

namespace gpuc::analyze {

// Each takes the program that its variable names (GPUCOUNTER_CLANG, GPUCOUNTER_OBJDUMP), or else the
// newest on PATH. They throw, with the cure, if there is none.
std::string find_clang();
std::string find_objdump();

// The bitcode of OpenCL's builtins for a chip, from $GPUCOUNTER_LIBCLC or where distributions put it.
std::string find_libclc(const Chip& chip);

} // namespace gpuc::analyze
