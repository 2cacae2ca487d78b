// A code object's instructions, in the shape of clang's assembly.
#pragma once

#include "tools/analyze/assembly.hpp"
#include "tools/analyze/code_object.hpp"

namespace gpuc::analyze {

// Runs llvm-objdump. Throws if that fails, as it does for gfx6 and gfx7.
Assembly disassemble(const CodeObject& object);

// Reads the output of `llvm-objdump -d -l`, and gives branches and calls the names of their targets.
Assembly parse_disassembly(std::string_view text, const std::map<std::string, CodeObject::Extent>& functions);

} // namespace gpuc::analyze
