// The order in which a wavefront takes a kernel's instructions when its lanes disagree.
#pragma once

#include <cstdint>
#include <unordered_map>

namespace llvm {
class Function;
class Instruction;
} // namespace llvm

namespace gpuc::sim {

// Lanes at the lowest position go first, so the others wait for them where the paths meet again. Positions
// rise along every forward edge, a loop's lie together, and a callee's lie below its callers'.
struct CodePoint {
    uint32_t position = 0;
    // On a terminator, the arithmetic of its basic block.
    uint32_t operations = 0;
    // In a loop's header, where the loop begins and ends. Lanes wait at its end before they go round again.
    uint32_t loop_begin = 0, loop_end = 0;
};

class CodeMap {
public:
    explicit CodeMap(const llvm::Function& kernel) { add_function(kernel); }

    const CodePoint& at(const llvm::Instruction* instruction) const { return points_.at(instruction); }

private:
    void add_function(const llvm::Function& function);

    std::unordered_map<const llvm::Instruction*, CodePoint> points_;
    uint32_t next_position_ = 1;
};

// The function of the program that an instruction calls; null for built-ins and other instructions.
const llvm::Function* callee_of(const llvm::Instruction& instruction);

} // namespace gpuc::sim
