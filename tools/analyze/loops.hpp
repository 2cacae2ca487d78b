// The loops of a control-flow graph.
#pragma once

#include <cstdint>
#include <vector>

namespace gpuc::analyze {

inline constexpr uint32_t no_block = UINT32_MAX;

struct Nesting {
    bool is_header = false;
    // The header of the innermost loop around this block. For a header, that of the loop around its own.
    uint32_t enclosing = no_block;
    // For a header, the last block that returns to it.
    uint32_t latch = no_block;
};

// Block 0 is the entry. One depth-first pass, after Wei, Mao, Zou and Chen, "A New Algorithm for
// Identifying Loops in Decompilation" (2007), which also handles loops with several entries.
std::vector<Nesting> find_loops(const std::vector<std::vector<uint32_t>>& successors);

} // namespace gpuc::analyze
