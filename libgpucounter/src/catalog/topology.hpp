#pragma once

#include <cstdint>
#include <string>

namespace gpuc {

// What formulas and reports need to know about a GPU. A number that is not known is 0, and whatever
// depends on it is not measured.
struct Topology {
    std::string generation; // the catalog's: gfx6, gfx7, gfx8, gfx9, gfx906, gfx908, gfx90a, gfx10.1, ...
    std::string chip;       // LLVM's processor name
    uint32_t shader_engines = 0;
    uint32_t compute_units = 0; // active ones
    uint32_t l2_channels = 0;
    uint32_t wave_size = 0; // for kernels whose own is not known
    uint32_t shader_mhz = 0;
    uint32_t memory_mhz = 0;
    uint32_t memory_bus_bits = 0;
    uint64_t peak_bytes_per_second = 0;

    bool operator==(const Topology&) const = default;
};

} // namespace gpuc
