// A copy, on the device, of the memory that a kernel may write.
#pragma once

#include "opencl/object.hpp"

#include <array>
#include <span>
#include <vector>

namespace gpuc::opencl {

class Snapshot {
public:
    // Throws, with the memory untouched, if any of it cannot be saved and put back. `queue` is in order and
    // idle.
    Snapshot(const Api& api, cl_command_queue queue, std::span<const cl_mem> memory);

    // Returns once the memory is as it was.
    void restore() const;

private:
    struct Copy {
        cl_mem original;
        size_t bytes;
        std::array<size_t, 3> pixels; // zeros for a buffer
        Owned<cl_mem> saved = {nullptr, nullptr};
    };

    Copy describe(cl_mem memory) const;
    void transfer(const Copy& copy, bool back) const;

    const Api& api_;
    cl_command_queue queue_;
    std::vector<Copy> copies_;
};

} // namespace gpuc::opencl
