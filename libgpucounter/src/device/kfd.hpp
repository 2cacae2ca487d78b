// KFD, the part of amdgpu that ROCm's queues go through.
#pragma once

#include "base/file.hpp"

#include <sys/types.h>

#include <cstdint>
#include <optional>

namespace gpuc {

// KFD's number for a card, if it has one.
std::optional<uint32_t> kfd_gpu_id(std::string_view address);

// Where the kernel has AMDKFD_IOC_PROFILER and the caller CAP_PERFMON: takes AMD's profiler lock, which also
// makes every KFD queue, present and future, count in the shader blocks. Elsewhere it does nothing.
class KfdProfilerLock {
public:
    // Throws if another profiler has the lock.
    explicit KfdProfilerLock(std::string_view address);
    KfdProfilerLock(const KfdProfilerLock&) = delete;
    KfdProfilerLock& operator=(const KfdProfilerLock&) = delete;
    ~KfdProfilerLock();

    bool held() const { return command_ != 0; }

private:
    int set(unsigned long command, bool on) const;

    Fd kfd_;
    uint32_t gpu_id_ = 0;
    unsigned long command_ = 0;
};

} // namespace gpuc
