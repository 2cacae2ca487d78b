// The plugin also stands in as the OpenCL driver, to mend Oclgrind's. In Oclgrind 21.10 the functions of
// OpenCL 2.0 and later keep their public names, so in a program linked to libOpenCL its dispatch table
// points back at the loader, and clCreateCommandQueueWithProperties, for one, loops for ever.
#include <CL/cl_icd.h>

#include <dlfcn.h>

#include <cstdio>

namespace {

template <typename Function>
void rebind(Function& entry, void* oclgrind, const char* name) {
    if (void* own = dlsym(oclgrind, name))
        entry = reinterpret_cast<Function>(own);
}

void mend(cl_icd_dispatch& table, void* oclgrind) {
#define GPUC_REBIND(name) rebind(table.name, oclgrind, #name)
    GPUC_REBIND(clCloneKernel);
    GPUC_REBIND(clCreateBufferWithProperties);
    GPUC_REBIND(clCreateCommandQueueWithProperties);
    GPUC_REBIND(clCreateImageWithProperties);
    GPUC_REBIND(clCreatePipe);
    GPUC_REBIND(clCreateProgramWithIL);
    GPUC_REBIND(clCreateSamplerWithProperties);
    GPUC_REBIND(clEnqueueSVMFree);
    GPUC_REBIND(clEnqueueSVMMap);
    GPUC_REBIND(clEnqueueSVMMemFill);
    GPUC_REBIND(clEnqueueSVMMemcpy);
    GPUC_REBIND(clEnqueueSVMMigrateMem);
    GPUC_REBIND(clEnqueueSVMUnmap);
    GPUC_REBIND(clGetDeviceAndHostTimer);
    GPUC_REBIND(clGetExtensionFunctionAddress);
    GPUC_REBIND(clGetHostTimer);
    GPUC_REBIND(clGetKernelSubGroupInfo);
    GPUC_REBIND(clGetPipeInfo);
    GPUC_REBIND(clSVMAlloc);
    GPUC_REBIND(clSVMFree);
    GPUC_REBIND(clSetContextDestructorCallback);
    GPUC_REBIND(clSetDefaultDeviceCommandQueue);
    GPUC_REBIND(clSetKernelArgSVMPointer);
    GPUC_REBIND(clSetKernelExecInfo);
    GPUC_REBIND(clSetProgramReleaseCallback);
    GPUC_REBIND(clSetProgramSpecializationConstant);
#undef GPUC_REBIND
}

using FindFunction = void* (*)(const char*);

FindFunction load_oclgrind() {
    void* oclgrind = dlopen(GPUCSIM_OCLGRIND_ICD, RTLD_NOW);
    if (!oclgrind) {
        fprintf(stderr, "gpucounter: cannot load Oclgrind: %s\n", dlerror());
        return nullptr;
    }
    if (void* table = dlsym(oclgrind, "m_dispatchTable"))
        mend(*static_cast<cl_icd_dispatch*>(table), oclgrind);
    return reinterpret_cast<FindFunction>(dlsym(oclgrind, "clGetExtensionFunctionAddress"));
}

} // namespace

// A loader finds everything else through this.
extern "C" __attribute__((visibility("default"))) void* clGetExtensionFunctionAddress(const char* name) {
    static const FindFunction find = load_oclgrind();
    return find ? find(name) : nullptr;
}
