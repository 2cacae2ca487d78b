// Splits a gfx6 to gfx12 function into basic blocks, and counts what each holds.
#pragma once

#include "tools/analyze/assembly.hpp"

namespace gpuc::analyze {

// The views point into the function.
struct Block {
    std::string_view label;
    Mix mix;
    uint32_t last_source_line = 0;
    std::vector<std::string> calls; // an empty name is a call whose target is not known
};

struct FlowGraph {
    std::vector<Block> blocks;
    std::vector<std::vector<uint32_t>> successors;
    std::vector<std::string> symbols; // every function and table that the code names
};

FlowGraph read_blocks(const Function& function, bool may_use_scratch);

} // namespace gpuc::analyze
