// Follows the work-items of a work-group, and runs each wavefront once its lanes have had their turn.
#pragma once

#include "code_map.hpp"
#include "wavefront.hpp"

namespace gpuc::sim {

class GroupTracer {
public:
    explicit GroupTracer(const Layout& layout);
    GroupTracer(const GroupTracer&) = delete;
    GroupTracer& operator=(const GroupTracer&) = delete;

    void begin(uint32_t items);

    // Work-items come in order of their flat local id, each up to its next barrier.
    void switch_to(uint32_t item);

    void end_block(const CodePoint& terminator);
    void call(const CodePoint& point);
    void access(const CodePoint& point, Action action, uint64_t address, uint32_t bytes);
    // An element of an asynchronous copy. The work-items share those out in turn.
    void copy_element(Action action, uint64_t address, uint32_t bytes);

    void barrier();
    // The result lasts until the next begin().
    const GroupWork& finish();

private:
    void add_step(const CodePoint& point, Action action, uint32_t amount, uint64_t address);
    void run_lanes();
    void run_copies();

    const uint32_t wave_size_;
    uint32_t items_ = 0;
    GroupWork work_;
    Wavefront wavefront_;
    std::vector<LaneTrace> lanes_;
    uint32_t wave_ = 0;
    LaneTrace* lane_ = nullptr;
    uint32_t jumped_from_ = 0; // the terminator's position, if that was the lane's last step
    uint32_t first_turn_ = 0, end_turn_ = 0;
    std::vector<Step> copies_;
};

} // namespace gpuc::sim
