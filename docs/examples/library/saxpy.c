#include "saxpy.h"

#define CL_USE_DEPRECATED_OPENCL_1_2_APIS /* Clover has no newer way to make a queue */
#include <CL/cl.h>
#include <err.h>

static const char* source = "kernel void saxpy(global const float* x, global float* y) {\n"
                            "    size_t i = get_global_id(0);\n"
                            "    y[i] += 2 * x[i];\n"
                            "}\n";
static cl_command_queue queue;
static cl_kernel kernel;

static void check(cl_int status, const char* what) {
    if (status != CL_SUCCESS)
        errx(1, "%s failed with OpenCL error %d", what, status);
}

static cl_device_id first_gpu(void) {
    cl_platform_id platforms[16];
    cl_uint count = 0;
    cl_device_id device;
    check(clGetPlatformIDs(16, platforms, &count), "finding a platform");
    for (cl_uint i = 0; i < count && i < 16; ++i)
        if (clGetDeviceIDs(platforms[i], CL_DEVICE_TYPE_GPU, 1, &device, NULL) == CL_SUCCESS)
            return device;
    errx(1, "OpenCL has no GPU; try GPUCOUNTER_DEVICE=sim:gfx900");
}

static void set_up(void) {
    static float zeros[SAXPY_ITEMS];
    cl_int status;
    cl_device_id device = first_gpu();
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, &status);
    check(status, "creating a context");
    queue = clCreateCommandQueue(context, device, 0, &status);
    check(status, "creating a queue");
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
    check(clBuildProgram(program, 1, &device, "", NULL, NULL), "building the kernel");
    kernel = clCreateKernel(program, "saxpy", NULL);
    for (cl_uint argument = 0; argument < 2; ++argument) {
        cl_mem buffer = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof zeros, zeros, NULL);
        check(clSetKernelArg(kernel, argument, sizeof buffer, &buffer), "creating a buffer");
    }
}

void run_saxpy(void) {
    const size_t global = SAXPY_ITEMS, local = 256;
    if (!kernel)
        set_up();
    check(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &global, &local, 0, NULL, NULL), "the dispatch");
    check(clFinish(queue), "waiting");
}
