// Shares a dispatch's work-groups out among the CUs, and takes their requests through the caches.
#pragma once

#include "cache.hpp"
#include "wavefront.hpp"

namespace gpuc::sim {

class Gpu {
public:
    explicit Gpu(const Layout& layout);

    // Groups must come in order, because each finds the caches as the ones before left them.
    void run_group(const GroupWork& group);

    // Writes the dirty lines back and empties the caches, so that every dispatch starts cold.
    DispatchWork finish_dispatch();

private:
    void begin_dispatch();
    uint64_t physical(uint64_t address);
    bool passes(Cache& cache, CacheWork& work, const LineRequest& request);
    void serve_from_l2(const LineRequest& request);
    void write_back(const Cache::Line& line);
    CacheWork& channel_of(uint64_t address);

    const Layout& layout_;
    const uint32_t cu_line_bytes_, l2_line_bytes_;
    std::vector<uint32_t> cu_order_;
    std::vector<Cache> cu_caches_, array_caches_;
    Cache l2_;
    DispatchWork work_;
    uint64_t groups_run_ = 0;
    std::unordered_map<uint64_t, uint64_t> buffer_bases_;
};

} // namespace gpuc::sim
