// What a kernel does besides writing its arguments, which a replay would do again.
#pragma once

#include "opencl/launch.hpp"

#include <string>
#include <string_view>

namespace gpuc::opencl {

// Why running the kernel twice could show, as "its program calls printf"; empty if it could not.
std::string side_effect_of(const Api& api, cl_kernel kernel, cl_device_id device);

// OpenCL C with its comments removed and continued lines joined.
std::string without_comments(std::string_view source);

// For LLVM bitcode, an AMD code object, or anything that holds SPIR-V.
bool binary_calls_printf(std::string_view binary);

} // namespace gpuc::opencl
