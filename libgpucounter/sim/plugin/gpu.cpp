#include "gpu.hpp"

#include <algorithm>
#include <utility>

namespace gpuc::sim {
namespace {

constexpr uint32_t channel_interleave = 256; // bytes
// An Oclgrind address is a buffer's number above an offset of this many bits.
constexpr uint32_t offset_bits = 48;

// The dispatcher gives each engine a group in turn.
std::vector<uint32_t> dispatch_order(const Layout& layout) {
    std::vector<std::pair<uint32_t, uint32_t>> ranked;
    ranked.reserve(layout.cus.size());
    std::vector<uint32_t> seen(layout.chip.shader_engines);
    for (uint32_t cu = 0; cu < layout.cus.size(); ++cu)
        ranked.emplace_back(seen[layout.cus[cu].engine]++, cu);
    std::ranges::sort(ranked);
    std::vector<uint32_t> order(ranked.size());
    std::ranges::transform(ranked, order.begin(), [](const auto& entry) { return entry.second; });
    return order;
}

void count_request(CacheWork& work, Action action) {
    ++(action == Action::load ? work.reads : action == Action::store ? work.writes : work.atomics);
}

} // namespace

Gpu::Gpu(const Layout& layout)
    : layout_(layout), cu_line_bytes_(cu_line_bytes(layout.generation)),
      l2_line_bytes_(layout.generation >= gfx90a ? 128 : 64), cu_order_(dispatch_order(layout)),
      cu_caches_(layout.cus.size(), Cache(layout.chip.cu_cache_bytes, cu_line_bytes_)),
      l2_(layout.chip.l2_bytes, l2_line_bytes_) {
    const gpucsim_chip& chip = layout.chip;
    if (chip.array_cache_bytes)
        array_caches_.assign(chip.shader_engines * chip.arrays_per_engine,
                             Cache(chip.array_cache_bytes, cu_line_bytes_));
    begin_dispatch();
}

void Gpu::begin_dispatch() {
    work_ = {std::vector<UnitWork>(cu_caches_.size()), std::vector<UnitWork>(4 * array_caches_.size()),
             std::vector<UnitWork>(layout_.chip.l2_channels)};
    groups_run_ = 0;
    buffer_bases_.clear();
}

// Buffers are placed in order of first use, so that counts do not depend on what else the program allocated.
uint64_t Gpu::physical(uint64_t address) {
    const uint64_t next_base = uint64_t{buffer_bases_.size()} << offset_bits;
    const uint64_t base = buffer_bases_.try_emplace(address >> offset_bits, next_base).first->second;
    return base | (address & ((uint64_t{1} << offset_bits) - 1));
}

// Whether a request goes on past a cache that writes through, and keeps only what it read.
bool Gpu::passes(Cache& cache, CacheWork& work, const LineRequest& request) {
    count_request(work, request.action);
    const bool missed = request.action != Action::load || !cache.read(request.address);
    work.misses += missed;
    return missed;
}

void Gpu::run_group(const GroupWork& group) {
    const uint32_t cu = cu_order_[groups_run_++ % cu_order_.size()];
    const uint32_t array = layout_.cus[cu].engine * layout_.chip.arrays_per_engine + layout_.cus[cu].array;
    work_.cus[cu].shader += group.shader;
    for (LineRequest request : group.requests) {
        request.address = physical(request.address);
        if (!passes(cu_caches_[cu], work_.cus[cu].cache, request))
            continue;
        const uint32_t quarter = 4 * array + request.address / cu_line_bytes_ % 4;
        if (array_caches_.empty() ||
            passes(array_caches_[array], work_.array_quarters[quarter].cache, request))
            serve_from_l2(request);
    }
}

CacheWork& Gpu::channel_of(uint64_t address) {
    return work_.channels[address / channel_interleave % work_.channels.size()].cache;
}

// L2 writes back. A store takes a line without fetching it; a load or an atomic needs its data.
void Gpu::serve_from_l2(const LineRequest& request) {
    CacheWork& channel = channel_of(request.address);
    count_request(channel, request.action);

    Cache::Line evicted;
    Cache::Line& line = l2_.touch(request.address, evicted);
    write_back(evicted);

    const uint32_t shift = (request.address - line.address) / 4;
    const uint32_t whole_cu_line = UINT32_MAX >> (32 - cu_line_bytes_ / 4);
    const uint32_t wanted = (request.action == Action::load ? whole_cu_line : request.dwords) << shift;
    if (request.action == Action::store) {
        channel.misses += !line.fetched && !line.dirty;
    } else if (!line.fetched && (wanted & ~line.dirty)) {
        ++channel.misses;
        channel.fetched_bytes += l2_line_bytes_;
        line.fetched = true;
    }
    if (request.action != Action::load)
        line.dirty |= wanted;
}

// Memory is written in sectors of 32 bytes, in pairs where both are dirty.
void Gpu::write_back(const Cache::Line& line) {
    for (uint32_t dirty = line.dirty; dirty; dirty >>= 16) {
        const int sectors = ((dirty & 0xFF) != 0) + ((dirty & 0xFF00) != 0);
        CacheWork& channel = channel_of(line.address);
        channel.writes_32_bytes += sectors == 1;
        channel.writes_64_bytes += sectors == 2;
    }
}

DispatchWork Gpu::finish_dispatch() {
    for (const Cache::Line& line : l2_.flush())
        write_back(line);
    for (Cache& cache : cu_caches_)
        cache.flush();
    for (Cache& cache : array_caches_)
        cache.flush();
    DispatchWork done = std::move(work_);
    begin_dispatch();
    return done;
}

} // namespace gpuc::sim
