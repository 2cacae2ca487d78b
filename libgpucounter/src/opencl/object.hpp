// Owning and querying OpenCL objects.
#pragma once

#include "base/error.hpp"
#include "opencl/launch.hpp"

#include <cstring>
#include <memory>
#include <optional>
#include <string>

namespace gpuc::opencl {

template <typename Handle>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, cl_int(CL_API_CALL*)(Handle)>;

inline void check(cl_int status, std::string_view action) {
    if (status != CL_SUCCESS)
        fail(EIO, "OpenCL cannot {} (error {})", action, status);
}

// Calls a clCreate* function, without its last argument, and owns the result. Throws.
template <typename Handle, typename Create, typename... Args>
Owned<Handle> create(std::string_view action, Create make, cl_int(CL_API_CALL* release)(Handle),
                     Args... args) {
    cl_int status = CL_SUCCESS;
    Owned<Handle> object(make(args..., &status), release);
    check(status, action);
    return object;
}

// Waits for the event, and releases it.
inline cl_int finish(const Api& api, cl_event event) {
    const cl_int status = api.clWaitForEvents(1, &event);
    api.clReleaseEvent(event);
    return status;
}

// Calls a clGet*Info function, without its last three arguments.
template <typename T, typename Get, typename... Args>
std::optional<T> query(Get get, Args... args) {
    T value{};
    return get && get(args..., sizeof value, &value, nullptr) == CL_SUCCESS ? std::optional(value)
                                                                            : std::nullopt;
}

// The same for a value of any length; empty if there is none.
template <typename Get, typename... Args>
std::string query_bytes(Get get, Args... args) {
    size_t size = 0;
    if (get(args..., 0, nullptr, &size) != CL_SUCCESS || size == 0)
        return {};
    std::string bytes(size, '\0');
    return get(args..., size, bytes.data(), nullptr) == CL_SUCCESS ? bytes : std::string();
}

template <typename Get, typename... Args>
std::string query_text(Get get, Args... args) {
    std::string text = query_bytes(get, args...);
    text.resize(std::strlen(text.c_str()));
    return text;
}

// A value above CL_COMPLETE is a stage on the way, and one below an error.
inline bool has_ended(const Api& api, cl_event event) {
    return query<cl_int>(api.clGetEventInfo, event, CL_EVENT_COMMAND_EXECUTION_STATUS) <= CL_COMPLETE;
}

inline cl_mem parent_of(const Api& api, cl_mem memory) {
    return query<cl_mem>(api.clGetMemObjectInfo, memory, CL_MEM_ASSOCIATED_MEMOBJECT).value_or(nullptr);
}

} // namespace gpuc::opencl
