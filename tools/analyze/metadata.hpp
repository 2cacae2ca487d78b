// The resources of kernels, from the records that the compiler leaves for the runtime. LLVM's AMDGPU usage
// guide describes them all.
#pragma once

#include "tools/analyze/kernel.hpp"

namespace gpuc::analyze {

// The list under `amdhsa.kernels:` as LLVM prints it. The kernels have no names.
std::vector<Kernel> read_yaml_metadata(std::string_view list);

// The MessagePack note of a code object of version 3 or later.
std::vector<Kernel> read_packed_metadata(std::string_view note);

// The amd_kernel_code_t before each kernel in Mesa's binaries and in code objects of version 2.
inline constexpr size_t kernel_header_bytes = 256;
Kernel read_kernel_header(std::string_view header);

// Whether a kernel descriptor asks for WGP mode, which the metadata tells only from version 5 on.
bool descriptor_uses_wgp_mode(std::string_view descriptor);

} // namespace gpuc::analyze
