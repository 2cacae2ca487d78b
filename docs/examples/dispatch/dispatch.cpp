// Every metric of one OpenCL dispatch, from one call. The kernel updates its buffer in place, and the library
// replays it without changing the result.
#define CL_HPP_ENABLE_EXCEPTIONS
#define CL_HPP_TARGET_OPENCL_VERSION 120
#define CL_HPP_MINIMUM_OPENCL_VERSION 120
#include <CL/opencl.hpp>

#include <gpucounter_cl.hpp>

#include <iostream>

int main() try {
    gpucounter::Profile profile("all"); // before OpenCL starts, in case the device is simulated

    const cl::Context context(CL_DEVICE_TYPE_GPU);
    const cl::CommandQueue queue(context, CL_QUEUE_PROFILING_ENABLE);
    const cl::Program program(context, "kernel void twice(global float* x) { x[get_global_id(0)] *= 2; }",
                              true);
    std::vector<float> values(4096, 1);
    const cl::Buffer buffer(context, values.begin(), values.end(), false);
    cl::Kernel kernel(program, "twice");
    kernel.setArg(0, buffer);

    const cl::Event event(
        gpucounter::enqueue(profile, queue(), kernel(), {values.size()}, {256}, {buffer()}));

    cl::copy(queue, buffer, values.begin(), values.end());
    std::cout << "result " << values[0] << '\n';
    if (profile.flags() & GPUC_FLAG_SIMULATED)
        std::cout << "simulated\n";
    if (const auto duration = gpucounter::duration_ns(profile))
        std::cout << "duration " << *duration << " ns\n";
    for (const std::string& name : profile.names())
        if (const auto value = profile.value(name))
            std::cout << name << ' ' << *value << '\n';
} catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
}
