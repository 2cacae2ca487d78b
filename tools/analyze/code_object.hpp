// AMD code objects, as OpenCL runtimes hand them out.
#pragma once

#include "tools/analyze/kernel.hpp"

#include <map>

namespace gpuc::analyze {

struct CodeObject {
    struct Extent {
        uint64_t begin, end; // addresses of a function's instructions
    };

    std::string_view elf; // within the binary
    const Chip* chip = nullptr;
    std::vector<Kernel> kernels; // with their resources, and no code
    std::map<std::string, Extent> functions;
};

// Finds the ELF file for a gfx chip in a program's binary, which may wrap it in a header of its own.
// Nothing if there is none; throws if there is one that cannot be read.
std::optional<CodeObject> find_code_object(std::string_view binary);

} // namespace gpuc::analyze
