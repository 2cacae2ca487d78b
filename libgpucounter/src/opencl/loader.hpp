#pragma once

#include "opencl/launch.hpp"

#include <vector>

namespace gpuc::opencl {

// The functions of libOpenCL.so.1 that the library calls outside the layer; the rest are null. It is loaded
// on first use and kept. Throws if there is none.
const Api& loader();

// Of every platform.
std::vector<cl_device_id> all_devices(const Api& api);

} // namespace gpuc::opencl
