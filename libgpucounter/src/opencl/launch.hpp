#pragma once

#include "base/function_ref.hpp"

#include <CL/cl_icd.h>

namespace gpuc::opencl {

// The OpenCL functions to call: the next layer's, or the loader's. The library never links libOpenCL.
using Api = cl_icd_dispatch;

// Enqueues a command, without blocking, with this wait list and event.
using Enqueue = FunctionRef<cl_int(cl_uint, const cl_event*, cl_event*)>;

// The arguments of clEnqueueNDRangeKernel. A task is one work-item in one dimension.
struct Launch {
    cl_command_queue queue = nullptr;
    cl_kernel kernel = nullptr;
    cl_uint dimensions = 0;
    const size_t* offset = nullptr;
    const size_t* global = nullptr;
    const size_t* local = nullptr;
    cl_uint wait_count = 0;
    const cl_event* wait_list = nullptr;
    cl_event* event = nullptr;

    cl_int enqueue(const Api& api) const {
        return api.clEnqueueNDRangeKernel(queue, kernel, dimensions, offset, global, local, wait_count,
                                          wait_list, event);
    }
};

} // namespace gpuc::opencl
