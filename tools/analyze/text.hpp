// Analysis results as text for a terminal. Each returns whole lines.
#pragma once

#include "tools/analyze/gap.hpp"

namespace gpuc::analyze {

// Origin, registers, spills, occupancy with its limiter, the instruction mix and the loops.
std::string summary_text(const Kernel& kernel, const Launch& launch = {});

// All of the ISA, with each source line above the instructions it made.
std::string listing_text(const Kernel& kernel);

// All of the LLVM IR, or a line on why there is none.
std::string ir_text(const Kernel& kernel);

std::string gap_text(const Gap& gap);

} // namespace gpuc::analyze
