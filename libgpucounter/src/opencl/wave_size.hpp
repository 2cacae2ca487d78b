#pragma once

#include "opencl/object.hpp"

namespace gpuc::opencl {

// On a GPU the preferred work-group multiple is the wave size. 0 if it is none that a Radeon has.
inline uint32_t wave_size_of(const Api& api, cl_kernel kernel, cl_device_id device) {
    const size_t multiple = query<size_t>(api.clGetKernelWorkGroupInfo, kernel, device,
                                          CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE)
                                .value_or(0);
    return multiple == 16 || multiple == 32 || multiple == 64 ? multiple : 0;
}

} // namespace gpuc::opencl
